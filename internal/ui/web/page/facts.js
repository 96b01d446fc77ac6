// What the panel says of a unit above its tabs.
import { h, spending, steps } from "page/dom.js";
import { clock, compact, dollars, duration, signs } from "page/format.js";
import { lasted, note, openUnit, run } from "page/run.js";

/** The attempts in the order that they were made. Their numbers, as in `logs`, begin again after a retry.
 * @param {Unit} unit @param {Detail | undefined} detail @param {number} chosen @param {(attempt: number) => void} choose */
function attempts(unit, detail, chosen, choose) {
  const day = (/** @type {number} */ time) => new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "short" });
  return h("div", { class: "attempts", role: "group", "aria-label": "Attempts" }, ...(unit.history ?? []).map((bar, i) => {
    const about = detail?.attempts[i];
    return h("button", { type: "button", "data-key": `attempt ${i}`, "aria-pressed": i === chosen, click: () => choose(i) },
      h("span", {}, h("i", { class: "muted" }, `${i + 1}. `), about && `Attempt ${about.number}`), h("b", { class: bar.label }, bar.label.replace("_", " ")),
      h("span", { class: "muted", title: about?.reason ?? "" }, about?.reason), h("span", { class: "muted" }, about?.rung),
      h("time", { class: "muted" }, `${day(bar.start)} ${clock(bar.start)}`),
      h("span", {}, (bar.cutShort ? "≥ " : "") + duration(lasted(bar))), spending(bar.cost ? dollars(bar.cost) : bar.tokens ? compact(bar.tokens) : "", bar.incomplete));
  }));
}

/** @param {Unit} unit @param {Detail | undefined} detail @param {number} chosen @param {(attempt: number) => void} choose */
export function facts(unit, detail, chosen, choose) {
  const needs = (unit.needs ?? []).slice(0, 20).map((i) => run.units[i]);
  const more = (unit.needs?.length ?? 0) - needs.length, said = unit.state === "running" ? note(unit) : unit.reason;
  return [
    unit.title && h("p", { class: "title" }, unit.title),
    said && h("p", {}, said),
    detail?.summary && h("p", { class: "muted" }, detail.summary),
    ...(detail?.notes ?? []).map((line) => h("p", {}, h("b", {}, "Note: "), line)),
    detail?.commit && h("p", { class: "muted" }, unit.state === "landed" ? "Landed as " : "Work kept as ", h("code", {}, detail.commit.slice(0, 10))),
    needs.length > 0 && h("p", { class: "muted" }, "Needs",
      ...needs.map((need) => h("button", { type: "button", class: "link", "data-key": need.id, click: () => openUnit(need) }, `${signs[need.state]} ${need.id}`)),
      more > 0 && ` and ${more} more`),
    unit.history && attempts(unit, detail, chosen, choose),
    steps(detail?.steps ?? []),
  ];
}
