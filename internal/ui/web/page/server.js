// Asks the server for what has changed, and knows when it does not answer.
import { showHeader } from "page/header.js";
import { apply, changed, run } from "page/run.js";

const noAnswer = "No answer from `ralph-fanout ui`.";

/** @param {string} path @param {Record<string, string>} query */
export async function ask(path, query) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const lost = () => Promise.reject(new Error(noAnswer));
  const response = await fetch(`${path}?${new URLSearchParams({ ...query, token })}`, { signal: AbortSignal.timeout(60_000) }).catch(lost);
  // The token was good when this page was served.
  if (response.status === 403) throw new Error("`ralph-fanout ui` has been restarted. Open the new URL that it printed.");
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json().catch(lost);
}

/** @param {string} trouble */
function setTrouble(trouble) {
  if (trouble !== run.trouble) changed();
  run.trouble = trouble;
  showHeader(); // a hidden page gets no frames, and its title is still in sight
}

/** Keeps the run up to date, for as long as the page is open. */
export async function follow() {
  let wake = () => {};
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    // The request goes on, since a large answer may only be slow.
    const late = setTimeout(setTrouble, 4000, noAnswer);
    try {
      apply(await ask("update", { since: String(run.rev) }));
      setTrouble("");
    } catch (error) {
      setTrouble(/** @type {Error} */ (error).message);
    }
    clearTimeout(late);
    await new Promise((resolve) => {
      wake = () => resolve(null);
      setTimeout(resolve, document.hidden ? 10_000 : run.head.state === "running" && !run.trouble ? 500 : 1000);
    });
  }
}
