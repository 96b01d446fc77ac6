package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// Ranks returns each unit's place in the order of starting: the longest
// remaining chain first, then priority, then plan order. The units have no cycle.
func Ranks(units []planner.Unit) []int {
	chains := chainLengths(dependentsOf(units, needsOf), len(units))
	order := make([]int, len(units))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(chains[b]-chains[a], cmp.Compare(units[a].Priority, units[b].Priority), a-b)
	})
	ranks := make([]int, len(units))
	for rank, i := range order {
		ranks[i] = rank
	}
	return ranks
}

// chainLengths returns, for each node, how many units are in the longest chain that starts with it. The nodes after units are links.
func chainLengths(dependents [][]int, units int) []int {
	chains, known := make([]int, len(dependents)), make([]bool, len(dependents))
	var chain func(i int) int
	chain = func(i int) int {
		if !known[i] {
			for _, d := range dependents[i] {
				chains[i] = max(chains[i], chain(d))
			}
			if known[i] = true; i < units {
				chains[i]++
			}
		}
		return chains[i]
	}
	for i := range dependents {
		chain(i)
	}
	return chains
}

func needsOf(u planner.Unit) []string { return slices.Concat(u.DependsOn, u.After) }

// dependentsOf returns, for each unit, the indexes of those that wait for it.
func dependentsOf(units []planner.Unit, waitsFor func(planner.Unit) []string) [][]int {
	index := make(map[string]int, len(units))
	for i, u := range units {
		index[u.ID] = i
	}
	dependents := make([][]int, len(units))
	for i, u := range units {
		for _, id := range waitsFor(u) {
			if need, ok := index[id]; ok {
				dependents[need] = append(dependents[need], i)
			}
		}
	}
	return dependents
}

// outlier is how many times the median a unit must weigh to be moved ahead.
const outlier = 8

// LongestFirst gives priority, after the canaries, to the few units of a migration
// that will take far longer than the rest, so that the run does not end with one
// worker on one of them. Time taken in earlier attempts is the best hint, and size the next.
// A plan that is in the order of its imports stays so.
func LongestFirst(units []planner.Unit, r *state.Run, canaries int) {
	if slices.ContainsFunc(units, func(u planner.Unit) bool { return len(u.Follows) > 0 }) {
		return
	}
	const longFile, longAttempt = 16 << 10, time.Minute
	sizes, times := make([]int64, len(units)), make([]time.Duration, len(units))
	for i, u := range units {
		sizes[i] = u.Size
		if known := r.Unit(u.ID); known != nil && known.Last() != nil && known.Last().Timed() {
			times[i] = known.Last().Ended.Sub(known.Last().Started)
		}
	}
	large, slow := max(longFile, outlier*median(sizes)), max(longAttempt, outlier/2*median(times))
	for i := range units {
		switch u := &units[i]; {
		case u.Task != "":
		case canaries > 0:
			u.Priority = -2
			canaries--
		case times[i] > slow || times[i] == 0 && u.Size > large:
			u.Priority = -1
		}
	}
}

// median leaves out zeros, which are unknown.
func median[T ~int64](values []T) T {
	known := slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(v T) bool { return v == 0 })
	if len(known) == 0 {
		return 0
	}
	return known[len(known)/2]
}
