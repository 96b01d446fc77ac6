// The run's state, and how current the page is.
import { $, setText } from "page/dom.js";
import { countOf, run } from "page/run.js";

export function showHeader() {
  const { head, saved, trouble } = run, running = head.state === "running";
  const headline = trouble ? "Out of date" : saved && running ? "Running when saved" : head.headline;
  const seen = new Date(run.seen).toLocaleString(), notice = trouble && `${trouble} Last seen ${seen}: ${head.headline}.`;
  document.title = `${head.branch} · ${headline} · ralph-fanout`;
  setText($("branch"), head.branch);
  setText($("headline"), headline);
  $("headline").dataset.state = trouble ? "pending" : running ? "running" : head.state !== "finished" ? "blocked" : countOf("failed") ? "failed" : "landed";
  setText($("link"), saved ? `Saved ${seen}` : trouble ? "" : "Updating live");
  // The open panel hides the page's notice, so it has its own.
  for (const id of ["trouble", "unit-trouble"]) {
    setText($(id), notice);
    $(id).hidden = !trouble;
  }
}
