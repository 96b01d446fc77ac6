package imports

import (
	"cmp"
	"slices"
)

// components returns the strongly connected components, each after those that it has an edge to.
// Within one, the nodes are in the order in which a depth-first search finishes them.
func components(edges [][]int) (found [][]int) {
	entered, low, placed := make([]int, len(edges)), make([]int, len(edges)), make([]bool, len(edges))
	var finished []int
	clock := 0
	var visit func(node int)
	visit = func(node int) {
		clock++
		entered[node], low[node] = clock, clock
		first := len(finished)
		for _, to := range edges[node] {
			if entered[to] == 0 {
				visit(to)
			}
			if !placed[to] {
				low[node] = min(low[node], low[to])
			}
		}
		if finished = append(finished, node); low[node] == entered[node] {
			for _, member := range finished[first:] {
				placed[member] = true
			}
			found, finished = append(found, slices.Clone(finished[first:])), finished[:first]
		}
	}
	for node := range edges {
		if entered[node] == 0 {
			visit(node)
		}
	}
	return found
}

// An arc is an edge as one of its ends sees it. Its weight is positive at the end that imports, and negative at the other.
type arc struct{ other, weight int }

// breakCycles removes few edges from follows so that it has no cycle, and counts them. The fewest is NP-hard
// to find, so it lines up each component, and removes the edges that point forwards. The nodes after units are links.
func breakCycles(follows [][]int, units int) (broken int) {
	// An edge at a link weighs as much as the pairs that it stands for.
	importers := make([]int, len(follows))
	for _, to := range slices.Concat(follows...) {
		importers[to]++
	}
	weight := func(from, to int) int {
		w := 1
		if from >= units {
			w *= importers[from]
		}
		if to >= units {
			w *= len(follows[to])
		}
		return w
	}
	for _, nodes := range components(follows) {
		if len(nodes) == 1 {
			continue
		}
		local, arcs := make(map[int]int, len(nodes)), make([][]arc, len(nodes))
		for i, node := range nodes {
			local[node] = i
		}
		for i, from := range nodes {
			for _, to := range follows[from] {
				if j, inside := local[to]; inside {
					arcs[i], arcs[j] = append(arcs[i], arc{j, weight(from, to)}), append(arcs[j], arc{i, -weight(from, to)})
				}
			}
		}
		place := lineUp(arcs)
		for i, from := range nodes {
			broken += len(follows[from])
			follows[from] = slices.DeleteFunc(follows[from], func(to int) bool {
				j, inside := local[to]
				return inside && place[j] > place[i]
			})
			broken -= len(follows[from])
		}
	}
	return broken
}

// lineUp gives each node a place, most of them after what they import. It improves two first guesses: the
// order of the search, which is right for a ring, and the most imported first, which is good for a tangle.
func lineUp(arcs [][]arc) (best []float64) {
	searched, balance := make([]float64, len(arcs)), make([]float64, len(arcs))
	for node, own := range arcs {
		searched[node] = float64(node)
		for _, a := range own {
			balance[node] += float64(a.weight)
		}
	}
	least := 0
	for _, place := range [][]float64{searched, balance} {
		const passes = 12
		for range passes {
			renumber(place)
			for node := range arcs {
				sift(node, arcs[node], place)
			}
		}
		renumber(place)
		cost := 0
		for node, own := range arcs {
			for _, a := range own {
				if a.weight > 0 && place[a.other] > place[node] {
					cost += a.weight
				}
			}
		}
		if best == nil || cost < least {
			best, least = place, cost
		}
	}
	return best
}

// renumber makes the places 0, 1, 2 and so on, in the same order.
func renumber(place []float64) {
	nodes := upTo(len(place))
	slices.SortFunc(nodes, func(a, b int) int { return cmp.Or(cmp.Compare(place[a], place[b]), a-b) })
	for i, node := range nodes {
		place[node] = float64(i)
	}
}

// sift moves a node into that gap between its neighbours where the least weight points forwards.
func sift(node int, arcs []arc, place []float64) {
	slices.SortFunc(arcs, func(a, b arc) int { return cmp.Compare(place[a.other], place[b.other]) })
	place[node] = place[arcs[0].other] - 1
	gain, most := 0, 0
	for i, a := range arcs {
		here, next := place[a.other], place[a.other]+2
		if i+1 < len(arcs) {
			next = place[arcs[i+1].other]
		}
		if gain += a.weight; gain > most && next > here {
			most, place[node] = gain, (here+next)/2
		}
	}
}
