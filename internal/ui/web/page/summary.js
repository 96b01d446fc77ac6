// The header, the figures and the ways on.
import { $, h, setText, show, steps } from "page/dom.js";
import { compact, count, dollars, duration, number, states, sum } from "page/format.js";
import { countOf, remaining, run } from "page/run.js";
import { work } from "page/work.js";

/** @returns {string[][]} each a label, a value and a remark. */
function figures() {
  const { usage, budget, forecast, state, merger } = run.head;
  const total = run.units.length, landed = countOf("landed"), left = remaining();
  const first = sum(run.units, (u) => Number(u.state === "landed" && !u.history?.some((a) => a.label === "failed")));
  const tokens = (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0);
  const list = [
    ["Ended", number(total - countOf("pending", "running", "asking", "queued")), `of ${count(total, "unit")}`],
    ["Landed", number(landed), landed ? `${Math.floor((100 * first) / landed)}% at the first attempt` : ""],
    ["Failed", number(countOf("failed")), countOf("blocked") ? `blocking ${number(countOf("blocked"))}` : run.head.causes ? count(run.head.causes, "cause") : ""],
    ["Time", duration(work().axis.busy), left ? `about ${duration(left)} to go` : count(sum(run.units, (u) => u.history?.length), "attempt")],
  ];
  const incomplete = usage.incomplete ? ", incomplete" : "";
  if (usage.cost_usd !== undefined) {
    const remark = budget ? `of ${dollars(budget)} budget` : forecast?.total_usd && left ? `forecast ${dollars(forecast.total_usd)}` : tokens ? `${compact(tokens)} tokens` : "";
    list.push(["Cost" + incomplete, (usage.estimated ? "≈ " : "") + dollars(usage.cost_usd), remark]);
  } else if (tokens) list.push(["Tokens" + incomplete, compact(tokens), "no cost reported"]);
  else if (incomplete) list.push(["Cost", "unknown", "no usage reported"]);
  if (state === "running") list.push(["Merge queue", number(countOf("queued")), merger?.stage ?? (run.head.verifications ? "screening" : "idle")]);
  return list;
}

export function showSummary() {
  const { head } = run, list = figures();
  document.title = `${head.branch} · ${head.headline} · ralph-fanout`;
  setText($("branch"), head.branch);
  setText($("headline"), head.headline);
  $("headline").dataset.state = head.state === "running" ? "running" : head.state !== "finished" ? "blocked" : countOf("failed") ? "failed" : "landed";
  show($("stats"), list, () => list.map(([label, value, remark]) => h("div", {}, h("dt", {}, label), h("dd", {}, h("b", {}, value), h("span", {}, remark)))));
  show($("progress"), [...run.counts], () =>
    states.map((state) => {
      const part = h("i", { "data-state": state });
      part.style.flexGrow = String(countOf(state));
      return part;
    }),
  );
  const notes = [...(head.notes ?? []), run.saved?.leftOut];
  show($("notes"), [notes, head.steps], () => [...notes.map((note) => note && h("p", {}, note)), steps(head.steps ?? [])]);
}
