package merge

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/bisect"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// search carries out the steps that package bisect decides on. It returns the height that has landed.
func (q *Queue) search(ctx context.Context, b Batch, stack stack) (round Round, landed int, err error) {
	s := bisect.Search{Jobs: b.Jobs, Green: func(g bisect.Gate) bool { return b.Green != nil && b.Green(publicGate(g)) }}
	for i, l := range stack.layers {
		s.Units = append(s.Units, bisect.Unit{Gates: convert(l.Gates, Gate.internal), Blamed: l.Blamed.internal(), Paths: func() []string {
			changes, _ := q.repo.Changes(ctx, stack.commit(i), l.stacked) // only a hint
			return git.Paths(changes)
		}})
	}
	s, step, err := s.Run(
		func(jobs []bisect.Job) ([]*bisect.Failure, error) { return q.verifyAll(ctx, stack, jobs) },
		func(from, to int) error { return q.moveBranch(ctx, b, stack, from, to) })
	if s.Flaky != nil {
		round.Flaky = new(publicGate(*s.Flaky))
	}
	if f := step.Failure; f != nil {
		round.Failure = &Failure{Gate: publicGate(f.Gate), Reason: f.Reason, Output: f.Output}
	}
	if step.Action == bisect.BlameUnit {
		if l := stack.layers[step.Height-1]; len(l.keptBoth) > 0 {
			// The unit passed as it wrote its work; the merge was our guess.
			round.Conflicts, round.Failure = []Conflict{{Unit: l.Unit, Paths: l.keptBoth, Failure: round.Failure}}, nil
		} else {
			round.Culprit, round.Before = l.Unit, convert(step.Gates, publicGate)
		}
	}
	return round, s.Landed, err
}

// verifyAll runs jobs side by side, and waits for all of them. An error ends the others.
func (q *Queue) verifyAll(ctx context.Context, s stack, jobs []bisect.Job) ([]*bisect.Failure, error) {
	failures := make([]*bisect.Failure, len(jobs))
	verify := func(ctx context.Context, i int) error {
		failure, err := q.options.Verify(ctx, s.commit(jobs[i].Height), convert(jobs[i].Gates, publicGate))
		failures[i] = failure.internal()
		return err
	}
	if len(jobs) == 1 { // on the caller's goroutine, where it can recover from a panic
		return failures, verify(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range jobs {
		group.Go(func() error { return verify(ctx, i) })
	}
	return failures, group.Wait()
}

// moveBranch lands the units above the height from and up to to.
func (q *Queue) moveBranch(ctx context.Context, b Batch, s stack, from, to int) (err error) {
	if b.Ref != "" {
		err = q.repo.SetRef(ctx, b.Ref, s.commit(to))
	} else {
		err = q.repo.MoveBranch(ctx, git.Move{Branch: q.options.Branch, From: s.commit(from), To: s.commit(to), Hold: q.options.Lock})
	}
	if err == nil && b.OnLanded != nil {
		b.OnLanded(convert(s.layers[from:to], func(l layer) Landing { return Landing{Unit: l.Unit, Commit: l.stacked, KeptBoth: len(l.keptBoth) > 0} }))
	}
	return err
}

func publicGate(g bisect.Gate) Gate { return Gate{ID: string(g.ID), Late: g.Late} }

func (g Gate) internal() bisect.Gate { return bisect.Gate{ID: gate.ID(g.ID), Late: g.Late} }

func (f *Failure) internal() *bisect.Failure {
	if f == nil {
		return nil
	}
	return &bisect.Failure{Gate: f.Gate.internal(), Reason: f.Reason, Output: f.Output}
}

func convert[A, B any](list []A, f func(A) B) (converted []B) {
	for _, a := range list {
		converted = append(converted, f(a))
	}
	return converted
}
