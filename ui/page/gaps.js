// What checkpoints do not hold.

import { el } from "./dom.js";
import { plural } from "./format.js";
import { callout, remarkList } from "./widgets.js";

/** @import { Gap } from "./types.js" */

/** @param {Gap[]} gaps */
function listOf(gaps) {
  return remarkList(
    gaps.map(({ path, directory, message }) => ({ path: directory ? `${path}/` : path, message })),
  );
}

/**
 * @param {Gap[]} gaps
 * @param {boolean} present they are the workspace's gaps now, not those that a turn touched
 */
export function gapReport(gaps, present) {
  if (!present) {
    const title = `${plural(gaps.length, "unsaved path")} changed too, and cannot be brought back`;
    return [gaps.length > 0 && callout("warning", title, listOf(gaps))];
  }
  const unexpected = gaps.filter((gap) => gap.warning);
  const ignored = gaps.filter((gap) => !gap.warning);
  const advice = el("p", "muted", "To protect one, add a line “!name” to .unturnignore.");
  return [
    unexpected.length > 0 && callout("warning", "Not protected", listOf(unexpected)),
    ignored.length > 0 && callout("info", "Left out of checkpoints on purpose", listOf(ignored), advice),
  ];
}
