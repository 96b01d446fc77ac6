// Which part of the graph is in sight, and how large. It follows or fits until the reader moves it.
import { drag } from "page/canvas.js";
import { $ } from "page/dom.js";
import { clamp } from "page/format.js";
import { fitting, small } from "page/layout.js";
import { changed } from "page/run.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Area A part of the picture, at scale 1. */

const box = $("graph"), sheet = $("graph-sheet"), padding = 14, tallest = 520;
/** The scales at which an id can just be read, and read with ease. */
const least = 0.4, easy = 0.5;

/** @type {"follow" | "fit" | "free"} */
let mode = "follow";
let picture = { width: 1, height: 1 }, scale = 1;
/** Where we last scrolled to, which tells the reader's scrolling from ours. */
let scrolled = { x: 0, y: 0 };

/** The most that the box can show, whether or not it has scroll bars. */
export const room = () => ({ width: box.offsetWidth - 2 * padding, height: tallest - 2 * padding });

/** @returns {Area} */
export const sight = () => ({ x: box.scrollLeft / scale, y: box.scrollTop / scale, width: (box.clientWidth - 2 * padding) / scale, height: (box.clientHeight - 2 * padding) / scale });

/** @param {number} x @param {number} y are the top left corner of the sight. */
export function look(x, y, next = scale) {
  scale = next;
  sheet.style.transform = `scale(${scale})`;
  sheet.classList.toggle("small", scale < small);
  Object.assign($("graph-extent").style, { width: `${Math.floor(picture.width * scale)}px`, height: `${Math.floor(picture.height * scale)}px` });
  box.style.overflow = scale > fitting(picture, room()) ? "" : "hidden";
  box.scrollTo(x * scale, y * scale);
  scrolled = { x: box.scrollLeft, y: box.scrollTop };
}

/** @param {typeof picture} size */
export function resize(size) {
  picture = size;
  box.style.height = `${Math.min(tallest, Math.ceil(Math.max(size.height * Math.max(small, fitting(size, room())), 80)) + 2 * padding)}px`;
}

/** @param {typeof mode} next */
function setMode(next) {
  mode = next;
  for (const name of ["follow", "fit"]) $(`graph-${name}`).setAttribute("aria-pressed", String(name === mode));
  changed();
}

/** Centres an area, or the start of one too large. @param {Area} area @param {number} next is the scale.
 * @param {boolean} gently leaves one that is in sight where it is. */
function bring(area, next, gently) {
  const was = sight(), width = (was.width * scale) / next, height = (was.height * scale) / next;
  /** @param {number} from @param {number} length @param {number} start @param {number} size */
  const along = (from, length, start, size) => (gently && start >= from && start + size <= from + length + 1 ? from : start - Math.max(0, length - size) / 2);
  look(along(was.x, width, area.x, area.width), along(was.y, height, area.y, area.height), next);
}

/** Shows an area that the reader asked for, large enough to read, and stays there. @param {Area} area */
export function reveal(area) {
  const was = [scale, scrolled.x, scrolled.y].join();
  bring(area, scale < least ? small : scale, true);
  if (was !== [scale, scrolled.x, scrolled.y].join()) setMode("free");
}

/** Does what the mode says. @param {Area | undefined} active is around the stories to follow. @param {boolean} live says that more may start. */
export function keepUp(active, live) {
  const fit = fitting(picture, room());
  if (mode === "fit" || (mode === "follow" && (fit >= easy || (!active && !live)))) look(0, 0, fit);
  else if (mode === "follow" && active) bring(active, clamp(fitting(active, room()), least, 0.85), box.matches(":hover"));
}

/** @param {number} factor @param {number} x @param {number} y are a point of the box that stays where it is. */
export function zoom(factor, x = box.clientWidth / 2, y = box.clientHeight / 2) {
  const next = clamp(scale * factor, Math.min(fitting(picture, room()), least), 1.5), was = sight(), shift = 1 / scale - 1 / next;
  look(was.x + (x - padding) * shift, was.y + (y - padding) * shift, next);
  setMode("free");
}

$("graph-follow").addEventListener("click", () => setMode(mode === "follow" ? "free" : "follow"));
$("graph-fit").addEventListener("click", () => setMode("fit"));
$("graph-in").addEventListener("click", () => zoom(1.4));
$("graph-out").addEventListener("click", () => zoom(1 / 1.4));
box.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const { x, y } = box.getBoundingClientRect();
  zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 200), event.clientX - x, event.clientY - y);
}, { passive: false });
box.addEventListener("scroll", () => {
  // A wider window also scrolls, back to the end.
  const x = Math.min(scrolled.x, box.scrollWidth - box.clientWidth), y = Math.min(scrolled.y, box.scrollHeight - box.clientHeight);
  if (mode !== "free" && Math.abs(box.scrollLeft - x) + Math.abs(box.scrollTop - y) > 2) setMode("free");
  scrolled = { x: box.scrollLeft, y: box.scrollTop };
});
drag($("graph-extent"), (x, y) => box.scrollBy(-x, -y));
