// What the grid, the graph and the charts share.
import { $, h, tip } from "page/dom.js";

const probe = document.body.appendChild(h("i", { hidden: true }));

/** Sizes and clears a canvas. `color` gives a variable of the style sheet in the present theme.
 * @param {string} id @param {number} height */
export function surface(id, height) {
  const canvas = /** @type {HTMLCanvasElement} */ ($(id));
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  /** @type {Record<string, string>} */
  const known = {};
  /** @param {string} name */
  function color(name) {
    if (!known[name]) {
      probe.style.color = `var(--${name})`;
      known[name] = getComputedStyle(probe).color;
    }
    return known[name];
  }
  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
  function label(text, x, y, align = "left", name = "muted") {
    pen.textAlign = align;
    pen.fillStyle = color(name);
    pen.fillText(text, x, y);
  }
  /** @param {string} name @param {number} x @param {number} y @param {number} w @param {number} h */
  function box(name, x, y, w, h) {
    pen.fillStyle = color(name);
    pen.fillRect(x, y, w, h);
  }
  return { pen, width, color, label, box };
}

/** Describes what is under the pointer.
 * @param {string} id @param {(x: number, y: number) => string[] | undefined} describe */
export function hover(id, describe) {
  $(id).addEventListener("pointermove", (e) => tip(describe(e.offsetX, e.offsetY), e.clientX, e.clientY));
  $(id).addEventListener("pointerleave", () => tip());
}

/** Reports each move of a drag, also outside the element. The click that ends it is dropped.
 * @param {HTMLElement} element @param {(x: number, y: number) => void} move */
export function drag(element, move) {
  /** @type {PointerEvent | undefined} */
  let last, dragging = false;
  element.addEventListener("pointerdown", (event) => ([last, dragging] = [event.button === 0 ? event : undefined, false]));
  addEventListener("pointermove", (event) => {
    if (!event.buttons) last = undefined;
    if (!last) return;
    const x = event.clientX - last.clientX, y = event.clientY - last.clientY;
    if (!(dragging ||= Math.hypot(x, y) >= 4)) return;
    last = event;
    move(x, y);
  });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (last = undefined));
  element.addEventListener("click", (event) => dragging && event.detail > 0 && event.stopImmediatePropagation(), { capture: true });
}
