// The search box and the buttons that narrow the units.
import { $, h, show } from "page/dom.js";
import { number, signs, states } from "page/format.js";
import { isRead, isUnread } from "page/kept.js";
import { changed, countOf, filter, opened, run } from "page/run.js";

const search = /** @type {HTMLInputElement} */ ($("search"));

search.addEventListener("input", () => {
  filter.search = search.value;
  changed();
});
search.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  $("list").focus();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || opened.id) return;
  event.preventDefault();
  search.select();
  search.focus();
});

/** @param {State} state */
function chip(state) {
  const click = () => {
    if (!filter.states.delete(state)) filter.states.add(state);
    changed();
  };
  return h("button", { type: "button", "data-state": state, "data-key": state, "aria-pressed": filter.states.has(state), click },
    h("i", { class: "sign", "aria-hidden": true }, signs[state]), `${state} `, h("b", {}, number(countOf(state))));
}

function dropCause() {
  filter.cause = "";
  changed();
}

function dropVerification() {
  filter.verification = null;
  changed();
}

function toggleUnread() {
  filter.unread = !filter.unread;
  changed();
}

export function showFilters() {
  if (search.value !== filter.search) search.value = filter.search;
  const unread = (filter.unread || run.units.some(isRead)) && number(run.units.filter(isUnread).length);
  show($("filters"), [[...run.counts], [...filter.states], filter.cause, filter.verification?.label, filter.unread, unread], () => [
    ...states.filter((state) => countOf(state) || filter.states.has(state)).map(chip),
    unread && h("button", { type: "button", "data-key": "unread", "aria-pressed": filter.unread, click: toggleUnread }, "unread ", h("b", {}, unread)),
    filter.cause && h("button", { type: "button", "data-key": "cause", "aria-pressed": true, click: dropCause }, `cause ${filter.cause} ×`),
    filter.verification !== null && h("button", { type: "button", "data-key": "verification", "aria-pressed": true, click: dropVerification }, `${filter.verification.label} ×`),
  ]);
}
