// The workspace and the point on display live in the address, so reloading and going back work.

import { KINDS } from "./points.js";

/** @import { Point } from "./types.js" */

/** The workspace stays percent-encoded, since its bytes need not be UTF-8. */
export function currentPlace() {
  const workspace = /[#&]workspace=([\w%.!~*'()-]*)/.exec(location.hash)?.[1] ?? "";
  const found = [...new URLSearchParams(location.hash.slice(1))].find(([name]) => Object.hasOwn(KINDS, name));
  const point = found ? /** @type {Point} */ ({ kind: found[0], ref: found[1] }) : null;
  return { workspace, point };
}

/**
 * @param {Point | null} point
 * @param {string} workspace
 */
export function linkTo(point, workspace = currentPlace().workspace) {
  const parts = [
    workspace && `workspace=${workspace}`,
    point && `${point.kind}=${encodeURIComponent(point.ref)}`,
  ];
  return "#" + parts.filter(Boolean).join("&");
}
