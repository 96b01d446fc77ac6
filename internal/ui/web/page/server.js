// Asks the server for what has changed.
import { $, setText } from "page/dom.js";
import { apply, run } from "page/run.js";

/** @param {string} path @param {Record<string, string>} query */
export async function ask(path, query) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const response = await fetch(`${path}?${new URLSearchParams({ ...query, token })}`).catch(() => {
    throw new Error("No answer from `ralph-fanout ui`. This is the run as last seen.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Keeps the run up to date, for as long as the page is open. */
export async function follow() {
  for (;;) {
    let trouble = "";
    try {
      apply(await ask("update", { since: String(run.rev) }));
    } catch (error) {
      trouble = /** @type {Error} */ (error).message;
    }
    setText($("link"), trouble || "Updating live");
    $("link").classList.toggle("trouble", trouble !== "");
    await new Promise((resolve) => setTimeout(resolve, run.head.state === "running" && !trouble ? 500 : 1000));
    // A hidden page gets no frames, and so asks nothing.
    await new Promise(requestAnimationFrame);
  }
}
