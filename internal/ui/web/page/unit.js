// The panel of the open unit.
import { $, h, pathName, setText, show, tip } from "page/dom.js";
import { facts } from "page/facts.js";
import { clock, number } from "page/format.js";
import { isRead, isUnread, readable, setRead } from "page/kept.js";
import { listed } from "page/list.js";
import { diff, log } from "page/listing.js";
import { changed, opened, run } from "page/run.js";
import { ask } from "page/server.js";

const dialog = /** @type {HTMLDialogElement} */ ($("unit")), panel = $("panel");

/** What is known of the unit on show. `of` is the row that `detail` was asked for, and `usual` the tab to show if none is chosen.
 * @type {{id?: string, of?: Unit, detail?: Detail, asking?: boolean, trouble?: string, usual?: string, marked?: boolean}} */
let open = {};

const openedUnit = () => (opened.id ? run.units.concat(run.former).find((u) => u.id === opened.id) : undefined);

/** @param {Partial<typeof opened>} choice */
function choose(choice) {
  Object.assign(opened, choice);
  changed();
}

const close = () => choose({ id: "", attempt: -1, tab: "" });

/** The unit so many rows away in the list. From one that is not listed, the next is the first. @param {number} step */
const neighbour = (step) => listed()[listed().findIndex((u) => u.id === opened.id) + step];

function nextUnread() {
  const units = listed(), at = units.findIndex((u) => u.id === opened.id);
  return units.find((u, i) => i > at && isUnread(u)) ?? units.find((u, i) => i < at && isUnread(u));
}

/** Goes on to a unit in the same tab. @param {Unit | undefined} unit */
const stepTo = (unit) => unit && choose({ id: unit.id, attempt: -1, stepped: true });

function toggleRead() {
  const unit = openedUnit();
  if (unit && readable(unit)) setRead(unit, !isRead(unit));
  open.marked = true;
  changed();
}

/** What each tab has of the chosen attempt, or else of the unit. @param {Unit} unit */
function contents(unit) {
  const { detail } = open, last = (unit.history?.length ?? 0) - 1, at = opened.attempt < 0 ? last : Math.min(opened.attempt, last);
  const attempt = detail?.attempts[at], whole = at === last ? detail : attempt;
  const tabs = ["Diff", "Output", "Prompt", ...(whole?.failure ? ["Failure"] : [])];
  const tab = [opened.tab, opened.attempt < 0 ? open.usual : "Output"].find((name) => name && tabs.includes(name)) ?? "Diff";
  const text = { Diff: whole?.diff, Output: attempt?.log, Prompt: attempt?.prompt, Failure: whole?.failure }[tab];
  const error = { Output: attempt?.error, Failure: whole?.error }[tab];
  const source = unit.history?.[at < last ? at : (detail?.diffAttempt ?? -1)];
  const caption = tab !== "Diff" || last < 1 ? "" : at === last && unit.state === "landed" ? "As it landed." : source ? `As the attempt of ${clock(source.start)} left it.` : "";
  return { at, tabs, tab, text, error, caption };
}

/** @param {number} step */
function switchTab(step) {
  const unit = openedUnit();
  if (!unit) return;
  const { tabs, tab } = contents(unit), next = (tabs.indexOf(tab) + step + tabs.length) % tabs.length;
  if ($("tabs").contains(document.activeElement)) $("tabs").querySelectorAll("button")[next]?.focus();
  choose({ tab: tabs[next] });
}

/** @type {Record<string, (() => void) | undefined>} */
const keys = {
  j: () => stepTo(neighbour(1)), k: () => stepTo(neighbour(-1)), n: () => stepTo(nextUnread()), m: toggleRead,
  ArrowLeft: () => switchTab(-1), ArrowRight: () => switchTab(1), Escape: close,
};

