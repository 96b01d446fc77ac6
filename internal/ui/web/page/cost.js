// Spending over time, with the forecast and the budget. Tokens stand in where agents report no cost.
import { hover, surface } from "page/canvas.js";
import { $, setText } from "page/dom.js";
import { clamp, clock, compact, dollars } from "page/format.js";
import { remaining, run } from "page/run.js";
import { work } from "page/work.js";

const left = 44, top = 10;

/** @type {{x: number, time: number, total: number}[]} */
let points = [];
let format = dollars;

hover("cost", (x) => {
  const point = points.findLast((p) => p.x <= x);
  return point && [format(point.total), clock(point.time)];
});

/** A round step that cuts `most` into about four. @param {number} most */
function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  return power * ([1, 2, 5].find((n) => n * power * 5 >= most) ?? 10);
}

export function drawCost() {
  const { usage, state, budget = 0 } = run.head, { attempts, axis } = work();
  const priced = Boolean(usage.cost_usd), spent = usage.cost_usd || (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0);
  $("cost-card").hidden = !spent;
  $("timeline-card").classList.toggle("wide", !spent);
  if (!spent) return;
  format = priced ? dollars : compact;
  const forecast = (priced && state !== "interrupted" && run.head.forecast?.total_usd) || 0, ahead = forecast > spent ? remaining() : 0;
  const figure = `${priced && usage.estimated ? "about " : ""}${format(spent)} ${state === "finished" && !usage.incomplete ? "in all" : state === "finished" ? "reported" : "so far"}`;
  const note = figure + (forecast ? `, ${format(forecast)} forecast after the canaries` : priced ? "" : "; no cost reported");
  setText($("cost-title"), (priced ? "Cost" : "Tokens") + (usage.incomplete ? ", incomplete" : ""));
  setText($("cost-note"), note);
  $("cost").setAttribute("aria-label", note);

  const height = clamp($("timeline").clientHeight, 190, 320), bottom = height - 20;
  const { pen, width, color, label, box } = surface("cost", height);
  // A budget far above the spending would flatten the curve.
  const limit = priced && budget < 2 * Math.max(spent, forecast) ? budget : 0;
  const most = 1.08 * Math.max(spent, forecast, limit), length = axis.length + ahead, step = roundStep(most);
  /** @param {number} at */
  const xOf = (at) => left + (at / length) * (width - left - 4);
  /** @param {number} amount */
  const yOf = (amount) => bottom - (amount / most) * (bottom - top);
  for (let amount = 0; amount <= most; amount += step) {
    box("line", left, Math.round(yOf(amount)), width, 1);
    label(priced ? `$${+amount.toPrecision(3)}` : compact(amount), left - 8, yOf(amount), "right");
  }
  for (const { at, time } of axis.ticks(0, length, width / 80)) if (xOf(at) < width - 26) label(clock(time), xOf(at), bottom + 12, "center");

  /** @param {Work} attempt */
  const amountOf = (attempt) => (priced ? attempt.cost : attempt.tokens) ?? 0;
  let total = 0;
  pen.beginPath();
  pen.moveTo(left, yOf(total));
  points = attempts.filter(amountOf).sort((a, b) => a.end - b.end).map((attempt) => {
    const x = xOf(axis.position(attempt.end));
    pen.lineTo(x, yOf(total));
    pen.lineTo(x, yOf((total += amountOf(attempt))));
    return { x, time: attempt.end, total };
  });
  const now = xOf(axis.length);
  pen.lineTo(now, yOf(total));
  pen.strokeStyle = pen.fillStyle = color("running");
  pen.lineWidth = 1.5;
  pen.stroke();
  pen.lineTo(now, bottom);
  pen.lineTo(left, bottom);
  pen.globalAlpha = 0.1;
  pen.fill();
  pen.globalAlpha = 1;

  /** @param {string} name @param {number} x @param {number} from @param {number} to */
  function dashes(name, x, from, to) {
    pen.strokeStyle = color(name);
    pen.setLineDash([4, 4]);
    pen.beginPath();
    pen.moveTo(x, yOf(from));
    pen.lineTo(xOf(length), yOf(to));
    pen.stroke();
  }
  pen.lineWidth = 1;
  if (limit) {
    dashes("blocked", left, limit, limit);
    label(`budget ${dollars(limit)}`, left + 4, yOf(limit) - 8, "left", "blocked");
  }
  if (forecast) {
    dashes("running", ahead ? now : left, ahead ? spent : forecast, forecast);
    label(`forecast ${dollars(forecast)}`, ahead ? width - 4 : width / 2, yOf(forecast) - 8, ahead ? "right" : "center", "running");
  }
}
