// A lane for each worker, one for the merger and one for each of its jobs.
import { hover, surface } from "page/canvas.js";
import { $, h, setText, tip } from "page/dom.js";
import { clamp, clock, count, duration, number, sum } from "page/format.js";
import { changed, filter, openUnit, run } from "page/run.js";
import { stagesOf, work } from "page/work.js";

const canvas = $("timeline"), left = 66, axisHeight = 20;

/** The colour of each stage. @type {Record<string, string | undefined>} */
const colors = { agent: "agent", verify: "agent", gate: "gate", wait: "wait" };
for (const [kind, label] of [["agent", "agent"], ["gate", "gate"], ["wait", "wait"], ["other", "git and set-up"], ["failed", "failed"]]) {
  $("legend").append(h("span", {}, h("i", { class: `key ${kind}` }), label));
}

/** The stretch of the axis in sight; null is all of it. @type {{from: number, length: number} | null} */
let zoomed = null;
let laneHeight = 1, dragged = 0, drawn = "";
const cursor = { lane: 0, bar: 0 };

const sight = () => zoomed ?? { from: 0, length: work().axis.length };
const scale = () => (canvas.clientWidth - left) / sight().length;
/** @param {number} time */
const xOf = (time) => left + (work().axis.position(time) - sight().from) * scale();
/** @returns {Work | undefined} */
const chosen = () => work().lanes[cursor.lane]?.bars[cursor.bar];

/** @param {number} from @param {number} length */
function look(from, length) {
  const all = work().axis.length;
  zoomed = length < all ? { from: clamp(from, 0, all - length), length } : null;
  drawTimeline();
}

/** @param {number} factor @param {number} x stays where it is. */
function zoom(factor, x = (left + canvas.clientWidth) / 2) {
  const { from, length } = sight(), next = Math.max(500, length / factor);
  look(from + ((x - left) / (canvas.clientWidth - left)) * (length - next), next);
}

/** @param {number} x @param {number} y */
const barAt = (x, y) => (x < left ? undefined : work().lanes[Math.floor(y / laneHeight)]?.bars.find((b) => xOf(b.start) <= x && x <= xOf(b.end) + 1));

/** @param {Verification} verification */
const unitsOf = (verification) => (verification.units ?? []).map((index) => run.units[index]);

/** Where a verification ran, how it ended and its first units. @param {Verification} v */
function describeVerification(v) {
  const names = unitsOf(v).slice(0, 8).map((unit) => unit.id), more = v.count - names.length;
  return {
    title: v.job ? `Job ${v.job}` : v.machine ?? "Fleet",
    lines: [v.reason ?? v.outcome ?? "running", names.join(", ") + (names.length && more ? ` and ${number(more)} more` : "")],
  };
}

/** What is written on a bar that has room. @param {Work} bar */
function nameOf({ unit, verification }) {
  if (verification && verification.count !== 1) return verification.count ? count(verification.count, "unit") : "tip";
  return (verification ? unitsOf(verification)[0] : unit)?.id.replace(/.*\/(?=.)/, "");
}

/** Opens an attempt's unit, or narrows the list to a verification's. @param {Work | undefined} bar */
function open(bar) {
  if (bar?.unit) return openUnit(bar.unit);
  const v = bar?.verification, units = v ? unitsOf(v) : [];
  if (!v || !units.length) return;
  const part = units.length < v.count ? `, ${number(units.length)} shown` : "";
  Object.assign(filter, { cause: "", verification: { label: `${v.label} at ${clock(v.start)}${part}`, units: new Set(units.map((unit) => unit.id)) } });
  filter.states.clear();
  changed();
  $("units-card").scrollIntoView({ block: "nearest" });
}

/** @param {Work} bar */
function describe(bar) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const { stage, command = stage, length } of stagesOf(bar)) totals.set(command, (totals.get(command) ?? 0) + length);
  const longest = [...totals].filter(([, ms]) => ms >= 50).sort((a, b) => b[1] - a[1]).slice(0, 6);
  const { title, lines } = bar.verification ? describeVerification(bar.verification) : { title: bar.unit?.id ?? "Merger", lines: [] };
  return [title, `${bar.label} · ${clock(bar.start)} · ${bar.cutShort ? "at least " : ""}${duration(bar.end - bar.start)}`, ...lines, ...longest.map(([name, ms]) => `${duration(ms)}  ${name}`)];
}

