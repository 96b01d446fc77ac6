// What the run has for a person to read: questions, the agents' notes, doubts about the gates, and findings over time.
import { $, command, h, setText, show, svg, tip } from "page/dom.js";
import { clamp, clock, count, number } from "page/format.js";
import { openUnit, run } from "page/run.js";
import { work } from "page/work.js";

/** A link to a unit, or just its name once it has left the plan. @param {string} id @param {string} key */
function link(id, key) {
  const unit = run.units.find((u) => u.id === id);
  return unit ? h("button", { type: "button", class: "link", "data-key": `${key} ${id}`, click: () => openUnit(unit) }, id) : h("code", {}, id);
}

/** @param {Question} q @param {number} i */
const question = (q, i) =>
  h("article", {},
    h("p", { class: "related" }, h("span", { class: "pill", "data-state": q.command ? "asking" : "skipped" }, q.command ? "open" : "answered"), link(q.unit, String(i))),
    h("p", {}, q.text),
    q.command ? command(q.command) : h("p", {}, h("b", {}, "Answer: "), q.answer));

/** @param {Note} n @param {number} i */
const note = (n, i) =>
  h("article", {}, h("p", {}, n.text),
    h("p", { class: "related muted" }, ...n.units.map((id) => link(id, String(i))), n.count > n.units.length && `and ${number(n.count - n.units.length)} more`));

/** Says what the server left out. @param {number} n */
const rest = (n) => n > 0 && h("p", { class: "muted" }, `And ${number(n)} more; see ralph-fanout report.`);

/** The count as steps over the timeline's axis. @param {Findings} findings */
function chart({ history, before, now }) {
  const { axis } = work(), most = Math.max(1, ...history.map((p) => p.count));
  let x = 0;
  const points = history.map((p, i) => ({ ...p, x: (x = i && clamp((100 * axis.position(p.time)) / axis.length, x, 100)), y: 100 - (100 * p.count) / most }));
  const line = points.map((p, i) => `${p.x},${p.y} ${points[i + 1]?.x ?? 100},${p.y}`).join(" ");
  const picture = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `From ${before} to ${now}`, pointerleave: () => tip() },
    svg("path", { d: `M0,100 ${line} 100,100` }), svg("polyline", { points: line }));
  picture.addEventListener("pointermove", (event) => {
    const { clientX, clientY } = /** @type {PointerEvent} */ (event), box = picture.getBoundingClientRect();
    const point = points.findLast((p) => p.x <= (100 * (clientX - box.x)) / box.width);
    tip(point && [count(point.count, "finding"), clock(point.time)], clientX, clientY);
  });
  return picture;
}

/** @param {Findings} f */
const ratchet = (f) =>
  h("article", {},
    h("p", {}, h("b", {}, `${number(f.before)} before, ${number(f.now)} now`), " · ", h("code", {}, f.command)),
    f.history.length > 1 && chart(f),
    f.left.length > 0 && h("p", { class: "muted" }, `Left in ${f.left.map(({ file, count }) => `${file || "no file"} (${number(count)})`).join(", ")}`,
      f.files > f.left.length && ` and ${count(f.files - f.left.length, "more file")}`));

/** Fills a card, which is hidden without entries. @param {string} id @param {unknown[]} entries @param {unknown} more is what else they are made from.
 * @param {string} total @param {Parameters<typeof show>[2]} build */
function card(id, entries, more, total, build) {
  $(`${id}-card`).hidden = !entries.length;
  setText($(`${id}-total`), total);
  show($(id), [entries, more, run.plan], build);
}

export function showRemarks() {
  const { questions = [], open, answered, notes = [], noteCount, gates = [], findings = [] } = run.remarks;
  card("questions", questions, open + answered, `${number(open)} open, ${number(answered)} answered`, () => [...questions.map(question), rest(open + answered - questions.length)]);
  card("agent-notes", notes, noteCount, number(noteCount), () => [...notes.map(note), rest(noteCount - notes.length)]);
  card("gates", gates, 0, "what a green result may hide", () => gates.map((line) => h("p", {}, line)));
  card("findings", findings, findings.length && run.rev, "on the branch, over time", () => findings.map(ratchet));
}
