package imports

import (
	"cmp"
	"math/bits"
	"slices"
)

// An Order says which units wait for which, and has no cycle. Its nodes are the units, by their index, and then the links.
type Order struct {
	// Follows holds the nodes that each node waits for.
	Follows [][]int
	// Links name the packages and unplanned files through which many units wait for many, without an edge for each pair.
	Links []string
	// Sequence is the units, the most depended on first. Each comes after all that it waits for.
	Sequence []int
	// Broken counts the edges that were left out to break cycles.
	Broken int
}

// maxInlined is the most nodes that an unplanned file stands for without being a link.
const maxInlined = 4

// Order orders units, each of which is a list of files. Types pass through files that are in no unit, and so does the order.
func (g *Graph) Order(units [][]string) Order {
	o := g.between(units)
	o.Broken = breakCycles(o.Follows, len(units))
	all, direct := dependents(o.Follows, len(units)), make([]int, len(o.Follows))
	for _, follows := range o.Follows {
		for _, node := range follows {
			direct[node]++
		}
	}
	o.Sequence = upTo(len(units))
	slices.SortFunc(o.Sequence, func(a, b int) int { return cmp.Or(all[b]-all[a], direct[b]-direct[a], a-b) })
	return o
}

// between returns the edges between units, cycles and all.
func (g *Graph) between(units [][]string) Order {
	// Here the nodes after the units are all the other files that they reach.
	index, files := map[string]int{}, slices.Clone(units)
	for i, unit := range units {
		for _, file := range unit {
			index[file] = i
		}
	}
	var edges [][]int
	for node := 0; node < len(files); node++ {
		var to []int
		for _, file := range files[node] {
			for _, imported := range g.imports[file] {
				if _, known := index[imported]; !known {
					index[imported], files = len(files), append(files, []string{imported})
				}
				to = append(to, index[imported])
			}
		}
		edges = append(edges, to)
	}

	o := Order{Follows: make([][]int, len(units))}
	standsFor := make([][]int, len(files))
	for i := range units {
		standsFor[i] = []int{i}
	}
	targets := func(nodes ...int) (found []int) {
		for _, node := range nodes {
			for _, to := range edges[node] {
				found = append(found, standsFor[to]...)
			}
		}
		slices.Sort(found)
		return slices.Compact(found)
	}
	// Unplanned files that import each other all lead to the same units.
	for _, cycle := range components(slices.Concat(make([][]int, len(units)), edges[len(units):])) {
		if cycle[0] < len(units) {
			continue
		}
		found := targets(cycle...)
		if len(found) > maxInlined {
			o.Links, o.Follows = append(o.Links, files[slices.Min(cycle)][0]), append(o.Follows, found)
			found = []int{len(o.Follows) - 1}
		}
		for _, node := range cycle {
			standsFor[node] = found
		}
	}
	for i := range units {
		o.Follows[i] = slices.DeleteFunc(targets(i), func(node int) bool { return node == i })
	}
	return o
}

// dependents counts, for each node of a graph without cycles, the units that wait for it, directly or not.
// It takes the units a block at a time, which keeps its memory linear.
func dependents(follows [][]int, units int) []int {
	const words = 16
	counts, reached, sorted := make([]int, len(follows)), make([][words]uint64, len(follows)), slices.Concat(components(follows)...)
	for first := 0; first < units; first += 64 * words {
		clear(reached)
		for _, node := range slices.Backward(sorted) {
			set := &reached[node]
			for _, word := range set {
				counts[node] += bits.OnesCount64(word)
			}
			if bit := node - first; node < units && bit >= 0 && bit < 64*words {
				set[bit/64] |= 1 << (bit % 64)
			}
			for _, to := range follows[node] {
				for i, word := range set {
					reached[to][i] |= word
				}
			}
		}
	}
	return counts
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
