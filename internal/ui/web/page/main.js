import { showAddress } from "page/address.js";
import { drawCost } from "page/cost.js";
import { $ } from "page/dom.js";
import { showFailures } from "page/failures.js";
import { showFilters } from "page/filters.js";
import { showGraph } from "page/graph.js";
import { drawGrid } from "page/grid.js";
import { keep, recall } from "page/kept.js";
import { showHeader } from "page/header.js";
import { showList } from "page/list.js";
import { showRemarks } from "page/remarks.js";
import { changed, onChange, run } from "page/run.js";
import { follow } from "page/server.js";
import { showShards } from "page/shards.js";
import { showSummary } from "page/summary.js";
import { showTimeline } from "page/timeline.js";
import { showUnit } from "page/unit.js";

// Those that change the layout come before those that measure it.
for (const view of [showHeader, showSummary, showRemarks, showShards, showFailures, showFilters, showGraph, drawCost, showTimeline, drawGrid, showList, showUnit, showAddress]) onChange(view);

new ResizeObserver(changed).observe(document.body);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", changed);

const themes = ["system", "light", "dark"];
function showTheme() {
  const theme = recall("theme") || themes[0];
  document.documentElement.dataset.theme = theme;
  $("theme").textContent = `Theme: ${theme}`;
}
showTheme();
$("theme").addEventListener("click", () => {
  keep("theme", themes[(themes.indexOf(document.documentElement.dataset.theme ?? "") + 1) % themes.length]);
  showTheme();
  changed();
});

if (!run.saved) follow();
