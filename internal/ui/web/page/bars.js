// What a bar of the timeline says, and what it opens.
import { $ } from "page/dom.js";
import { clock, count, duration, number } from "page/format.js";
import { changed, filter, openUnit, run } from "page/run.js";
import { stagesOf, work } from "page/work.js";

/** The name of each colour, in the legend and in a bar's description. */
export const kinds = { agent: "agent", gate: "gate", wait: "wait", other: "git and set-up", failed: "failed", conflict: "conflict" };

/** @type {Record<string, keyof typeof kinds | undefined>} */
const stageKinds = { agent: "agent", verify: "agent", gate: "gate", wait: "wait" };
/** @param {string} stage */
export const kindOf = (stage) => stageKinds[stage] ?? "other";

/** A job's bar is one verification, and a round of the merger has those that it waited for. @param {Work} bar */
function verificationsOf(bar) {
  if (bar.unit || bar.verification) return bar.verification ? [bar] : [];
  return work().verifications.filter((b) => b.verification?.kind === "verifying" && bar.start <= b.start && b.start < bar.end);
}

/** The units that a bar verified, as far as they are recorded, and at least how many they were. @param {Work} bar */
function verified(bar) {
  const all = verificationsOf(bar).flatMap((b) => b.verification ?? []), indexes = new Set(all.flatMap((v) => v.units ?? []));
  return { ids: [...indexes].map((index) => run.units[index].id), total: Math.max(indexes.size, ...all.map((v) => v.count)) };
}

/** What is written on a bar that has room. @param {Work} bar */
export function nameOf(bar) {
  const v = bar.verification;
  if (v && v.count !== 1) return v.count ? count(v.count, "unit") : "tip";
  return (v ? verified(bar).ids.at(0) : bar.unit?.id)?.replace(/.*\/(?=.)/, "");
}

/** @param {Work} bar */
export const opens = (bar) => bar.unit !== undefined || verified(bar).ids.length > 0;

/** Opens an attempt, or narrows the list to the units that were verified. @param {Work} bar */
export function open(bar) {
  if (bar.unit) return openUnit(bar.unit, { attempt: bar.unit.history?.findIndex((a) => a.start === bar.start) });
  const { ids, total } = verified(bar), part = ids.length < total ? `, ${number(ids.length)} shown` : "";
  if (!ids.length) return;
  Object.assign(filter, { cause: "", verification: { label: `${bar.label} at ${clock(bar.start)}${part}`, units: new Set(ids) } });
  filter.states.clear();
  changed();
  $("units-card").scrollIntoView({ block: "nearest" });
}

/** The time of each stage and each gate, longest first. @param {Work} bar */
function times(bar) {
  const jobs = bar.verification ? [] : verificationsOf(bar);
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const { stage, command, length } of [...stagesOf(bar), ...jobs.flatMap(stagesOf).filter((s) => s.stage === "gate")]) {
    const detail = stage === "verify" ? "the verifier" : command, name = kinds[kindOf(stage)] + (detail ? `: ${detail}` : "");
    totals.set(name, (totals.get(name) ?? 0) + length);
  }
  const longest = [...totals].filter(([name, ms]) => ms >= 50 || name.startsWith(`${kinds.gate}:`)).sort((a, b) => b[1] - a[1]), most = 12;
  return [...longest.slice(0, most).map(([name, ms]) => `${duration(ms)}  ${name}`), longest.length > most ? `and ${longest.length - most} shorter` : ""];
}

/** @param {Work} bar */
export function describe(bar) {
  const v = bar.verification, { ids, total } = verified(bar), names = ids.slice(0, 8), more = total - names.length;
  return [
    bar.unit?.id ?? (!v ? "Merger" : v.job ? `Job ${v.job}` : v.machine ?? "Fleet"),
    `${bar.label} · ${clock(bar.start)} · ${bar.cutShort ? "at least " : ""}${duration(bar.end - bar.start)}`,
    v ? v.reason ?? v.outcome ?? "running" : "",
    names.join(", ") + (names.length && more ? ` and ${number(more)} more` : ""),
    ...times(bar),
  ];
}
