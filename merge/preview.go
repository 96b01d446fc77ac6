package merge

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/bisect"
)

// A Preview is candidates stacked as Land would stack them, to be tried out.
type Preview struct {
	// Commit is the top of the stack. It is not signed, and is on no branch.
	Commit string
	// Stacked are the units in it, in order, with their commits.
	Stacked []Landing
	// Gates are those that Land would have run there, in order.
	Gates []Gate
	// Aside are the units that were left out, since they conflict or their files could not be regenerated.
	Aside []string
	// KeptBoth says that a unit conflicted, and that both sides' insertions were kept.
	KeptBoth bool
}

// Preview stacks candidates on the commit tip. It verifies nothing and moves no branch. Several calls may
// run at once and beside Land, if the Options' Workdir and Regenerate allow that.
func (q *Queue) Preview(ctx context.Context, tip string, candidates []Candidate) (Preview, error) {
	if !q.open.Load() {
		return Preview{}, errNotOpen
	}
	unsigned := &Queue{options: q.options, repo: q.repo}
	s, aside, err := unsigned.stack(ctx, tip, candidates)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{Commit: s.commit(len(s.layers)), Stacked: s.landings(), Aside: convert(aside, func(p placement) string { return p.Unit })}
	var units []bisect.Unit
	for _, l := range s.layers {
		units, p.KeptBoth = append(units, bisect.Unit{Gates: convert(l.Gates, Gate.internal)}), p.KeptBoth || len(l.keptBoth) > 0
	}
	p.Gates = convert(bisect.Search{Units: units}.Gates(), publicGate)
	return p, nil
}
