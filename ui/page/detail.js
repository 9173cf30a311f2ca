// The pane that shows one point of the timeline.

import { getChanges } from "./api.js";
import { el, fill, reconcile } from "./dom.js";
import { FileList } from "./files.js";
import { moment, plural, visible } from "./format.js";
import { gapReport } from "./gaps.js";
import { icon } from "./icons.js";
import { linkTo } from "./place.js";
import { propose } from "./plan.js";
import { KINDS } from "./points.js";
import { badge, counts, failure } from "./widgets.js";

/** @import { Change, Changes, Checkpoint, Point } from "./types.js" */

const WORDS = { added: "New", deleted: "Deleted", renamed: "Renamed" };
const LONG_TITLE = 160;
/** A list this short needs no filter. */
const FEW_FILES = 7;

let split = localStorage.getItem("layout") === "split";

/**
 * @param {Point} point
 * @param {Checkpoint} checkpoint
 */
function factsOf({ kind }, checkpoint) {
  const { time, agent, branch, open, undone } = checkpoint;
  return [
    el("strong", {}, KINDS[kind].name(checkpoint)),
    el("span", {}, kind === "now" ? `Last saved: ${moment(time)}` : moment(time)),
    kind === "turn" && agent && el("span", {}, visible(agent)),
    branch && el("span", {}, `on ${visible(branch)}`),
    kind === "turn" && open && badge("In progress", "accent"),
    kind === "turn" && undone && badge("Undone"),
  ];
}

export class Detail {
  #heading = el("div");
  #actions = el("div", "actions");
  #gaps = el("div", "stack");
  #summary = el("h2");
  #nothing = el("p", "nothing");
  /** @type {HTMLInputElement} */
  #filter = el("input", {
    type: "search",
    placeholder: "Filter files",
    "aria-label": "Filter files",
    "data-key": "f",
    input: () => this.files.setFilter(this.#filter.value),
  });
  #search = el("label", "search", icon("search"), this.#filter);
  #layouts = ["Unified", "Side by side"].map((label, i) =>
    el("button", { click: () => this.#chooseLayout(i === 1) }, label),
  );
  #toolbar = el(
    "div",
    "toolbar",
    this.#summary,
    this.#search,
    el("div", { class: "segments", role: "group", "aria-label": "Layout" }, ...this.#layouts),
  );
  #back = el("a", { class: "button quiet back", href: linkTo(null) }, icon("back"), "Timeline");
  #header = el("header", "heading", this.#back, this.#heading, this.#actions);
  element = el("div", "view", el("p", "nothing", "Loading…"));
  /** @type {Changes | undefined} */
  #shown;
  #asked = 0;

  /** @param {Point} point */
  constructor(point) {
    this.point = point;
    this.kind = KINDS[point.kind];
    this.source = this.kind.source(point.ref);
    const actionFor = this.kind.fileOffer && ((/** @type {Change} */ change) => this.#fileAction(change));
    this.files = new FileList(this.source, { words: WORDS, unfoldUpTo: 25, actionFor });
    this.#setLayout();
  }

  /** Brings it up to date, leaving alone what has not changed. */
  async refresh() {
    const asked = ++this.#asked;
    const [outcome] = await Promise.allSettled([getChanges(this.source)]);
    if (asked !== this.#asked) return;
    if (outcome.status === "rejected") {
      this.#shown = undefined;
      fill(this.element, el("div", {}, this.#back), failure("This cannot be shown", outcome.reason));
    } else if (JSON.stringify(outcome.value) !== JSON.stringify(this.#shown)) {
      this.#shown = outcome.value;
      this.#draw(outcome.value);
    }
  }

  /** @param {Change} change */
  #fileAction(change) {
    const checkpoint = this.#shown?.checkpoint;
    const offer = checkpoint && this.kind.fileOffer?.(this.point.ref, checkpoint, change);
    return offer ? { ...offer, run: () => propose(offer.proposal) } : undefined;
  }

  /** @param {boolean} wanted */
  #chooseLayout(wanted) {
    split = wanted;
    localStorage.setItem("layout", split ? "split" : "unified");
    this.#setLayout();
  }

  #setLayout() {
    this.#layouts.forEach((button, i) => {
      const chosen = split === (i === 1);
      button.ariaPressed = String(chosen);
      button.dataset.key = chosen ? "" : "s";
    });
    this.files.setSplit(split);
  }

  /**
   * @param {Checkpoint} checkpoint
   * @param {Change[]} changes
   */
  #drawHeading(checkpoint, changes) {
    const { explanation, offers } = this.kind;
    const title = this.kind.title(checkpoint);
    const focused = [...this.#actions.children].findIndex((button) => button === document.activeElement);
    fill(
      this.#heading,
      el("p", "facts", ...factsOf(this.point, checkpoint)),
      el("h1", title.length > LONG_TITLE ? "long" : "", title),
      explanation && el("p", "explanation", explanation),
    );
    const buttons = offers(this.point.ref, checkpoint, changes).map(({ label, key, ...offer }) => {
      const attributes = { class: offer.icon === "undo" && "primary", "data-key": key, title: `Key: ${key}` };
      return el("button", { ...attributes, click: () => propose(offer.proposal) }, icon(offer.icon), label);
    });
    fill(this.#actions, ...buttons);
    buttons[focused]?.focus();
  }

  /** @param {Changes} shown */
  #draw(shown) {
    const { checkpoint, changes, gaps } = shown;
    if (checkpoint) this.#drawHeading(checkpoint, changes);
    if (!this.#header.contains(this.#back)) this.#header.prepend(this.#back);
    fill(this.#gaps, ...gapReport(gaps, this.point.kind === "now"));
    fill(this.#summary, `${plural(changes.length, "file")} changed`, counts(shown));
    this.#search.hidden = changes.length <= FEW_FILES && !this.#filter.value;
    this.#nothing.textContent = this.kind.unchanged;
    this.files.update(changes);
    const list = changes.length ? [this.#toolbar, this.files.element] : [this.#nothing];
    reconcile(this.element, [this.#header, this.#gaps, ...list]);
  }
}
