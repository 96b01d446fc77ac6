// Who worked when: the attempts dealt into lanes, and the time axis that they share.
import { sum } from "page/format.js";
import { run } from "page/run.js";

/** Maps times to positions. A long pause is cut short, or a run that slept overnight would be two slivers.
 * @param {Work[]} bars by start */
function newAxis(bars) {
  /** @type {{start: number, end: number, at: number, idle: number, gap: number}[]} */
  const parts = [];
  for (const { start, end } of bars) {
    const last = parts.at(-1);
    if (last && start - last.end < 30_000) last.end = Math.max(last.end, end);
    else parts.push({ start, end, at: 0, idle: last ? start - last.end : 0, gap: 0 });
  }
  if (!parts.length) parts.push({ start: run.head.now, end: run.head.now, at: 0, idle: 0, gap: 0 });
  const busy = sum(parts, (p) => p.end - p.start);
  let length = 0;
  for (const part of parts) {
    part.gap = Math.min(part.idle, busy / Math.max(40, 4 * parts.length));
    part.at = length + part.gap;
    length = part.at + part.end - part.start;
  }
  return {
    parts, busy, length: Math.max(length, 1),
    /** @param {number} time */
    position(time) {
      const part = parts.findLast((p) => p.start <= time) ?? parts[0];
      return part.at + time - part.start;
    },
    /** Round times between two positions, about n of them. @param {number} from @param {number} to @param {number} n */
    ticks(from, to, n) {
      const step = 1000 * ([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600].find((s) => s * 1000 * n >= to - from) ?? 86400);
      /** @type {{time: number, at: number}[]} */
      const ticks = [];
      for (const part of parts) {
        const end = part === parts.at(-1) ? to : Math.min(to, part.at + part.end - part.start), shift = part.start - part.at;
        for (let time = Math.ceil((Math.max(from, part.at) + shift) / step) * step; time - shift <= end; time += step) {
          if (time - shift - (ticks.at(-1)?.at ?? -Infinity) >= step) ticks.push({ time, at: time - shift });
        }
      }
      return ticks;
    },
  };
}

function derive() {
  const { now, merger } = run.head;
  /** @type {Work[]} */
  const attempts = run.units
    .flatMap((unit) => (unit.history ?? []).map((a) =>
      ({ unit, start: a.start, end: a.end || now, label: a.label, cost: a.cost, tokens: a.tokens, spans: a.spans ?? run.stages.get(a) ?? [] })))
    .sort((a, b) => a.start - b.start);
  /** @type {Work[][]} */
  const workers = [];
  for (const attempt of attempts) {
    const free = workers.find((lane) => lane[lane.length - 1].end <= attempt.start);
    if (free) free.push(attempt);
    else workers.push([attempt]);
  }
  /** @type {Work[]} */
  const jobs = run.jobs.map((job) => ({ ...job, spans: job.spans ?? [] }));
  if (merger && merger.since >= (jobs.at(-1)?.end ?? 0)) {
    jobs.push({ start: merger.since, end: now, label: merger.stage, spans: merger.action ? [{ stage: "gate", at: 0, command: merger.action }] : [] });
  }
  return { attempts, lanes: [...workers, jobs], axis: newAxis(attempts.concat(jobs).sort((a, b) => a.start - b.start)) };
}

let head = run.head, derived = derive();

/** The merger's lane is the last. */
export function work() {
  if (head !== run.head) [head, derived] = [run.head, derive()];
  return derived;
}

/** A bar's stages, from its start to its end. @param {Work} bar */
export function stagesOf(bar) {
  return [{ stage: "prepare", at: 0 }, ...bar.spans].map((/** @type {Span} */ { stage, command, at }, i) =>
    ({ stage, command, at, length: Math.max(0, (bar.spans[i]?.at ?? bar.end - bar.start) - at) }));
}
