// Keeps what the reader has chosen in the address, so that a reload, a link and Back all show it.
import { states } from "page/format.js";
import { changed, filter, opened } from "page/run.js";

/** What a history entry holds: the address before it, and the units of the verification that it names.
 * @typedef {{from?: string, units?: Set<string>}} Entry */

function encode() {
  const fields = {
    q: filter.search, state: [...filter.states].join(" "), cause: filter.cause, verification: filter.verification?.label, unread: Number(filter.unread), sort: filter.order,
    unit: opened.id, attempt: opened.attempt + 1, tab: opened.tab,
  };
  return new URLSearchParams(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : []))).toString();
}

/** The address as it was last read or written. */
let current = "";
/** A step back that the page itself has asked for is on the way. */
let leaving = false;

function read() {
  const fields = new URLSearchParams(location.hash.slice(1)), get = (/** @type {string} */ name) => fields.get(name) ?? "";
  const { units } = /** @type {Entry} */ (history.state ?? {});
  Object.assign(filter, {
    search: get("q"), states: new Set(get("state").split(" ").filter((name) => states.some((state) => state === name))), cause: get("cause"),
    verification: units ? { label: get("verification"), units } : null, unread: fields.has("unread"), order: get("sort"),
  });
  Object.assign(opened, { id: get("unit"), attempt: Math.max(0, parseInt(get("attempt")) || 0) - 1, tab: get("tab") });
  current = encode();
}

/** Whether a change is too small for a step of its own: more typing, or another view in the open panel. @param {string} from @param {string} to */
function refines(from, to) {
  const [a, b] = [from, to].map((address) => new URLSearchParams(address));
  const minor = ["tab", "attempt", a.has("q") && "q", a.has("unit") && (opened.stepped || !b.has("unit")) && "unit"];
  return [...a.keys(), ...b.keys()].every((name) => minor.includes(name) || a.get(name) === b.get(name));
}

/** Undoing the last step, as by closing the panel, goes back. So no two neighbours in the history look the same. */
export function showAddress() {
  const next = encode(), { from } = /** @type {Entry} */ (history.state ?? {});
  if (leaving || next === current) return;
  if (next === from) {
    leaving = true;
    return history.back();
  }
  const url = location.href.split("#")[0] + (next && `#${next}`), units = filter.verification?.units;
  try {
    if (refines(current, next)) history.replaceState({ from, units }, "", url);
    else history.pushState({ from: current, units }, "", url);
    current = next;
  } catch {
    setTimeout(changed, 1000); // browsers refuse as many changes as a key held down makes
  }
}

history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  // The reader may have gone on since the page asked to go back.
  if (leaving) current = location.hash.slice(1);
  else read();
  leaving = false;
  changed();
});
read();
