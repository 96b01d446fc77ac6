// A lane for each worker, one for the merger and one for each of its jobs.
import { describe, kindOf, kinds, nameOf, open, opens } from "page/bars.js";
import { drag, hover, surface } from "page/canvas.js";
import { $, h, setText, tip } from "page/dom.js";
import { clamp, clock, count, duration, sum } from "page/format.js";
import { run } from "page/run.js";
import { stagesOf, work } from "page/work.js";

const canvas = $("timeline"), left = 66, axisHeight = 20;

for (const [kind, label] of Object.entries(kinds)) $("legend").append(h("span", {}, h("i", { class: `key ${kind}` }), label));

/** The stretch of the axis in sight; null is all of it. @type {{from: number, length: number} | null} */
let zoomed = null;
let laneHeight = 1, drawn = "";
/** The chosen bar, by what outlasts a change of the lanes. */
let cursor = { lane: "", start: 0 };

const sight = () => zoomed ?? { from: 0, length: work().axis.length };
const scale = () => (canvas.clientWidth - left) / sight().length;
/** @param {number} time */
const xOf = (time) => left + (work().axis.position(time) - sight().from) * scale();

/** The chosen bar's place; if it has gone, that of the one before it. */
function chosen() {
  const { lanes } = work(), lane = Math.max(0, lanes.findIndex((l) => l.name === cursor.lane)), { bars } = lanes[lane];
  const at = Math.max(0, bars.findLastIndex((b) => b.start <= cursor.start));
  return { lane, at, bar: bars.at(at) };
}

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

hover("timeline", (x, y) => {
  const bar = barAt(x, y);
  canvas.style.cursor = bar && opens(bar) ? "pointer" : zoomed ? "grab" : "";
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
drag(canvas, (x) => zoomed && look(zoomed.from - x / scale(), zoomed.length));
canvas.addEventListener("click", ({ offsetX, offsetY }) => {
  const bar = barAt(offsetX, offsetY);
  if (!bar) return;
  cursor = { lane: work().lanes[Math.floor(offsetY / laneHeight)].name, start: bar.start };
  open(bar);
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
  if (event.key === "Enter") return was.bar && open(was.bar);
  if (factor) zoom(factor, was.bar && xOf(was.bar.start));
  const { name, bars } = lanes[clamp(was.lane + (across ?? 0), 0, lanes.length - 1)];
  cursor = { lane: name, start: (along ? bars.at(clamp(was.at + along, 0, bars.length - 1)) : was.bar)?.start ?? cursor.start };
  const { lane, bar } = chosen(), { from, length } = sight(), place = canvas.getBoundingClientRect();
  if (!bar) return;
  look(clamp(from, axis.position(bar.end) - length, axis.position(bar.start)), length);
  tip(describe(bar), place.x + xOf(bar.start), place.y + lane * laneHeight + laneHeight / 2);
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
  const focused = canvas.matches(":focus-visible") && chosen().bar;
  lanes.forEach((lane, i) => label(lane.name, 0, (i + 0.5) * laneHeight));
  // A pause is named on the axis, where its label has room however few the lanes are.
  /** @type {number[][]} */
  const taken = [];
  /** @param {string} text @param {number} x */
  function mark(text, x) {
    const half = pen.measureText(text).width / 2 + 4, at = clamp(x, half, width - half);
    if (taken.some(([a, b]) => at - half < b && a < at + half)) return;
    taken.push([at - half, at + half]);
    label(text, at, height + 12, "center");
  }
  for (const part of axis.parts.slice(1)) {
    const end = left + (part.at - from) * k, start = Math.max(left, end - part.gap * k);
    if (end < left || start > width) continue;
    box("sunken", start, 0, end - start, height);
    mark(`idle ${duration(part.idle)}`, (start + Math.min(end, width)) / 2);
  }
  for (const tick of axis.ticks(from, from + length, width / 110)) {
    const x = left + (tick.at - from) * k;
    box("line", Math.round(x), 0, 1, height);
    if (x < width - 26) mark(clock(tick.time), x);
  }
  pen.rect(left - 2, 0, width, height);
  pen.clip();
  lanes.forEach((lane, i) => {
    const y = i * laneHeight + inset;
    for (const bar of lane.bars) {
      const x = left + (axis.position(bar.start) - from) * k, w = (bar.end - bar.start) * k;
      if (x + w < left || x > width) continue;
      // On whole pixels, so that a long run costs no more boxes than the lane has pixels.
      for (const { stage, at, length } of Math.round(x + w) > Math.round(x) ? stagesOf(bar) : []) {
        const begin = Math.round(x + at * k), end = Math.round(x + (at + length) * k);
        if (end > begin) box(kindOf(stage), begin, y, end - begin, thickness);
      }
      const outcome = bar.verification?.outcome ?? bar.label;
      if (outcome === "failed" || outcome === "conflict") box(outcome === "failed" ? outcome : "queued", x, y + thickness + 1, Math.max(w, 1), 2);
      if (w > 5) box("card", Math.round(x + w) - 1, y, 1, thickness + 3);
      const name = w > 50 && thickness > 11 && nameOf(bar);
      if (name && x >= left && pen.measureText(name).width < w - 10) label(name, x + 5, y + thickness / 2 + 0.5, "left", "text");
      if (bar !== focused) continue;
      pen.strokeStyle = color("text");
      pen.strokeRect(x - 0.5, y - 1.5, w + 1, thickness + 3);
    }
  });
}
