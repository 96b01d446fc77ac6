// Who worked when: the attempts dealt into lanes, and the time axis that they share.
import { sum } from "page/format.js";
import { run } from "page/run.js";

/** Maps times to positions. A long pause is cut short, or a run that slept overnight would be two slivers.
 * @param {Work[]} bars by start */
function newAxis(bars) {
  /** @type {{start: number, end: number, at: number, idle: number, gap: number}[]} */
  const parts = [];
  let worked = 0, reached = 0;
  for (const { start, end } of bars) {
    worked += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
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
    parts, length: Math.max(length, 1),
    /** For how long anything ran. */
    worked,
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

/** The most lanes that are drawn for this machine's merge jobs, and again for a fleet's verifications. */
const mostLanes = 16;

/** Puts each bar in the first lane that is free. @param {Work[]} bars by start @param {string} name */
function deal(bars, name) {
  /** @type {Lane[]} */
  const lanes = [];
  for (const bar of bars) {
    const free = lanes.find((lane) => lane.bars[lane.bars.length - 1].end <= bar.start);
    if (free) free.bars.push(bar);
    else lanes.push({ name: `${name} ${lanes.length + 1}`, bars: [bar] });
  }
  return lanes;
}

/** The verifications that have ended and those in flight, by start. @returns {Work[]} */
function verificationBars() {
  const { now, verifications = [] } = run.head;
  // The journal may be ahead of the head.
  const key = (/** @type {Verification} */ v) => `${v.job} ${v.start} ${v.units?.[0]}`;
  const since = Math.min(...verifications.map((v) => v.start));
  const ended = new Set(run.verifications.filter((v) => v.start >= since).map(key));
  // Of one in flight, only the present gate is known.
  const open = verifications.filter((v) => !ended.has(key(v))).map((v) => ({ ...v, spans: v.spans?.map((span) => ({ ...span, at: 0 })) }));
  return run.verifications.concat(open)
    .map((v) => ({ verification: v, start: v.start, end: v.end || now, label: v.label, spans: v.spans ?? [] }))
    .sort((a, b) => a.start - b.start);
}

/** A lane for each merge job, and those that a fleet's verifications need. @param {Work[]} bars by start */
function jobLanes(bars) {
  /** @type {Lane[]} */
  const byJob = [];
  for (const bar of bars) {
    const job = bar.verification?.job ?? 0;
    (byJob[job] ??= { name: `Job ${job}`, bars: [] }).bars.push(bar);
  }
  const groups = [byJob.slice(1).filter(Boolean), deal(byJob[0]?.bars ?? [], "Fleet")];
  return { drawn: groups.flatMap((lanes) => lanes.slice(0, mostLanes)), hidden: groups.flatMap((lanes) => lanes.slice(mostLanes)) };
}

/** From its first verification on, a round of the merger waits for its jobs. @param {Work[]} rounds @param {Work[]} bars both by start */
function markWaits(rounds, bars) {
  const own = bars.filter((bar) => bar.verification?.kind === "verifying");
  let next = 0;
  for (const round of rounds) {
    while (next < own.length && own[next].start < round.start) next++;
    if (next === own.length || own[next].start >= round.end) continue;
    round.spans = [...round.spans, { stage: "wait", at: own[next].start - round.start, command: "its jobs" }].sort((a, b) => a.at - b.at);
  }
}

function derive() {
  const { now, merger } = run.head;
  /** @type {Work[]} */
  const attempts = run.units.concat(run.former)
    .flatMap((unit) => (unit.history ?? []).map((a) =>
      ({ unit, start: a.start, end: a.end || now, cutShort: a.cutShort, label: a.label, cost: a.cost, tokens: a.tokens, spans: a.spans ?? [] })))
    .sort((a, b) => a.start - b.start);
  /** @type {Work[]} */
  const jobs = run.jobs.map((job) => ({ ...job, spans: job.spans ?? [] }));
  if (merger && merger.since >= (jobs.at(-1)?.end ?? 0)) {
    jobs.push({ start: merger.since, end: now, label: merger.stage, spans: merger.action ? [{ stage: "gate", at: 0, command: merger.action }] : [] });
  }
  const verifications = verificationBars(), { drawn, hidden } = jobLanes(verifications);
  markWaits(jobs, verifications);
  const lanes = [...deal(attempts, "Worker"), { name: "Merger", bars: jobs }, ...drawn];
  return { attempts, verifications, lanes, hidden, axis: newAxis(attempts.concat(jobs, verifications).sort((a, b) => a.start - b.start)) };
}

let head = run.head, derived = derive();

/** The lanes are the workers', the merger's and then its jobs'. */
export function work() {
  if (head !== run.head) [head, derived] = [run.head, derive()];
  return derived;
}

/** A bar's stages, from its start to its end. @param {Work} bar */
export function stagesOf(bar) {
  return [{ stage: "prepare", at: 0 }, ...bar.spans].map((/** @type {Span} */ { stage, command, at }, i) =>
    ({ stage, command, at, length: Math.max(0, (bar.spans[i]?.at ?? bar.end - bar.start) - at) }));
}
