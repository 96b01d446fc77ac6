package bisect

import "slices"

// unitsPerRepeat is how many units' gates a job must take over to be worth a second run of a gate that they share.
const unitsPerRepeat = 8

// spread divides the gates of lists among up to jobs worktrees. A gate may use what an earlier one in its
// list built, so it runs after those, and they run again wherever they are needed. No other gate runs twice.
func spread(lists [][]Gate, jobs int) [][]Gate {
	all := join(lists...)
	if jobs <= 1 {
		return [][]Gate{all}
	}
	chains, repeats := chainsOf(lists)
	n := len(chains)
	if repeats {
		n /= unitsPerRepeat
	}
	n = max(1, min(n, jobs))
	parts := make([][]Gate, n)
	for i := range parts {
		mine := map[Gate]bool{}
		for _, g := range slices.Concat(chains[i*len(chains)/n : (i+1)*len(chains)/n]...) {
			mine[g] = true
		}
		for _, g := range all {
			if mine[g] {
				parts[i] = append(parts[i], g)
			}
		}
	}
	return parts
}

// chainsOf cuts each list after its last gate that no earlier list has, and leaves out those without one.
// repeats says that a gate is still in more than one.
func chainsOf(lists [][]Gate) (chains [][]Gate, repeats bool) {
	had := map[Gate]bool{}
	for _, list := range lists {
		list = join(list)
		for len(list) > 0 && had[list[len(list)-1]] {
			list = list[:len(list)-1]
		}
		for _, g := range list {
			repeats, had[g] = repeats || had[g], true
		}
		if len(list) > 0 {
			chains = append(chains, list)
		}
	}
	return chains, repeats
}
