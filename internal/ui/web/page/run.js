// The run as the page knows it, and what the reader has chosen to see of it.
import { $ } from "page/dom.js";
import { sum } from "page/format.js";
import { isUnread } from "page/kept.js";

/** @type {Boot} */
const boot = JSON.parse($("boot").textContent ?? "");

export const run = {
  saved: boot.saved,
  head: boot.update.head,
  rev: 0,
  /** The revision at which the plan last changed. */
  plan: 0,
  /** @type {Unit[]} */ units: [],
  /** @type {Bar[]} */ jobs: [],
  /** @type {Verification[]} */ verifications: [],
  /** @type {Cause[]} */ causes: [],
  /** @type {Remarks} */ remarks: { open: 0, answered: 0, noteCount: 0 },
  /** @type {Map<State, number>} */ counts: new Map(),
  /** The units that have left the plan after an attempt. @type {Unit[]} */
  former: [],
  /** When the server last answered, and why it no longer does. */
  seen: 0,
  trouble: "",
};

export const filter = {
  search: "",
  /** @type {Set<State>} */ states: new Set(),
  /** A cause's name, or "". */
  cause: "",
  /** The units of one verification. @type {{label: string, units: Set<string>} | null} */
  verification: null,
  unread: false,
  /** The column that the list is sorted by, or "" for the first. */
  order: "",
};

/** The open unit's id, or "". `attempt` is an index of its history or -1, and `stepped` says that it was reached from its neighbour. */
export const opened = { id: "", attempt: -1, tab: "", stepped: false };

/** @type {(() => void)[]} */
const views = [];
let due = false;

/** @param {() => void} view is called after every change, at most once a frame. */
export const onChange = (view) => views.push(view);

export function changed() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    for (const view of views) view();
  });
}

/** @param {Update} update */
export function apply(update) {
  run.seen = update.head.now;
  if (update.rev === run.rev && update.head.state !== "running") return;
  if (update.whole) Object.assign(run, { units: [], former: update.former ?? [], jobs: [], verifications: [], plan: update.rev });
  for (const unit of update.units) run.units[unit.index] = unit;
  run.jobs = run.jobs.concat(update.jobs);
  run.verifications = run.verifications.concat(update.verifications);
  run.causes = update.causes ?? run.causes;
  run.remarks = update.remarks ?? run.remarks;
  Object.assign(run, { head: update.head, rev: update.rev });
  run.counts.clear();
  for (const { state } of run.units) run.counts.set(state, (run.counts.get(state) ?? 0) + 1);
  changed();
}

/** @param {...State} states */
export const countOf = (...states) => sum(states, (s) => run.counts.get(s));

/** Text as a search compares it: without case or accents. @param {string} text */
const folded = (text) => text.toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "");

/** @type {WeakMap<Unit, string>} */
const searched = new WeakMap();

/** @param {Unit} unit */
function searchText(unit) {
  if (unit.state === "running" || !searched.has(unit)) searched.set(unit, folded([unit.id, unit.title, note(unit), unit.reason, unit.words].join(" ")));
  return searched.get(unit) ?? "";
}

/** The test of whether a unit passes the filter. @returns {(unit: Unit) => boolean} */
export function matcher() {
  const words = folded(filter.search).split(/\s+/).filter(Boolean);
  const cause = run.causes.find((c) => c.name === filter.cause)?.number ?? -1;
  return (u) => {
    if ((filter.states.size && !filter.states.has(u.state)) || (filter.cause && u.cause !== cause)) return false;
    if (filter.verification && !filter.verification.units.has(u.id)) return false;
    return (!filter.unread || isUnread(u)) && words.every((word) => searchText(u).includes(word));
  };
}

/** What a unit is doing, or why it is where it is. @param {Unit} unit */
export function note(unit) {
  const worker = unit.state === "running" && run.head.workers?.find((w) => w.unit === unit.index);
  if (worker) return worker.stage + (worker.machine ? ` on ${worker.machine}` : "") + (worker.action ? `: ${worker.action}` : "");
  return unit.error || unit.reason || (unit.machine ? `on ${unit.machine}` : "");
}

/** @param {Bar} bar */
export const lasted = (bar) => (bar.end || run.head.now) - bar.start;

/** How long the forecast gives the units that are left, or 0 if it may no longer hold. */
export function remaining() {
  const { forecast, state } = run.head;
  return forecast?.units && (state === "running" || state === "paused") && !run.trouble ? (1000 * forecast.seconds * countOf("pending", "running")) / forecast.units : 0;
}

/** Opens a unit's panel. An attempt opens at its output, unless a tab is given. @param {Unit} unit @param {{attempt?: number, tab?: string}} at */
export function openUnit(unit, { attempt = -1, tab = "" } = {}) {
  Object.assign(opened, { id: unit.id, attempt, tab, stepped: false });
  changed();
}

apply(boot.update);
