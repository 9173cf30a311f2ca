// What stands in for the timeline where there is none.

import { byId, el } from "./dom.js";
import { visibleName } from "./format.js";
import { icon } from "./icons.js";
import { messageOf } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} title
 * @param {string} text
 * @param {Child} means
 */
function way(title, text, means) {
  return el("li", {}, el("div", {}, el("h2", {}, title), el("p", "muted", text)), means);
}

/**
 * @param {string} title
 * @param {string} text
 * @param {Child} more
 */
function page(title, text, more) {
  return el(
    "div",
    "welcome",
    el("img", { src: "icon.svg", alt: "", width: "44", height: "44" }),
    el("h1", {}, title),
    el("p", {}, text),
    more,
    el("button", { click: () => byId("workspace").click() }, icon("folder"), "Choose another workspace"),
  );
}

/** @param {string} path */
export function welcome(path) {
  const save = el("button", { class: "primary", click: () => byId("save").click() }, "Save it now");
  return page(
    "Nothing is recorded here yet",
    `Once an agent works in ${visibleName(path)}, each of its turns appears on this page, ready to be undone.`,
    el(
      "ul",
      {},
      way(
        "Connect your agents",
        "Every prompt gets a checkpoint from then on.",
        el("code", {}, "unturn install"),
      ),
      way(
        "Or wrap any command",
        "All that it changes becomes one turn.",
        el("code", {}, "unturn run -- claude"),
      ),
      way("Or start with a checkpoint", "Keeps this folder as it is, to come back to.", save),
    ),
  );
}

/** @param {unknown} error */
export function unavailable(error) {
  return page("This folder has no timeline", messageOf(error), null);
}