hover("timeline", (x, y) => {
  const bar = barAt(x, y);
  return bar && describe(bar);
});
$("zoom-in").addEventListener("click", () => zoom(2));
$("zoom-out").addEventListener("click", () => zoom(0.5));
canvas.addEventListener("wheel", (event) => {
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 100), event.offsetX);
  else if (zoomed && Math.abs(event.deltaX) > Math.abs(event.deltaY)) look(zoomed.from + event.deltaX / scale(), zoomed.length);
  else return;
  event.preventDefault();
}, { passive: false });
canvas.addEventListener("pointerdown", () => (dragged = 0));
canvas.addEventListener("pointermove", (event) => {
  if (!event.buttons || !zoomed) return;
  dragged += Math.abs(event.movementX);
  look(zoomed.from - event.movementX / scale(), zoomed.length);
});
canvas.addEventListener("click", (event) => {
  if (dragged < 4) open(barAt(event.offsetX, event.offsetY));
});
canvas.addEventListener("focus", drawTimeline);
canvas.addEventListener("blur", () => {
  tip();
  drawTimeline();
});
canvas.addEventListener("keydown", (event) => {
  const { lanes, axis } = work(), was = chosen();
  const along = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  const across = { ArrowUp: -1, ArrowDown: 1 }[event.key], factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !(along || across || factor || event.key === "Enter")) return;
  event.preventDefault();
  if (event.key === "Enter") return open(was);
  if (factor) zoom(factor, was && xOf(was.start));
  if (along) cursor.bar = clamp(cursor.bar + along, 0, lanes[cursor.lane].bars.length - 1);
  if (across) {
    cursor.lane = clamp(cursor.lane + across, 0, lanes.length - 1);
    cursor.bar = Math.max(0, lanes[cursor.lane].bars.findLastIndex((b) => b.start <= (was?.start ?? 0)));
  }
  const bar = chosen(), { from, length } = sight(), place = canvas.getBoundingClientRect();
  if (!bar) return;
  look(clamp(from, axis.position(bar.end) - length, axis.position(bar.start)), length);
  tip(describe(bar), place.x + xOf(bar.start), place.y + cursor.lane * laneHeight + laneHeight / 2);
});

/** Draws only if the picture would differ: typing a search leaves it alone. */
export function showTimeline() {
  const key = [run.rev, run.head.state === "running" && run.head.now, canvas.clientWidth, devicePixelRatio, getComputedStyle(document.body).color].join();
  if (key !== drawn) drawTimeline();
  drawn = key;
}

function drawTimeline() {
  const { lanes, hidden, axis } = work(), { from, length } = sight();
  setText($("lanes-hidden"), hidden.length ? `${count(sum(hidden, (lane) => lane.bars.length), "verification")} in ${count(hidden.length, "more lane")} not drawn` : "");
  laneHeight = clamp(Math.floor(180 / lanes.length), 13, 26);
  const height = lanes.length * laneHeight, thickness = Math.round(laneHeight * 0.62), inset = Math.floor((laneHeight - thickness) / 2);
  const { pen, width, color, label, box } = surface("timeline", height + axisHeight), k = scale();
  lanes.forEach((lane, i) => label(lane.name, 0, (i + 0.5) * laneHeight));
  for (const tick of axis.ticks(from, from + length, width / 110)) {
    const x = left + (tick.at - from) * k;
    box("line", Math.round(x), 0, 1, height);
    if (x < width - 26) label(clock(tick.time), x, height + 12, "center");
  }
  pen.rect(left - 2, 0, width, height);
  pen.clip();
  for (const part of axis.parts.slice(1)) {
    const x = left + (part.at - part.gap / 2 - from) * k;
    box("sunken", x - (part.gap * k) / 2, 0, part.gap * k, height);
    if (part.gap * k < 12) continue;
    pen.save();
    pen.translate(x, height / 2);
    pen.rotate(-Math.PI / 2);
    label(`idle ${duration(part.idle)}`, 0, 0, "center");
    pen.restore();
  }
  lanes.forEach((lane, i) => {
    const y = i * laneHeight + inset;
    for (const bar of lane.bars) {
      const x = left + (axis.position(bar.start) - from) * k, w = (bar.end - bar.start) * k;
      if (x + w < left || x > width) continue;
      // On whole pixels, so that a long run costs no more boxes than the lane has pixels.
      for (const { stage, at, length } of Math.round(x + w) > Math.round(x) ? stagesOf(bar) : []) {
        const begin = Math.round(x + at * k), end = Math.round(x + (at + length) * k);
        if (end > begin) box(colors[stage] ?? "other", begin, y, end - begin, thickness);
      }
      if ((bar.verification?.outcome ?? bar.label) === "failed") box("failed", x, y + thickness + 1, Math.max(w, 1), 2);
      if (w > 5) box("card", Math.round(x + w) - 1, y, 1, thickness + 3);
      const name = w > 50 && thickness > 11 && nameOf(bar);
      if (name && x >= left && pen.measureText(name).width < w - 10) label(name, x + 5, y + thickness / 2 + 0.5, "left", "text");
      if (bar !== chosen() || !canvas.matches(":focus-visible")) continue;
      pen.strokeStyle = color("text");
      pen.strokeRect(x - 0.5, y - 1.5, w + 1, thickness + 3);
    }
  });
}
