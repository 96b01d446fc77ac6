// What a unit waits for, and what waits for it.
import { h } from "page/dom.js";
import { number, signs } from "page/format.js";
import { openUnit, run } from "page/run.js";

/** @param {Unit} unit */
const done = (unit) => ["landed", "skipped", "unchanged", "abandoned"].includes(unit.state);
/** @param {Unit} unit */
export const stuck = (unit) => unit.state === "failed" || unit.state === "blocked";
/** @param {Unit} unit */
const needsOf = (unit) => (unit.needs ?? []).map((index) => run.units[index]);

/** All that `next` leads to, in plan order. @param {Unit} start @param {(unit: Unit) => Unit[]} next */
function reach(start, next) {
  const seen = new Set(next(start));
  for (const unit of seen) for (const other of next(unit)) seen.add(other);
  return [...seen].sort((a, b) => a.index - b.index);
}

/** The units between a blocked one and its failed roots, with those; or all that a pending one waits for. @param {Unit} unit */
export const holding = (unit) =>
  reach(unit, (u) => (u.state === "blocked" ? needsOf(u).filter(stuck) : u.state === "pending" ? needsOf(u).filter((need) => !done(need)) : []));

/** The units that cannot start until this one is done. @param {Unit} unit */
export function held(unit) {
  if (done(unit) || run.former.includes(unit)) return [];
  const dependents = run.units.map(() => /** @type {Unit[]} */ ([]));
  for (const u of run.units) if (u.state === "blocked" || u.state === "pending") for (const need of u.needs ?? []) dependents[need].push(u);
  return reach(unit, (u) => dependents[u.index]);
}

/** The lists that the reader has asked to see whole. @type {Set<string>} */
const whole = new Set();
const short = 20;

/** @param {string} name @param {Unit[]} units @param {Unit} of @returns {HTMLElement} */
function links(name, units, of) {
  const key = `${name} ${of.id}`, shown = whole.has(key) ? units : units.slice(0, short);
  const line = h("p", { class: "related muted", "data-list": name }, name);
  for (const unit of shown) {
    line.append(h("button", { type: "button", class: "link", title: unit.state, "data-state": unit.state, "data-key": `${name} ${unit.id}`, click: () => openUnit(unit) },
      h("i", { class: "sign", "aria-hidden": true }, signs[unit.state]), unit.id));
  }
  function showAll() {
    whole.add(key);
    const all = links(name, units, of);
    line.replaceWith(all);
    all.querySelectorAll("button")[short].focus();
  }
  if (shown.length < units.length) line.append(h("button", { type: "button", class: "more", "data-key": key, click: showAll }, `${number(units.length - short)} more`));
  return line;
}

/** Links to a unit's failed roots, its needs (the unmet first), and what waits for it. @param {Unit} unit */
export function related(unit) {
  const lists = {
    "Blocked by": unit.state === "blocked" ? holding(unit).filter((u) => u.state === "failed") : [],
    Needs: needsOf(unit).sort((a, b) => Number(stuck(b)) - Number(stuck(a)) || Number(done(a)) - Number(done(b))),
    [stuck(unit) ? "Blocks" : "Holds up"]: held(unit),
  };
  return Object.entries(lists).map(([name, units]) => units.length > 0 && links(name, units, unit));
}
