// A cell for every unit, in plan order. Those outside the filter fade and keep their place.
import { hover, surface } from "page/canvas.js";
import { $ } from "page/dom.js";
import { clamp, signs } from "page/format.js";
import { matcher, note, openUnit, run } from "page/run.js";

let pitch = 1, columns = 1;

/** @param {number} x @param {number} y @returns {Unit | undefined} */
const unitAt = (x, y) => (x < columns * pitch ? run.units[Math.floor(y / pitch) * columns + Math.floor(x / pitch)] : undefined);

hover("grid", (x, y) => {
  const unit = unitAt(x, y);
  return unit && [unit.id, unit.title ?? "", unit.state, note(unit)];
});
$("grid").addEventListener("click", (event) => {
  const unit = unitAt(event.offsetX, event.offsetY);
  if (unit) openUnit(unit);
});

export function drawGrid() {
  const width = $("grid").clientWidth, total = run.units.length;
  pitch = clamp(Math.floor(Math.sqrt((width * (total > 1000 ? 240 : 100)) / total)), 3, 22);
  columns = Math.max(1, Math.floor(width / pitch));
  const { pen, color, label, box } = surface("grid", Math.ceil(total / columns) * pitch);
  const size = pitch - (pitch > 9 ? 2 : 1), matches = matcher();
  for (const unit of run.units) {
    const x = (unit.index % columns) * pitch, y = Math.floor(unit.index / columns) * pitch;
    pen.globalAlpha = matches(unit) ? 1 : 0.15;
    const fill = unit.state === "landed" ? "landed-cell" : unit.state;
    if (size < 10) {
      box(fill, x, y, size, size);
      continue;
    }
    pen.fillStyle = color(fill);
    pen.beginPath();
    pen.roundRect(x, y, size, size, 3);
    pen.fill();
    if (unit.state !== "pending") label(signs[unit.state], x + size / 2, y + size / 2 + 0.5, "center", unit.state === "landed" ? "landed" : "card");
  }
}
