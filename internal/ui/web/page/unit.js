// The panel of the unit that the address names.
import { $, h, setText, show, spending, steps, tip } from "page/dom.js";
import { compact, dollars, duration, signs } from "page/format.js";
import { diff, log } from "page/listing.js";
import { changed, lasted, note, openUnit, run } from "page/run.js";
import { ask } from "page/server.js";

const dialog = /** @type {HTMLDialogElement} */ ($("unit"));
const tabs = ["Diff", "Output", "Prompt", "Failure"];

/** `of` is the row that `detail` was asked for, and `attempt` an index, with -1 for the latest.
 * @type {{id?: string, of?: Unit, detail?: Detail, asking?: boolean, trouble?: string, tab: string, attempt: number}} */
let open = { tab: "", attempt: -1 };

$("close").addEventListener("click", () => dialog.close());
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (open.id !== undefined) history.replaceState(null, "", location.href.split("#")[0]);
  open = { tab: "", attempt: -1 };
});
$("tabs").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key], buttons = [...$("tabs").querySelectorAll("button")];
  if (!step) return;
  const next = buttons.at((tabs.indexOf(open.tab) + step) % buttons.length);
  next?.focus();
  next?.click();
});

/** @param {Unit} unit */
async function load(unit) {
  const mine = open;
  if (run.saved) {
    mine.detail = run.saved.details[unit.index];
    mine.trouble = !mine.detail && unit.history ? run.saved.leftOut : "";
    return;
  }
  if (mine.asking || (mine.of === unit && unit.state !== "running")) return;
  Object.assign(mine, { asking: true, of: unit });
  try {
    Object.assign(mine, { detail: await ask("unit", { id: unit.id }), trouble: "" });
  } catch (error) {
    Object.assign(mine, { trouble: /** @type {Error} */ (error).message, of: undefined });
  }
  mine.asking = false;
  if (mine !== open) return;
  fill(unit);
  if (!mine.trouble && run.units[unit.index] !== unit) changed();
}

/** @param {Partial<typeof open>} choice */
const choose = (choice) => () => {
  Object.assign(open, choice);
  $("panel").scrollTop = 0;
  changed();
};

/** @param {Unit} unit */
function attempts(unit) {
  const history = unit.history ?? [], at = open.attempt < 0 ? history.length - 1 : open.attempt;
  return h("div", { class: "attempts", role: "group", "aria-label": "Attempts" }, ...history.map((bar, i) => {
    const about = open.detail?.attempts[i], click = () => choose({ attempt: i, tab: open.tab === "Prompt" ? "Prompt" : "Output" })();
    return h("button", { type: "button", "data-key": `attempt ${i}`, "aria-pressed": i === at, click },
      h("span", {}, `Attempt ${about?.number ?? i + 1}`), h("b", { class: bar.label }, bar.label.replace("_", " ")),
      h("span", { class: "muted", title: about?.reason ?? "" }, about?.reason), h("span", { class: "muted" }, about?.rung),
      h("span", {}, duration(lasted(bar))), spending(bar.cost ? dollars(bar.cost) : bar.tokens ? compact(bar.tokens) : "", bar.incomplete));
  }));
}

/** @param {Unit} unit */
function facts(unit) {
  const needs = (unit.needs ?? []).slice(0, 20).map((i) => run.units[i]), { detail } = open;
  const more = (unit.needs?.length ?? 0) - needs.length, said = unit.state === "running" ? note(unit) : unit.reason;
  return [
    unit.title && h("p", { class: "title" }, unit.title),
    said && h("p", {}, said),
    detail?.summary && h("p", { class: "muted" }, detail.summary),
    ...(detail?.notes ?? []).map((line) => h("p", {}, h("b", {}, "Note: "), line)),
    detail?.commit && h("p", { class: "muted" }, unit.state === "landed" ? "Landed as " : "Work kept as ", h("code", {}, detail.commit.slice(0, 10))),
    needs.length > 0 && h("p", { class: "muted" }, "Needs",
      ...needs.map((need) => h("button", { type: "button", class: "link", "data-key": need.id, click: () => openUnit(need) }, `${signs[need.state]} ${need.id}`)),
      more > 0 && ` and ${more} more`),
    unit.history && attempts(unit),
    steps(detail?.steps ?? []),
  ];
}

/** @param {Unit} unit */
function fill(unit) {
  const { detail, trouble } = open, panel = $("panel"), attempt = detail?.attempts.at(open.attempt);
  const offered = tabs.filter((tab) => tab !== "Failure" || detail?.failure);
  if (detail && !offered.includes(open.tab)) open.tab = unit.state === "failed" && detail.failure ? "Failure" : detail.diff && unit.state !== "running" ? "Diff" : "Output";
  setText($("unit-name"), unit.id);
  setText($("unit-state"), unit.state);
  $("unit-state").dataset.state = unit.state;
  show($("unit-facts"), [unit, open.attempt, detail?.commit, detail?.steps, detail?.attempts.map((a) => a.reason), unit.state === "running" && run.head.now], () => facts(unit));
  show($("tabs"), [offered, open.tab], () => offered.map((tab) =>
    h("button", { type: "button", role: "tab", "data-key": tab, "aria-selected": tab === open.tab, tabindex: tab === open.tab ? 0 : -1, click: choose({ tab }) }, tab)));

  const text = { Diff: detail?.diff, Output: attempt?.log, Prompt: attempt?.prompt, Failure: detail?.failure }[open.tab];
  const nothing = trouble || (!unit.history ? "No attempt has been made." : !detail ? "Loading…" : open.tab === "Diff" ? "No changes." : "Nothing was recorded.");
  const following = unit.state === "running" && open.tab === "Output" && panel.scrollHeight - panel.scrollTop - panel.clientHeight < 4;
  show(panel, [open.tab, text || nothing], () => [!text ? h("p", { class: "empty" }, nothing) : open.tab === "Diff" ? diff(text) : open.tab === "Output" ? log(text) : h("pre", {}, text)]);
  if (following) panel.scrollTop = panel.scrollHeight;
}

export function showUnit() {
  const id = new URLSearchParams(location.hash.slice(1)).get("unit"), unit = id === null ? undefined : run.units.find((u) => u.id === id);
  if (!unit) return dialog.close();
  if (open.id !== unit.id) {
    open = { id: unit.id, tab: "", attempt: -1 };
    tip();
    if (!dialog.open) dialog.showModal();
    $("panel").scrollTop = 0;
  } else if (!dialog.open) return; // its close event is on the way
  load(unit);
  fill(unit);
}
