import { drawCost } from "page/cost.js";
import { $ } from "page/dom.js";
import { showFailures } from "page/failures.js";
import { showFilters } from "page/filters.js";
import { showGraph } from "page/graph.js";
import { drawGrid } from "page/grid.js";
import { showList } from "page/list.js";
import { changed, onChange, run } from "page/run.js";
import { follow } from "page/server.js";
import { showShards } from "page/shards.js";
import { showSummary } from "page/summary.js";
import { showTimeline } from "page/timeline.js";
import { showUnit } from "page/unit.js";

// Those that change the layout come before those that measure it.
for (const view of [showSummary, showShards, showFailures, showFilters, showGraph, drawCost, showTimeline, drawGrid, showList, showUnit]) onChange(view);

new ResizeObserver(changed).observe(document.body);
addEventListener("hashchange", changed);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", changed);

const themes = ["system", "light", "dark"];
$("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  dataset.theme = themes[(themes.indexOf(dataset.theme ?? "system") + 1) % themes.length];
  $("theme").textContent = `Theme: ${dataset.theme}`;
  changed();
});

if (run.saved) $("link").textContent = `Saved ${new Date(run.head.now).toLocaleString()}`;
else follow();
