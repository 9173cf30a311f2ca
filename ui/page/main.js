// Ties the panes to the address, and keeps them up to date.

import { ApiError, encodePath, getChanges, getWorkspace, notices, useWorkspace } from "./api.js";
import { Detail } from "./detail.js";
import { measureUsage, showHelp, showSave, showWorkspaces } from "./dialogs.js";
import { byId, debounced, fill } from "./dom.js";
import { baseName, visible, visibleName } from "./format.js";
import { icon } from "./icons.js";
import { listenToKeys } from "./keys.js";
import { currentPlace, linkTo } from "./place.js";
import { propose, REDO } from "./plan.js";
import { Timeline } from "./timeline.js";
import { unavailable, welcome } from "./welcome.js";
import { messageOf, toast } from "./widgets.js";

/** @import { Point, Workspace } from "./types.js" */

const POLL_MILLISECONDS = 1000;

const { workspace } = currentPlace();
const timeline = new Timeline(byId("timeline"));
/** @type {Detail | null} */
let detail = null;
/** The percent-encoded path of the workspace, once the server has named it. */
let path = "";
/** The revision, or else the error, that is on display. */
let shown = "";
let queue = Promise.resolve();
const heard = new Set();

/** @param {Point} point */
function showPoint(point) {
  timeline.select(point);
  if (detail && linkTo(detail.point) === linkTo(point)) return;
  detail = new Detail(point);
  fill(byId("detail"), detail.element);
  byId("detail").scrollTop = 0;
  return detail.refresh();
}

/** @param {HTMLElement} page */
function showInstead(page) {
  detail = null;
  document.body.classList.add("empty");
  fill(byId("detail"), page);
}

function followAddress() {
  const place = currentPlace();
  // Starting afresh leaves no answer under way that could be taken for the new workspace's.
  if (place.workspace !== workspace) return location.reload();
  document.body.classList.toggle("picked", place.point !== null);
  if (!timeline.isEmpty) return showPoint(place.point ?? detail?.point ?? timeline.suggestion);
}

/** This takes a scan, so it is not done for every revision. */
async function checkProtection() {
  const status = await getChanges({ view: "status" }).catch(() => null);
  if (status) timeline.warnOfGaps(status.gaps.filter((gap) => gap.warning).length);
}

/** @param {Workspace} found */
async function showWorkspace(found) {
  path = encodePath(found);
  document.title = `${baseName(found.path)} · unturn`;
  byId("workspace-name").textContent = baseName(found.path);
  byId("workspace").title = visibleName(found.path);
  if (!found.known) return showInstead(welcome(found.path));
  // Paths are relative to its top, and the server may have been started further down.
  useWorkspace(path);
  await Promise.all([timeline.refresh(), detail?.refresh()]);
  if (timeline.isEmpty) return showInstead(welcome(found.path));
  if (detail) return;
  document.body.classList.remove("empty");
  await followAddress();
  checkProtection();
  // If this fails, the dialog behind the figure says why.
  measureUsage().catch(() => null);
}

async function lookForNews() {
  const [outcome] = await Promise.allSettled([getWorkspace()]);
  const error = outcome.status === "rejected" ? outcome.reason : null;
  // A failure that may pass must not take away what the user is looking at.
  const passing = error && (detail || (error instanceof ApiError && error.code === "offline"));
  byId("offline").hidden = !passing;
  if (passing) {
    byId("offline").textContent = messageOf(error);
    shown = "";
    return;
  }
  const state =
    outcome.status === "fulfilled" ? `${outcome.value.known} ${outcome.value.revision}` : messageOf(error);
  if (state === shown) return;
  shown = state;
  if (outcome.status === "fulfilled") await showWorkspace(outcome.value);
  else showInstead(unavailable(error));
}

/** One look at a time, so that a slow one never piles up others behind it. */
function catchUp() {
  queue = queue.then(lookForNews, lookForNews);
  return queue;
}

async function poll() {
  try {
    if (!document.hidden || !shown) await catchUp();
  } finally {
    setTimeout(poll, POLL_MILLISECONDS);
  }
}

/** The files can change without a new revision, while the user is in another window. */
function lookAtFilesAgain() {
  if (!detail) return;
  detail.refresh();
  checkProtection();
}

function switchTheme() {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

function connectControls() {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  for (const control of document.querySelectorAll("[data-icon]")) {
    control.prepend(icon(/** @type {import("./icons.js").IconName} */ (control.getAttribute("data-icon"))));
  }
  byId("workspace").onclick = byId("usage").onclick = () => showWorkspaces(path);
  byId("redo").onclick = () => propose(REDO);
  byId("save").onclick = showSave;
  byId("theme").onclick = switchTheme;
  byId("help").onclick = showHelp;
  search.oninput = debounced(150, () => timeline.search(search.value.trim()));
  listenToKeys((step) => timeline.move(step));
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
useWorkspace(workspace);
connectControls();
addEventListener("hashchange", followAddress);
addEventListener("focus", lookAtFilesAgain);
document.addEventListener("historychange", () => catchUp().then(checkProtection));
notices.addEventListener("notice", (event) => {
  const message = visible(/** @type {CustomEvent<string>} */ (event).detail);
  // Some come with every request, until their cause is mended.
  if (!heard.has(message)) toast(message, { warning: true, notice: true });
  heard.add(message);
});
poll();
