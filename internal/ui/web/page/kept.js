// What this browser remembers: the theme, and which units have been read.

/** Serves alone where the browser denies storage. @type {Map<string, string>} */
const known = new Map();
const prefix = "ralph-fanout ";

/** @param {string} name */
export function recall(name) {
  try {
    if (!known.has(name)) known.set(name, localStorage.getItem(prefix + name) ?? "");
  } catch {
    known.set(name, "");
  }
  return known.get(name) ?? "";
}

/** @param {string} name @param {string} value */
export function keep(name, value) {
  known.set(name, value);
  try {
    if (value) localStorage.setItem(prefix + name, value);
    else localStorage.removeItem(prefix + name);
  } catch {
    // It then lasts as long as the page.
  }
}

addEventListener("storage", () => known.clear());

/** Whether a unit has work to read. @param {Unit} unit */
export const readable = (unit) => unit.state !== "running" && (unit.history !== undefined || unit.state === "landed");

/** A mark is for the latest attempt, so new work is unread, and so is another run's. @param {Unit} unit */
const markOf = (unit) => `read ${unit.history?.at(-1)?.start ?? 0} ${unit.id}`;

/** @param {Unit} unit */
export const isRead = (unit) => readable(unit) && recall(markOf(unit)) !== "";

/** @param {Unit} unit */
export const isUnread = (unit) => readable(unit) && !isRead(unit);

/** @param {Unit} unit @param {boolean} read */
export const setRead = (unit, read) => keep(markOf(unit), read ? "1" : "");
