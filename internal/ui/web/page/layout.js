// Places a graph of units in columns, each after all that it needs. Tall columns are split and long rows wrap, to suit the box.
import { clamp, sum } from "page/format.js";

const nodeHeight = 44, down = 12, leastPitch = 190, gutter = 24;
/** Below this scale a story shows only its id. */
export const small = 0.7;

/** A place in a column: a unit, or room for an edge that passes through. `y` is its middle, and `floor` the bottom of its row of columns.
 * @typedef {{x: number, y: number, height: number, floor: number, chain: boolean, from: Place[]}} Place */
/** @typedef {{width: number, height: number}} Size */

/** The scale at which all of a picture is in the box. @param {Size} picture @param {Size} box */
export const fitting = (picture, box) => Math.min(1, box.width / picture.width, box.height / picture.height);

/** Each unit's column: the first with room after all that it needs. There is always room for the chain.
 * @param {Unit[]} units @param {Set<number>} chain @param {number} most */
function columnsOf(units, chain, most) {
  const column = units.map(() => 0), filled = units.map(() => 0), waiting = units.map((u) => u.needs?.length ?? 0);
  const dependents = units.map(() => /** @type {Unit[]} */ ([]));
  for (const unit of units) for (const need of unit.needs ?? []) dependents[need].push(unit);
  const ready = units.filter((u) => !waiting[u.index]).sort((a, b) => Number(!dependents[a.index].length) - Number(!dependents[b.index].length));
  for (const { index } of ready) {
    while (filled[column[index]] >= most && !chain.has(index)) column[index]++;
    filled[column[index]]++;
    for (const next of dependents[index]) {
      column[next.index] = Math.max(column[next.index], column[index] + 1);
      if (--waiting[next.index] === 0) ready.push(next);
    }
  }
  return column;
}

/** Sets each place level with what leads to it, below the chain, and returns the columns' heights. @param {Place[][]} columns */
function stack(columns) {
  /** @param {Place} p */
  const wanted = (p) => (p.chain || !p.from.length ? 0 : sum(p.from, (from) => from.y) / p.from.length);
  const tallest = Math.max(...columns.map((column) => sum(column, (p) => p.height + down)));
  return columns.map((column) => {
    let floor = 0, rest = sum(column, (p) => p.height + down);
    for (const place of column.sort((a, b) => Number(b.chain) - Number(a.chain) || wanted(a) - wanted(b))) {
      place.y = clamp(wanted(place), floor + place.height / 2, tallest - rest + place.height / 2);
      floor = place.y + place.height / 2 + down;
      rest -= place.height + down;
    }
    return floor - down;
  });
}

/** The heights of the rows, if each has so many columns. @param {number[]} heights @param {number} across */
const rowsOf = (heights, across) => Array.from({ length: Math.ceil(heights.length / across) }, (_, i) => Math.max(...heights.slice(i * across, (i + 1) * across)));

/** How many columns go in a row. Wrapped edges are harder to follow, so it wraps only for a much larger picture.
 * @param {number[]} heights @param {Size} box */
function wrapAt(heights, box) {
  /** @param {number} across */
  const scale = (across) => fitting({ width: across * leastPitch, height: sum(rowsOf(heights, across), (height) => height + gutter) }, box);
  let best = heights.length, largest = 1.8 * scale(best);
  for (let across = Math.min(best - 1, 100); across > 1; across--) if (scale(across) > largest) [best, largest] = [across, scale(across)];
  return best;
}

/** The chain runs straight along the top. @param {Unit[]} units @param {number[]} chain @param {Size} box */
export function layout(units, chain, box) {
  const bold = new Set(chain), pitchDown = nodeHeight + down;
  const most = Math.max(Math.floor(box.height / small / pitchDown), Math.ceil(Math.sqrt((units.length * leastPitch * box.height) / (pitchDown * box.width))));
  const columnOf = columnsOf(units, bold, most);
  /** @type {Place[][]} */
  const columns = [];
  /** @param {number} column @param {number} height @param {Place[]} from */
  function add(column, height, from, chain = false) {
    const place = { x: 0, y: 0, height, floor: 0, chain, from };
    (columns[column] ??= []).push(place);
    return place;
  }
  const places = units.map((u) => add(columnOf[u.index], nodeHeight, [], bold.has(u.index)));
  // A unit's long edges share one route, which keeps a dense graph small.
  const routes = places.map((place) => [place]), before = new Map(chain.map((index, i) => [index, chain[i - 1]]));
  const edges = units.flatMap(({ index, needs = [] }) =>
    needs.map((need) => {
      const route = routes[need], span = columnOf[index] - columnOf[need];
      while (route.length < span) route.push(add(columnOf[need] + route.length, 0, route.slice(-1)));
      places[index].from.push(route[span - 1]);
      return { need, index, through: [...route.slice(0, span), places[index]], chain: before.get(index) === need };
    }),
  );

  const heights = stack(columns), across = wrapAt(heights, box), rows = rowsOf(heights, across);
  const margin = rows.length > 1 ? 14 : 0, room = box.width - 2 * margin;
  const pitch = Math.floor(clamp(room / (across - 0.2), leastPitch, 380)), node = { width: Math.floor(pitch * 0.8), height: nodeHeight };
  let top = 0;
  rows.forEach((height, row) => {
    columns.slice(row * across, (row + 1) * across).forEach((column, i) => {
      for (const place of column) Object.assign(place, { x: margin + i * pitch, y: top + place.y, floor: top + height });
    });
    top += height + gutter;
  });
  return { places, edges, node, height: top - gutter, width: (across - 1) * pitch + node.width + 2 * margin };
}

/** An edge as an SVG path. At the end of a row it returns below that row. @param {Place[]} through @param {number} width of a unit */
export function path(through, width) {
  return through.slice(1).map((to, i) => {
    const from = through[i], x = from.x + width, middle = (x + to.x) / 2, start = `${i ? "L" : "M"}${x} ${from.y}`;
    if (to.floor > from.floor) return `${start}h12V${from.floor + gutter / 2}H${to.x - 12}V${to.y}h12`;
    return `${start}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  }).join("");
}
