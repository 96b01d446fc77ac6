// The units as a list. Only the rows in sight exist.
import { $, h, pathName, show, spending } from "page/dom.js";
import { clamp, dollars, duration, number, signs, sum } from "page/format.js";
import { isRead } from "page/kept.js";
import { changed, filter, lasted, matcher, note, opened, openUnit, run } from "page/run.js";

const rowHeight = 26; // as in the style sheet
const list = $("list");

/** What needs attention comes first. @type {State[]} */
const urgency = ["asking", "running", "queued", "failed", "blocked", "landed", "unchanged", "abandoned", "skipped", "pending"];

/** Each column's sort key, smallest first. @type {Record<string, (unit: Unit) => number>} */
const columns = {
  State: (u) => urgency.indexOf(u.state),
  Unit: (u) => u.index,
  Note: (u) => u.cause ?? (u.reason ? 1e9 : 2e9),
  Attempts: (u) => -(u.history?.length ?? 0),
  Time: (u) => -sum(u.history, lasted),
  Cost: (u) => -sum(u.history, (a) => a.cost),
};
const order = () => (Object.hasOwn(columns, filter.order) ? filter.order : "State");

/** @type {Unit[]} */
let units = [];
/** The chosen unit's id, since rows move as the run goes on. */
let chosen = "";
/** The filter that the rows were arranged for. */
let arranged = "";
/** Some rows are not where a fresh sort would put them. */
let held = false;
/** While the pointer moves over the list: where on the page the list was, how far the page has been shifted to keep it there, and when that ends.
 * @type {{top: number, shift: number, timer: number} | undefined} */
let pointed;

const place = () => Math.max(0, units.findIndex((u) => u.id === chosen));

/** The units in the order of their rows. */
export const listed = () => units;

/** Filters and sorts. While the reader points at the list or steps through it, rows stay in place and new ones go last. */
function arrange() {
  const keys = run.units.map(columns[order()]), asked = JSON.stringify([filter, [...filter.states]]);
  const sorted = run.units.filter(matcher()).sort((a, b) => keys[a.index] - keys[b.index]);
  if (asked !== arranged) {
    [arranged, units, chosen, list.scrollTop] = [asked, sorted, "", 0];
  } else if (pointed || opened.id) {
    const present = new Map(run.units.map((u) => [u.id, u]));
    units = [...new Set([...units.flatMap((u) => present.get(u.id) ?? []), ...sorted])];
  } else units = sorted;
  held = units.some((u, i) => u !== sorted[i]);
  $("rows").style.height = `${units.length * rowHeight}px`;
}

/** Chooses a row, and scrolls it into sight. @param {number} at */
function choose(at) {
  chosen = units[at].id;
  list.scrollTop = clamp(list.scrollTop, (at + 1) * rowHeight - list.clientHeight, at * rowHeight);
}

/** @param {Unit} unit @param {number} at @param {boolean} selected */
function row(unit, at, selected) {
  const cost = sum(unit.history, (a) => a.cost);
  const element = h("div", { id: `row-${unit.index}`, class: "row", role: "option", "data-state": unit.state, "aria-selected": selected, "aria-posinset": at + 1, "aria-setsize": units.length },
    h("span", {}, h("i", { class: "sign", "aria-hidden": true }, signs[unit.state]), unit.state),
    h("span", { class: "name" }, pathName(unit.id), unit.title && h("span", { title: unit.title }, `  ${unit.title}`), isRead(unit) && h("small", {}, "read")),
    h("span", { class: "muted", title: note(unit) }, note(unit)),
    h("span", {}, unit.history && String(unit.history.length)),
    h("span", {}, unit.history && duration(sum(unit.history, lasted))),
    spending(cost > 0 ? dollars(cost) : "", unit.history?.some((a) => a.incomplete)));
  element.style.top = `${at * rowHeight}px`;
  return element;
}

function showRows() {
  const first = Math.max(0, Math.floor(list.scrollTop / rowHeight) - 4), at = place();
  const inSight = units.slice(first, first + Math.ceil(list.clientHeight / rowHeight) + 8);
  const live = inSight.some((u) => u.state === "running") && run.head.now;
  show($("rows"), [run.rev, live, first, at, units.length, inSight.map((u) => [u.index, isRead(u)])], () =>
    units.length ? inSight.map((u, i) => row(u, first + i, first + i === at)) : [h("p", { class: "empty" }, "No unit matches.")]);
  list.setAttribute("aria-activedescendant", units.length ? `row-${units[at].index}` : "");
}

const listTop = () => list.getBoundingClientRect().top + scrollY;

/** Keeps the list under the pointer while notices come and go above it. */
function pin() {
  if (pointed) pointed.shift += pointed.top - listTop();
  Object.assign(document.body.style, { marginTop: `${pointed?.shift ?? 0}px`, overflowAnchor: pointed ? "none" : "" });
}

function release() {
  clearTimeout(pointed?.timer);
  pointed = undefined;
  changed();
}

list.addEventListener("scroll", showRows);
// By position, since a running unit's row may be replaced between the press and the release.
list.addEventListener("pointerup", (event) => {
  const unit = units[Math.floor((event.clientY - $("rows").getBoundingClientRect().top) / rowHeight)];
  if (!unit || event.button !== 0 || event.target === list) return;
  chosen = unit.id;
  openUnit(unit);
});
list.addEventListener("pointermove", () => {
  clearTimeout(pointed?.timer);
  pointed = { top: listTop(), shift: 0, ...pointed, timer: setTimeout(release, 10_000) };
  pin();
});
list.addEventListener("pointerleave", release);
list.addEventListener("keydown", (event) => {
  arrange(); // keys can come quicker than frames
  if (!units.length || event.ctrlKey || event.metaKey || event.altKey) return;
  const page = Math.floor(list.clientHeight / rowHeight);
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity, Enter: 0 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const at = clamp(place() + step, 0, units.length - 1);
  choose(at);
  showRows();
  if (step === 0) openUnit(units[at]);
});

/** @param {string} name */
function heading(name) {
  const click = () => {
    filter.order = name === "State" ? "" : name;
    changed();
  };
  const label = name === "Unit" && units.length < run.units.length ? `Unit (${number(units.length)} of ${number(run.units.length)})` : name;
  return h("button", { type: "button", title: `Sort by ${name.toLowerCase()}`, "data-key": name, "aria-pressed": name === order(), click }, label, name === "Unit" && held && " · rows held in place");
}

export function showList() {
  list.style.setProperty("--rows", String(run.units.length));
  $("units-card").classList.toggle("unpriced", !run.head.usage.cost_usd);
  arrange();
  const open = units.findIndex((u) => u.id === opened.id);
  if (open >= 0 && opened.id !== chosen) choose(open);
  show($("columns"), [order(), units.length, run.units.length, held], () => Object.keys(columns).map(heading));
  showRows();
  pin();
}
