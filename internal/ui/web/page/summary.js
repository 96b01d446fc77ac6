// The header, the figures and the ways on.
import { $, h, show, steps } from "page/dom.js";
import { compact, count, dollars, duration, number, states, sum } from "page/format.js";
import { countOf, remaining, run } from "page/run.js";
import { work } from "page/work.js";

/** The figure for money, or for tokens if that is all that is known. @param {number} left is the time to go. */
function spending(left) {
  const { usage, budget, forecast, lacks } = run.head;
  const tokens = (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0), incomplete = usage.incomplete ? ", incomplete" : "";
  if (usage.cost_usd !== undefined) {
    const remark = budget ? `of ${dollars(budget)} budget` : forecast?.total_usd && left ? `forecast ${dollars(forecast.total_usd)}` : tokens ? `${compact(tokens)} tokens` : "";
    return [(usage.estimated ? "Cost, estimated" : "Cost") + incomplete, (usage.estimated ? "≈ " : "") + dollars(usage.cost_usd), remark];
  }
  if (tokens) return ["Tokens" + incomplete, compact(tokens), "no cost reported"];
  return ["Cost", "unknown", lacks && !incomplete ? "none reported yet" : "no usage reported"];
}

/** Sentences on what the totals leave out. */
function caveats() {
  const { usage, lacks } = run.head, cut = work().attempts.filter((a) => a.cutShort).length, removed = run.former.length;
  const total = usage.cost_usd !== undefined ? "cost" : usage.input_tokens || usage.output_tokens ? "count of tokens" : "";
  return [
    total && lacks && `The ${total} lacks ${new Intl.ListFormat("en-GB").format(lacks)}.`,
    usage.estimated && "Some of the cost is an estimate, and not an agent's own figure.",
    cut && `The time lacks the end of ${count(cut, "attempt")} cut short.`,
    removed && `Time and cost include ${count(removed, "unit")} removed from the plan; see the timeline.`,
  ].filter(Boolean).join(" ");
}

/** @returns {string[][]} each a label, a value and a remark. */
function figures() {
  const { state, merger } = run.head;
  const total = run.units.length, landed = countOf("landed"), left = remaining();
  const first = sum(run.units, (u) => Number(u.state === "landed" && !u.history?.some((a) => a.label === "failed" || a.label === "conflict")));
  const { attempts, axis } = work(), took = (attempts.some((a) => a.cutShort) ? "≥ " : "") + duration(axis.worked);
  const list = [
    ["Ended", number(total - countOf("pending", "running", "asking", "queued")), `of ${count(total, "unit")}`],
    ["Landed", number(landed), landed ? `${number(first)} of ${number(landed)} at the first attempt` : ""],
    ["Failed", number(countOf("failed")), countOf("blocked") ? `blocking ${number(countOf("blocked"))}` : run.head.causes ? count(run.head.causes, "cause") : ""],
    ["Time", took, left ? `about ${duration(left)} to go` : count(attempts.length, "attempt")],
  ];
  list.push(spending(left));
  if (state === "running") list.push(["Merge queue", number(countOf("queued")), merger?.stage ?? (run.head.verifications ? "screening" : "idle")]);
  return list;
}

export function showSummary() {
  const { head } = run, list = figures();
  show($("stats"), list, () => list.map(([label, value, remark]) => h("div", {}, h("dt", {}, label), h("dd", {}, h("b", {}, value), h("span", {}, remark)))));
  show($("progress"), [...run.counts], () =>
    states.map((state) => {
      const part = h("i", { "data-state": state });
      part.style.flexGrow = String(countOf(state));
      return part;
    }),
  );
  const notes = [...(head.notes ?? []), caveats(), run.saved?.leftOut];
  show($("notes"), [notes, head.steps], () => [...notes.map((note) => note && h("p", {}, note)), steps(head.steps ?? [])]);
}
