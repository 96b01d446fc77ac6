package bisect

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

// Gates returns what the whole stack must pass, in order.
func (s Search) Gates() []Gate { return gatesOf(s.Units) }

// gatesOf returns each distinct gate of the units, the late ones last.
func gatesOf(units []Unit) []Gate {
	var lists [][]Gate
	for _, u := range units {
		lists = append(lists, u.Gates)
	}
	return join(lists...)
}

// gatesUpTo returns the gates of the last unit that has g, as far as g.
func gatesUpTo(g Gate, units []Unit) []Gate {
	for _, u := range slices.Backward(units) {
		if slices.Contains(u.Gates, g) {
			own := join(u.Gates)
			return own[:slices.Index(own, g)+1]
		}
	}
	return nil
}

func without(gates []Gate, drop ...Gate) []Gate {
	return slices.DeleteFunc(gates, func(g Gate) bool { return slices.Contains(drop, g) })
}

// join makes one list of several, with each distinct gate once and the late ones
// last. A gate may use what an earlier one built, so each list keeps its order.
func join(lists ...[]Gate) []Gate {
	var all []Gate
	before := map[gate.ID][]Gate{}
	for _, list := range lists {
		for i, g := range list {
			if _, seen := before[g.ID]; !seen {
				all, before[g.ID] = append(all, g), nil
			}
			if i > 0 {
				before[g.ID] = append(before[g.ID], list[i-1])
			}
		}
	}
	var early, late []Gate
	placed := map[gate.ID]bool{}
	var place func(Gate)
	place = func(g Gate) {
		if placed[g.ID] {
			return
		}
		placed[g.ID] = true
		for _, earlier := range before[g.ID] {
			place(earlier)
		}
		if g.Late {
			late = append(late, g)
		} else {
			early = append(early, g)
		}
	}
	for _, g := range all {
		place(g)
	}
	return slices.Concat(early, late)
}
