package merge

import (
	"context"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/bisect"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A round carries out a search's steps.
type round struct {
	*Queue
	Round
	batch  Batch
	stack  stack
	search bisect.Search
	// failure is what failed at the search's bad height.
	failure *Failure
	// cleared says that the failed gate has passed on the tip since it first failed.
	cleared bool
}

func (r *round) settle(ctx context.Context) error {
	for {
		switch action, height := r.search.Next(); action {
		case bisect.Finish:
			return nil
		case bisect.Blame:
			return r.blame(ctx, height)
		case bisect.Verify:
			if err := r.verify(ctx, height); err != nil {
				return err
			}
		}
	}
}

func (r *round) verify(ctx context.Context, height int) error {
	gates := r.stack.gates(r.search.Good, height)
	// The gate that failed goes as early as it can, and runs even if its unit has landed since.
	if r.failure != nil {
		gates = join(r.stack.through(r.failure.Gate, height), gates)
	}
	failure, err := r.options.Verify(ctx, r.stack.commit(height), gates)
	if err != nil {
		return err
	}
	if failure == nil {
		if err := r.advance(ctx, height); err != nil {
			return err
		}
		r.cleared = r.failure != nil && slices.Contains(gates, r.failure.Gate)
		if height == r.search.Bad {
			r.Flaky, r.failure = &r.failure.Gate, nil
		}
	} else {
		if r.failure == nil || r.search.Suspect <= r.search.Good {
			r.search.Suspect = r.suspect(ctx, *failure, height)
		}
		r.cleared = r.cleared && r.failure != nil && r.failure.Gate == failure.Gate
		r.failure = failure
	}
	r.search = r.search.After(height, failure == nil)
	if r.failure != nil && r.stack.layers[r.search.Bad-1].repeats(*r.failure) {
		r.search.Repeated = true
	}
	return nil
}

func (r *round) advance(ctx context.Context, height int) error {
	move := git.Move{Branch: r.options.Branch, From: r.stack.commit(r.search.Good), To: r.stack.commit(height), Hold: r.options.Lock}
	if err := r.repo.MoveBranch(ctx, move); err != nil {
		return err
	}
	var landings []Landing
	for _, l := range r.stack.layers[r.search.Good:height] {
		landings = append(landings, Landing{Unit: l.Unit, Commit: l.stacked})
	}
	if r.batch.OnLanded != nil {
		r.batch.OnLanded(landings)
	}
	return nil
}

// repeats reports whether the unit was blamed for the very same failure before, which makes it no flake.
func (c Candidate) repeats(f Failure) bool {
	return c.Blamed != nil && c.Blamed.Gate.ID == f.Gate.ID && gate.Signature(c.Blamed.Output) == gate.Signature(f.Output)
}

// suspect returns the first layer that has failed so before, else the highest up to height that
// changed a path which the output names, or 0. Of two units that clash, the later one takes the blame.
func (r *round) suspect(ctx context.Context, f Failure, height int) int {
	if i := slices.IndexFunc(r.stack.layers[r.search.Good:height], func(l layer) bool { return l.repeats(f) }); i >= 0 {
		return r.search.Good + i + 1
	}
	for ; height > r.search.Good; height-- {
		changes, _ := r.repo.Changes(ctx, r.stack.commit(height-1), r.stack.commit(height)) // only a hint
		if slices.ContainsFunc(git.Paths(changes), func(path string) bool { return strings.Contains(f.Output, path) }) {
			return height
		}
	}
	return 0
}

// blame names the unit at height as the culprit, unless the branch is at fault:
// the gate was green there and has turned red, or is a late one that fails there
// in the same way. Other gates may be red on the tip by design.
func (r *round) blame(ctx context.Context, height int) error {
	failed := r.failure.Gate
	green := slices.Contains(r.stack.gates(0, r.search.Good), failed) || r.batch.Green != nil && r.batch.Green(failed)
	if (green || failed.Late) && !r.cleared {
		onTip, err := r.verifyLast(ctx, r.stack.commit(r.search.Good), r.stack.through(failed, height))
		if err != nil {
			return err
		}
		if onTip != nil && (green || gate.Signature(onTip.Output) == gate.Signature(r.failure.Output)) {
			r.Failure = onTip
			return nil
		}
	}
	r.Failure, r.Culprit = r.failure, r.stack.layers[height-1].Unit
	r.Before = slices.DeleteFunc(r.stack.through(failed, height), func(g Gate) bool { return g == failed })
	return nil
}

// verifyLast returns how the last of gates fails on commit, after those before it. Any of them that is red there is left out.
func (r *round) verifyLast(ctx context.Context, commit string, gates []Gate) (*Failure, error) {
	for {
		failure, err := r.options.Verify(ctx, commit, gates)
		if err != nil || failure == nil {
			return nil, err
		}
		i := slices.Index(gates, failure.Gate)
		if i < 0 || i == len(gates)-1 {
			return failure, nil
		}
		gates = slices.Delete(gates, i, i+1)
	}
}
