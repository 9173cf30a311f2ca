// Keyboard shortcuts. A control names its own key in `data-key`.

import { byId } from "./dom.js";

/** @param {number} step */
function moveAmongFiles(step) {
  const cards = [...byId("detail").querySelectorAll(".file")];
  const next = cards[cards.findIndex((card) => card.contains(document.activeElement)) + step];
  next?.scrollIntoView({ block: "start" });
  next?.querySelector("button")?.focus();
}

/**
 * @param {KeyboardEvent} event
 * @param {(step: number) => void} moveInTime
 * @returns {(() => void) | undefined}
 */
function actionFor({ key, target }, moveInTime) {
  const element = /** @type {HTMLElement} */ (target);
  const arrow = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (arrow && (element === document.body || element.closest(".sidebar"))) return () => moveInTime(arrow);
  if (element instanceof HTMLInputElement)
    return key === "Escape" && !element.value ? () => element.blur() : undefined;
  if (key === "j" || key === "k") return () => moveInTime(key === "j" ? 1 : -1);
  if (key === "n" || key === "p") return () => moveAmongFiles(key === "n" ? 1 : -1);
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control instanceof HTMLInputElement) return () => control.focus();
  return control instanceof HTMLElement ? () => control.click() : undefined;
}

/** @param {(step: number) => void} moveInTime */
export function listenToKeys(moveInTime) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !event.key) return;
    if (document.querySelector("dialog[open]")) {
      // A held Enter that opened a plan must not also agree to it.
      if (event.repeat && event.key === "Enter") event.preventDefault();
      return;
    }
    const action = actionFor(event, moveInTime);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
