// Places a graph of units in columns, each to the right of all that it needs.
import { clamp } from "page/format.js";

const down = 12;

/** A place in a column: a unit, or room for an edge that passes through.
 * @typedef {{x: number, y: number, height: number, chain: boolean, from: Place[]}} Place */

/** Each unit's column: the length of the longest chain that ends before it. @param {Unit[]} units */
function depths(units) {
  const depth = units.map(() => 0), waiting = units.map((u) => u.needs?.length ?? 0);
  const dependents = units.map(() => /** @type {Unit[]} */ ([]));
  for (const unit of units) for (const need of unit.needs ?? []) dependents[need].push(unit);
  const ready = units.filter((u) => !waiting[u.index]);
  for (const unit of ready) {
    for (const next of dependents[unit.index]) {
      depth[next.index] = Math.max(depth[next.index], depth[unit.index] + 1);
      if (--waiting[next.index] === 0) ready.push(next);
    }
  }
  return depth;
}

/** The longest chain runs straight along the top. @param {Unit[]} units @param {number} room is the width to fit if it can. */
export function layout(units, room) {
  const depth = depths(units), deepest = depth.reduce((a, b) => Math.max(a, b));
  const chain = [depth.indexOf(deepest)];
  for (let d = deepest - 1; d >= 0; d--) chain.unshift(units[chain[0]].needs?.find((need) => depth[need] === d) ?? 0);

  const pitch = Math.floor(clamp(room / (chain.length - 0.25), 200, 380)), across = Math.floor(pitch / 4), node = { width: pitch - across, height: 44 };
  const columns = chain.map(() => /** @type {Place[]} */ ([]));
  /** @param {number} column @param {number} height @param {Place[]} from */
  function add(column, height, from, chain = false) {
    const place = { x: column * pitch, y: 0, height, chain, from };
    columns[column].push(place);
    return place;
  }
  const places = units.map((u) => add(depth[u.index], node.height, [], deepest > 0 && chain[depth[u.index]] === u.index));
  // A unit's long edges share one route, which keeps a dense graph small.
  const routes = places.map((place) => [place]);
  const edges = units.flatMap((unit) =>
    (unit.needs ?? []).map((need) => {
      const route = routes[need], span = depth[unit.index] - depth[need], to = places[unit.index];
      while (route.length < span) route.push(add(depth[need] + route.length, 0, route.slice(-1)));
      to.from.push(route[span - 1]);
      return { through: [...route.slice(0, span), to], chain: span === 1 && to.chain && places[need].chain };
    }),
  );

  let height = 0;
  /** @param {Place} p */
  const wanted = (p) => (p.chain || !p.from.length ? 0 : p.from.reduce((y, from) => y + from.y, 0) / p.from.length);
  for (const column of columns) {
    let floor = 0;
    for (const place of column.sort((a, b) => Number(b.chain) - Number(a.chain) || wanted(a) - wanted(b))) {
      place.y = Math.max(floor + place.height / 2, wanted(place));
      floor = place.y + place.height / 2 + down;
    }
    height = Math.max(height, floor - down);
  }
  return { places, edges, chain, node, height, width: columns.length * pitch - across };
}
