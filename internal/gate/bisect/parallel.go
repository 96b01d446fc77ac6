package bisect

import "slices"

// steps picks the steps that run side by side next, from the lowest to the highest.
// A step that ends the search comes alone.
func (s Search) steps() []Step {
	if s.Jobs <= 1 || s.bad <= s.Landed+1 {
		return []Step{s.next()}
	}
	// The gate cannot fail below the first unit that has it.
	first := 1 + slices.IndexFunc(s.Units, func(u Unit) bool { return slices.Contains(u.Gates, s.failure.Gate) })
	good := max(s.Landed, s.probed, min(first, s.bad)-1)
	if good == s.bad-1 {
		if s.confirmed() {
			return []Step{s.verify(good)}
		}
		return []Step{s.verify(good), s.probe(s.bad)}
	}
	guesses := []int{s.suspect - 1, s.suspect}
	if first > 1 {
		guesses = append(guesses, first)
	}
	// Every prefix would repeat the per-unit gates of those below it, so they wait until the culprit is found.
	step := s.verify
	if chains, _ := chainsOf(s.lists(s.bad)[1:]); len(chains) > 1 {
		step = s.probe
	}
	var steps []Step
	for _, height := range between(good, s.bad, s.Jobs, guesses) {
		steps = append(steps, step(height))
	}
	return steps
}

func (s Search) probe(height int) Step {
	return Step{Action: Probe, Height: height, Gates: gatesUpTo(s.failure.Gate, s.Units[:height])}
}

// between picks up to n heights above low and below high, in order: the guesses, and others at equal distances.
func between(low, high, n int, guesses []int) (heights []int) {
	if high-low-1 <= n {
		n, guesses = high-low-1, nil
	}
	for _, h := range guesses {
		if low < h && h < high && len(heights) < n && !slices.Contains(heights, h) {
			heights = append(heights, h)
		}
	}
	rest := n - len(heights)
	for i := range rest {
		heights = append(heights, low+(high-low)*(i+1)/(rest+1))
	}
	slices.Sort(heights)
	return slices.Compact(heights)
}
