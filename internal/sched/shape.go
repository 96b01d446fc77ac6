package sched

import (
	"cmp"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/planner"
)

// A Shape is how much of a graph can be done in parallel.
type Shape struct {
	Units int
	// Chain is the longest run of units that must follow each other.
	Chain []string
	// SpeedUp is over doing one unit at a time, if all take equally long.
	SpeedUp float64
}

// Forecast schedules units of equal length on so many workers. Edges to units
// that are not among them count as met.
func Forecast(units []planner.Unit, jobs int, links ...planner.Link) Shape {
	shape := Shape{Units: len(units), SpeedUp: 1}
	if len(units) == 0 {
		return shape
	}
	// The links are the nodes after the units. They take no time, and no worker.
	nodes, ranks := slices.Clone(units), Ranks(units)
	for _, link := range links {
		nodes, ranks = append(nodes, planner.Unit{ID: link.ID, Follows: link.Follows}), append(ranks, len(nodes))
	}
	dependents := dependentsOf(nodes, func(u planner.Unit) []string { return slices.Concat(needsOf(u), u.Follows) })
	byRank, waiting := make([]int, len(nodes)), make([]int, len(nodes))
	for i := range nodes {
		byRank[ranks[i]] = i
		for _, d := range dependents[i] {
			waiting[d]++
		}
	}
	chains := chainLengths(dependents, len(units))
	for next := byRank; len(next) > 0; {
		i := slices.MinFunc(next, func(a, b int) int { return cmp.Or(chains[b]-chains[a], ranks[a]-ranks[b]) })
		if next = dependents[i]; i < len(units) {
			shape.Chain = append(shape.Chain, units[i].ID)
		}
	}

	var ready []int // ranks, in order
	var end func(i int)
	release := func(i int) {
		if i >= len(units) {
			end(i)
		} else {
			at, _ := slices.BinarySearch(ready, ranks[i])
			ready = slices.Insert(ready, at, ranks[i])
		}
	}
	end = func(i int) {
		for _, d := range dependents[i] {
			if waiting[d]--; waiting[d] == 0 {
				release(d)
			}
		}
	}
	for _, i := range slices.DeleteFunc(slices.Clone(byRank), func(i int) bool { return waiting[i] > 0 }) {
		release(i)
	}
	rounds := 0
	for ; len(ready) > 0; rounds++ {
		round := slices.Clone(ready[:min(jobs, len(ready))])
		ready = ready[len(round):]
		for _, rank := range round {
			end(byRank[rank])
		}
	}
	shape.SpeedUp = float64(len(units)) / float64(rounds)
	return shape
}
