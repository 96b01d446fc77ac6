// The failures, grouped by cause.
import { $, command, h, setText, show } from "page/dom.js";
import { count, number } from "page/format.js";
import { changed, countOf, filter, openUnit, run } from "page/run.js";

/** @param {Cause} cause */
function group(cause) {
  const narrow = () => {
    filter.cause = filter.cause === cause.name ? "" : cause.name;
    filter.states.clear();
    changed();
  };
  const open = () => {
    const unit = run.units.find((u) => u.id === cause.unit);
    if (unit) openUnit(unit);
  };
  return h("article", {},
    h("button", { type: "button", class: "cause", title: "Show only these units", "data-key": `cause ${cause.name}`, "aria-pressed": filter.cause === cause.name, click: narrow },
      h("b", {}, number(cause.count)), h("span", {}, cause.summary)),
    h("p", { class: "muted" }, `${cause.name} · `, cause.gate && h("code", {}, cause.gate), cause.gate && " · ",
      h("button", { type: "button", class: "link", "data-key": `example ${cause.name}`, click: open }, cause.unit)),
    cause.example && h("pre", {}, cause.example.replace(/\n\s*\n/g, "\n")),
    command(cause.retry));
}

export function showFailures() {
  const { causes } = run, rest = run.head.causes - causes.length;
  $("failures-card").hidden = !causes.length;
  $("units-card").classList.toggle("wide", !causes.length);
  setText($("failure-count"), `${count(countOf("failed"), "unit")}, ${count(run.head.causes, "cause")}`);
  show($("failures"), [causes, filter.cause, rest], () => [
    ...causes.map(group),
    rest > 0 && h("p", { class: "empty" }, `${count(rest, "smaller cause")} left out; see ralph-fanout status --failed.`),
  ]);
}
