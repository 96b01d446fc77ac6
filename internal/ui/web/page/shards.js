// The requests of a run that is shipped in parts.
import { $, h, setText, show } from "page/dom.js";
import { count } from "page/format.js";
import { run } from "page/run.js";

/** The unit's state whose colour each has. */
const colours = { waiting: "blocked", open: "running", merged: "landed", closed: "abandoned" };

/** @param {Shard} s */
const line = (s) =>
  h("li", {},
    h("span", { class: "pill", "data-state": colours[s.state] }, s.state),
    s.url ? h("a", { href: s.url, target: "_blank", rel: "noreferrer", "data-key": s.branch }, h("code", {}, s.branch)) : h("code", {}, s.branch),
    h("span", {}, `${s.name}, ${count(s.units, "unit")}`),
    h("span", { class: "muted" }, s.reason),
  );

export function showShards() {
  const { shards = [], shardCounts = "" } = run.head;
  $("shards-card").hidden = shards.length === 0;
  setText($("shard-counts"), shardCounts);
  show($("shards"), shards, () => shards.map(line));
}
