// The units as a list. Only the rows in sight exist.
import { $, h, show, spending } from "page/dom.js";
import { clamp, dollars, duration, number, signs, sum } from "page/format.js";
import { changed, lasted, matcher, note, openUnit, run } from "page/run.js";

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
let order = "State";
/** @type {Unit[]} */
let units = [];
/** The chosen unit's index in the plan, since rows move as the run goes on. */
let chosen = -1;
const place = () => Math.max(0, units.findIndex((u) => u.index === chosen));

/** @param {Unit} unit @param {number} at @param {boolean} selected */
function row(unit, at, selected) {
  const cost = sum(unit.history, (a) => a.cost);
  const element = h("div", { id: `row-${unit.index}`, class: "row", role: "option", "data-state": unit.state, "aria-selected": selected, "aria-posinset": at + 1, "aria-setsize": units.length },
    h("span", {}, h("i", { class: "sign", "aria-hidden": true }, signs[unit.state]), unit.state),
    h("span", { title: unit.id }, h("code", {}, unit.id), unit.title && `  ${unit.title}`),
    h("span", { class: "muted", title: note(unit) }, note(unit)),
    h("span", {}, unit.history && String(unit.history.length)),
    h("span", {}, unit.history && duration(sum(unit.history, lasted))),
    spending(cost > 0 ? dollars(cost) : "", unit.history?.some((a) => a.incomplete)));
  element.style.top = `${at * rowHeight}px`;
  return element;
}

function showRows() {
  $("rows").style.height = `${units.length * rowHeight}px`;
  const first = Math.max(0, Math.floor(list.scrollTop / rowHeight) - 4), at = place();
  const inSight = units.slice(first, first + Math.ceil(list.clientHeight / rowHeight) + 8);
  const live = inSight.some((u) => u.state === "running") && run.head.now;
  show($("rows"), [run.rev, live, first, at, units.length, inSight.map((u) => u.index)], () =>
    units.length ? inSight.map((u, i) => row(u, first + i, first + i === at)) : [h("p", { class: "empty" }, "No unit matches.")]);
  list.setAttribute("aria-activedescendant", units.length ? `row-${units[at].index}` : "");
}

list.addEventListener("scroll", showRows);
// By position, since a running unit's row may be replaced between the press and the release.
list.addEventListener("pointerup", (event) => {
  const unit = units[Math.floor((event.clientY - $("rows").getBoundingClientRect().top) / rowHeight)];
  if (!unit || event.button !== 0 || event.target === list) return;
  chosen = unit.index;
  openUnit(unit);
});
list.addEventListener("keydown", (event) => {
  if (!units.length || event.ctrlKey || event.metaKey || event.altKey) return;
  const page = Math.floor(list.clientHeight / rowHeight);
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity, Enter: 0 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const at = clamp(place() + step, 0, units.length - 1);
  chosen = units[at].index;
  list.scrollTop = clamp(list.scrollTop, (at + 1) * rowHeight - list.clientHeight, at * rowHeight);
  showRows();
  if (step === 0) openUnit(units[at]);
});

/** @param {string} name */
function heading(name) {
  const click = () => {
    order = name;
    list.scrollTop = 0;
    changed();
  };
  const label = name === "Unit" && units.length < run.units.length ? `Unit (${number(units.length)} of ${number(run.units.length)})` : name;
  return h("button", { type: "button", title: `Sort by ${name.toLowerCase()}`, "data-key": name, "aria-pressed": name === order, click }, label);
}

export function showList() {
  list.style.setProperty("--rows", String(run.units.length));
  $("units-card").classList.toggle("unpriced", !run.head.usage.cost_usd);
  const keys = run.units.map(columns[order]);
  units = run.units.filter(matcher()).sort((a, b) => keys[a.index] - keys[b.index]);
  show($("columns"), [order, units.length, run.units.length], () => Object.keys(columns).map(heading));
  showRows();
}
