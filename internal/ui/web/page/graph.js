// A PRD's stories and their dependencies.
import { $, h, setText, show, svg } from "page/dom.js";
import { signs } from "page/format.js";
import { layout } from "page/layout.js";
import { matcher, note, openUnit, run } from "page/run.js";

/** @type {HTMLElement[]} */
let buttons = [];

/** @param {import("page/layout.js").Place[]} through @param {number} width */
function path(through, width) {
  return through.slice(1).map((to, i) => {
    const from = through[i], x = from.x + width, middle = (x + to.x) / 2;
    return `${i ? "L" : "M"}${x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  }).join("");
}

function build() {
  const { places, edges, chain, node, width, height } = layout(run.units, $("graph").clientWidth - 32);
  setText($("chain"), chain.length > 1 ? `Longest chain, in bold: ${chain.map((i) => run.units[i].id).join(" → ")}` : "No story depends on another.");
  buttons = run.units.map((unit) => {
    const place = places[unit.index];
    const button = h("button", { type: "button", class: place.chain ? "node chain" : "node", "data-key": unit.id, click: () => openUnit(unit) },
      h("i", { class: "sign", "aria-hidden": true }), h("code", {}, unit.id), h("small", {}), h("span", {}, unit.title));
    Object.assign(button.style, { left: `${place.x}px`, top: `${place.y - node.height / 2}px`, width: `${node.width}px`, height: `${node.height}px` });
    return button;
  });
  const lines = svg("svg", { width, height, "aria-hidden": true }), sheet = h("div", {}, lines);
  for (const edge of edges.sort((a, b) => Number(a.chain) - Number(b.chain))) lines.append(svg("path", { d: path(edge.through, node.width), class: edge.chain ? "chain" : "" }));
  for (const button of buttons) sheet.append(button);
  return [sheet];
}

export function showGraph() {
  $("graph-card").hidden = run.head.command !== "run" || !run.units.length;
  if ($("graph-card").hidden) return;
  show($("graph"), [run.plan, innerWidth], build);
  const matches = matcher();
  run.units.forEach((unit, i) => {
    const button = buttons[i], needs = unit.needs?.map((need) => run.units[need].id).join(", ");
    button.dataset.state = unit.state;
    button.title = [unit.title, note(unit), needs && `Needs ${needs}`].filter(Boolean).join("\n");
    button.classList.toggle("faded", !matches(unit));
    setText(button.children[0], signs[unit.state]);
    setText(button.children[2], unit.state);
  });
}
