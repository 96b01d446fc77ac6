// A PRD's stories and their dependencies: what runs, and what blocks what.
import { $, h, setText, show, svg } from "page/dom.js";
import { number, signs } from "page/format.js";
import { layout, path } from "page/layout.js";
import { held, holding, stuck } from "page/needs.js";
import { filter, matcher, note, openUnit, run } from "page/run.js";
import { keepUp, look, resize, reveal, room, sight, zoom } from "page/viewport.js";

/** @typedef {import("page/viewport.js").Area} Area */

const sheet = $("graph-sheet");
/** By id, which outlasts a change of the plan. @type {Map<string, {index: number, area: Area, button: HTMLElement}>} */
let nodes = new Map();
/** @type {{need: number, index: number, line: Element}[]} */
let edges = [];
/** The ids of the story under the pointer, and of the one last opened or reached by keyboard. */
let pointed = "", chosen = "";
let laidOut = "", searched = "";

function build() {
  const { places, node, width, height, ...picture } = layout(run.units, run.remarks.chain ?? [], room());
  nodes = new Map(run.units.map(({ id, index, title }) => {
    const { x, y, chain } = places[index], area = { x, y: y - node.height / 2, ...node };
    function focus() {
      const was = chosen;
      light(button.matches(":hover") ? id : "", id);
      if (button.matches(":focus-visible") && id !== was) reveal(area);
    }
    const button = h("button", {
      type: "button", class: chain ? "node chain" : "node", "data-key": id,
      click: () => openUnit(run.units[index]), focus, pointerenter: () => light(id, chosen), pointerleave: () => light("", chosen),
    }, h("i", { class: "sign", "aria-hidden": true }), h("code", {}, id), h("small", {}), h("span", {}, title));
    Object.assign(button.style, { left: `${x}px`, top: `${area.y}px`, width: `${node.width}px`, height: `${node.height}px` });
    return [id, { index, area, button }];
  }));
  edges = picture.edges.sort((a, b) => Number(a.chain) - Number(b.chain))
    .map(({ need, index, through, chain }) => ({ need, index, line: svg("path", { d: path(through, node.width), class: chain ? "chain" : "" }) }));
  const lines = svg("svg", { width, height, "aria-hidden": true });
  for (const { line } of edges) lines.append(line);
  resize({ width, height });
  return [lines, ...[...nodes.values()].map(({ button }) => button)];
}

/** Lays the stories out again, and keeps the first that was in sight where it was. @param {string} key */
function rebuild(key) {
  const was = sight(), before = nodes;
  show(sheet, key, build);
  const [id, old] = [...before].find(([id, { area }]) => nodes.has(id) && area.x >= was.x && area.y >= was.y && area.x < was.x + was.width && area.y < was.y + was.height) ?? [];
  const now = nodes.get(id ?? "");
  if (old && now) look(was.x + now.area.x - old.area.x, was.y + now.area.y - old.area.y);
  else look(was.x, was.y);
}

/** @param {Unit[]} units */
const names = (units) => units.slice(0, 6).map((u) => u.id).join(", ") + (units.length > 6 ? ` and ${number(units.length - 6)} more` : "");

/** @param {Unit} unit @param {Unit[]} before hold it. @param {Unit[]} after are held by it. */
function describe(unit, before, after) {
  const roots = before.filter((u) => u.state === "failed");
  const first = roots.length ? `is blocked by ${names(roots)}` : before.length ? `waits for ${names(before)}` : unit.state === "failed" ? "failed" : `is ${unit.state}`;
  return `${unit.id} ${first}${after.length ? `; it ${stuck(unit) ? "blocks" : "holds up"} ${names(after)}` : ""}.`;
}

function describeChain() {
  const { chain = [] } = run.remarks;
  if (chain.length) return `Longest chain, in bold: ${chain.map((index) => run.units[index].id).join(" → ")}`;
  return edges.length ? "" : "No story depends on another.";
}

/** Lights the ways from a story to all that holds it and all that it holds. @param {string} under @param {string} last */
function light(under, last) {
  [pointed, chosen] = [under, last];
  const node = nodes.get(pointed) ?? nodes.get(chosen), unit = node && run.units[node.index];
  const before = unit ? holding(unit) : [], after = unit ? held(unit) : [];
  const sides = [before, after].map((units) => new Set([...units, unit].map((u) => u?.index)));
  const stop = nodes.get(chosen) ?? nodes.values().next().value;
  sheet.classList.toggle("lighting", before.length + after.length > 0);
  for (const { index, button } of nodes.values()) {
    button.classList.toggle("lit", sides.some((side) => side.has(index)));
    button.tabIndex = button === stop?.button ? 0 : -1;
  }
  for (const { need, index, line } of edges) {
    line.classList.toggle("lit", sides.some((side) => side.has(need) && side.has(index)));
    line.classList.toggle("blocking", stuck(run.units[need]) && run.units[index].state === "blocked");
  }
  setText($("chain"), ($("chain").title = unit ? describe(unit, before, after) : describeChain()));
}

/** The area around the stories of the first of these states that has any. @param {State[][]} choices @returns {Area | undefined} */
function around(...choices) {
  const areas = choices.map((states) => [...nodes.values()].filter(({ index }) => states.includes(run.units[index].state)).map(({ area }) => area)).find((all) => all.length);
  if (!areas) return undefined;
  const xs = areas.map((a) => a.x), ys = areas.map((a) => a.y), x = Math.min(...xs), y = Math.min(...ys);
  return { x, y, width: Math.max(...xs) - x + areas[0].width, height: Math.max(...ys) - y + areas[0].height };
}

/** The nearest story in a direction. @param {Area} from @param {number[]} direction */
function nearest(from, [dx, dy]) {
  /** @param {{area: Area}} node */
  function distance({ area }) {
    const x = area.x - from.x, y = area.y - from.y, ahead = x * dx + y * dy;
    return ahead > 0 ? ahead + 2 * Math.abs(x * dy + y * dx) : Infinity;
  }
  return [...nodes.values()].filter((node) => distance(node) < Infinity).sort((a, b) => distance(a) - distance(b)).at(0);
}

$("graph").addEventListener("click", (event) => event.target instanceof Element && !event.target.closest(".node") && light("", ""));
sheet.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key], from = [...nodes.values()].find(({ button }) => button === event.target);
  if (event.key === "Escape") light("", "");
  if (event.ctrlKey || event.metaKey || event.altKey || !from || !(direction || factor)) return;
  event.preventDefault();
  if (factor) zoom(factor);
  const to = (direction && nearest(from.area, direction)) || from;
  to.button.focus({ preventScroll: true });
  reveal(to.area);
});

export function showGraph() {
  $("graph-card").hidden = run.head.command !== "run" || !run.units.length;
  if ($("graph-card").hidden) return;
  const key = [run.plan, room().width, run.remarks.chain].join();
  if (key !== laidOut) rebuild((laidOut = key));
  const matches = matcher();
  for (const { index, button } of nodes.values()) {
    const unit = run.units[index];
    button.dataset.state = unit.state;
    button.title = [unit.id, unit.title, note(unit)].filter(Boolean).join("\n");
    button.classList.toggle("faded", !matches(unit));
    setText(button.children[0], signs[unit.state]);
    setText(button.children[2], unit.state);
  }
  light(pointed, chosen);
  const live = run.head.state === "running", match = filter.search && nodes.get(run.units.find(matches)?.id ?? "");
  keepUp(match ? match.area : live ? around(["running"], ["queued"]) : around(["asking", "failed"]), live);
  if (match && filter.search !== searched) reveal(match.area);
  searched = filter.search;
}
