// What the panel says of a unit above its tabs.
import { h, spending, steps } from "page/dom.js";
import { clock, compact, dollars, duration } from "page/format.js";
import { related } from "page/needs.js";
import { lasted, note } from "page/run.js";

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
  const said = unit.state === "running" ? note(unit) : unit.reason;
  return [
    unit.title && h("p", { class: "title" }, unit.title),
    said && h("p", {}, said),
    detail?.summary && h("p", { class: "muted" }, detail.summary),
    ...(detail?.notes ?? []).map((line) => h("p", {}, h("b", {}, "Note: "), line)),
    detail?.commit && h("p", { class: "muted" }, unit.state === "landed" ? "Landed as " : "Work kept as ", h("code", {}, detail.commit.slice(0, 10))),
    ...related(unit),
    unit.history && attempts(unit, detail, chosen, choose),
    steps(detail?.steps ?? []),
  ];
}
