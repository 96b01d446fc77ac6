// Numbers and states as people read them.

/** Each state's sign, so that none is told by colour alone. In the order of summaries.
 * @type {Record<State, string>} */
export const signs = { landed: "✓", skipped: "»", unchanged: "=", abandoned: "–", failed: "×", blocked: "!", asking: "?", queued: "↑", running: "•", pending: "·" };
export const states = /** @type {State[]} */ (Object.keys(signs));

/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} usd */
export const dollars = (usd) => `$${usd > 0 && usd < 0.01 ? usd.toFixed(4) : usd.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)}s`;
  const s = Math.round(ms / 1000);
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${s % 60}s`;
  return `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
}

/** @param {number} time */
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

/** @template T @param {T[] | undefined} items @param {(item: T) => number | undefined} value */
export const sum = (items, value) => (items ?? []).reduce((total, item) => total + (value(item) ?? 0), 0);

/** @param {number} n @param {number} low @param {number} high */
export const clamp = (n, low, high) => Math.max(low, Math.min(n, high));