// On the window, since a button that is replaced or disabled takes the focus with it.
addEventListener("keydown", (event) => {
  if (!opened.id || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  if (/^(Arrow(Up|Down)|Page(Up|Down)|Home|End)$/.test(event.key) && !$("unit-facts").contains(document.activeElement)) panel.focus();
  const act = keys[event.key];
  if (!act) return;
  event.preventDefault();
  act();
});
$("close").addEventListener("click", close);
dialog.addEventListener("cancel", close);

/** Where the latest click, or series of them, began. The second half of a double click on a row is not meant for the panel.
 * @type {Node | null} */
let pressed = null;
addEventListener("mousedown", (event) => {
  if (event.detail < 2) pressed = event.composedPath().includes(dialog) ? /** @type {Node} */ (event.target) : null;
  else if (!pressed && dialog.open) event.preventDefault();
}, true);
dialog.addEventListener("click", (event) => {
  if (!event.detail) return; // by keyboard
  if (!pressed) event.stopPropagation();
  else if (pressed === dialog) close();
  else if (event.target instanceof Element && event.target.closest("button")) panel.focus();
}, true);

/** @param {Unit} unit */
async function load(unit) {
  const mine = open;
  if (run.saved) {
    mine.detail = run.saved.details[unit.index];
    mine.trouble = !mine.detail && unit.history ? run.saved.leftOut : "";
    return;
  }
  if (mine.asking || (mine.of === unit && unit.state !== "running")) return;
  Object.assign(mine, { asking: true, of: unit });
  try {
    Object.assign(mine, { detail: await ask("unit", { id: unit.id }), trouble: "" });
  } catch (error) {
    Object.assign(mine, { trouble: /** @type {Error} */ (error).message, of: undefined });
  }
  mine.asking = false;
  if (mine !== open) return;
  fill(unit);
  if (!mine.trouble && run.units[unit.index] !== unit) changed();
}

/** @param {Unit} unit */
function showMoves(unit) {
  const at = listed().findIndex((u) => u.id === unit.id), read = isRead(unit);
  const place = at < 0 ? "Not in the list" : `${number(at + 1)} of ${number(listed().length)}`;
  /** @type {[string, string, boolean][]} */
  const moves = [["m", read ? "Mark unread" : "Mark read", readable(unit)], ["k", "Previous", !!neighbour(-1)], ["j", "Next", !!neighbour(1)], ["n", "Next unread", !!nextUnread()]];
  show($("moves"), [place, moves], () => [h("span", { class: "muted" }, place), ...moves.map(([key, label, possible]) =>
    h("button", { type: "button", "data-key": key, "aria-disabled": !possible, click: () => keys[key]?.() }, `${label} `, h("kbd", {}, key)))]);
}

/** The unit, attempt and tab that the panel was scrolled in. */
let scrolled = "";

/** @param {Unit} unit */
function fill(unit) {
  const { detail, trouble } = open;
  if (detail) open.usual ??= unit.state === "failed" && detail.failure ? "Failure" : detail.diff && unit.state !== "running" ? "Diff" : "Output";
  if (detail && !open.marked && readable(unit)) {
    open.marked = true;
    setRead(unit, true);
    changed();
  }
  const { at, tabs, tab, text, error, caption } = contents(unit);
  setText($("unit-state"), run.trouble ? `${unit.state} when last seen` : unit.state);
  $("unit-state").dataset.state = run.trouble ? "pending" : unit.state;
  show($("unit-facts"), [unit, run.rev, at, detail?.commit, detail?.steps, detail?.attempts.map((a) => a.reason), unit.state === "running" && run.head.now], () =>
    facts(unit, detail, at, (attempt) => choose({ attempt, tab: contents(unit).tab })));
  show($("tabs"), [tabs, tab], () => tabs.map((name) =>
    h("button", { type: "button", role: "tab", "data-key": name, "aria-selected": name === tab, tabindex: name === tab ? 0 : -1, click: () => choose({ tab: name }) }, name)));
  showMoves(unit);

  const nothing = trouble || (!unit.history ? "No attempt has been made." : !detail ? run.trouble || "Loading…" : tab === "Diff" ? "No changes." : "Nothing was recorded.");
  const where = [unit.id, at, tab].join(), live = tab === "Output" && unit.history?.[at]?.end === 0;
  const following = live && (where !== scrolled || panel.scrollHeight - panel.scrollTop - panel.clientHeight < 4);
  show(panel, [tab, caption, error, text || nothing], () => !text ? [h("p", { class: "empty" }, nothing)] : [
    caption && h("p", { class: "caption" }, caption),
    error && h("pre", { class: "error" }, error),
    tab === "Diff" ? diff(text) : tab === "Output" ? log(text) : h("pre", {}, text),
  ]);
  if (following) panel.scrollTop = panel.scrollHeight;
  else if (where !== scrolled) panel.scrollTop = 0;
  scrolled = where;
}

export function showUnit() {
  if (!opened.id) {
    [open, scrolled] = [{}, ""];
    return dialog.close();
  }
  if (open.id !== opened.id) {
    open = { id: opened.id };
    tip();
    $("unit-name").replaceChildren(pathName(opened.id));
  }
  if (!dialog.open) dialog.showModal();
  const unit = openedUnit();
  dialog.classList.toggle("unknown", !unit);
  if (!unit) return show(panel, null, () => [h("p", { class: "empty" }, "The run has no unit of this name. It may have been renamed or removed from the plan.")]);
  load(unit);
  fill(unit);
}
