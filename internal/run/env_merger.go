package run

import (
	"context"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A queueMerger is the real Merger: a merge.Queue whose gates run on this machine.
type queueMerger struct {
	setup    *setup.Setup
	queue    *merge.Queue
	pool     *worktree.Pool
	local    *worker.Local
	diskFull func(worker.Failure) error
	// fleet, if set, has workers that may screen.
	fleet *fleet.Runner

	jobs *mergeJobs
	// lent holds, by folder, the function that frees each worktree in which git is merging files.
	lent sync.Map
	// landing is the batch that the queue is landing.
	landing *openBatch
}

func (m *queueMerger) Kept() []string { return m.pool.ReusedCaches() }

func (m *queueMerger) Prepare(ctx context.Context, commit string) error {
	dir, err := m.workdir(ctx, commit)
	m.releaseWorkdir(dir)
	return err
}

func (m *queueMerger) Land(ctx context.Context, b Batch) (sched.Round, error) {
	open, candidates, err := m.open(ctx, b)
	if err != nil {
		return sched.Round{}, err
	}
	m.landing = open
	defer open.observeRest()
	got, err := m.queue.Land(ctx, merge.Batch{Tip: b.Tip, Ref: b.Staging, Candidates: candidates, Jobs: min(b.Jobs, m.setup.MergeJobsHere()),
		Green:     func(g merge.Gate) bool { return b.Green[g.ID] },
		OnStacked: func(stacked []merge.Landing) { open.stacked = stacked },
		OnLanded: func(landings []merge.Landing) {
			open.moveBase(landings)
			open.observeLanding(landings)
			var passed []string
			for _, g := range open.gatesOf[landings[0].Unit] {
				passed = append(passed, g.ID)
			}
			b.OnLanded(landings, passed)
		}})

	var round sched.Round
	if f := got.Failure; f != nil && got.Culprit == "" {
		round.RedTip = new(fromQueue(*f))
	} else if f != nil {
		culprit := sched.Rejection{Unit: got.Culprit, Failure: onMerged(*f)}
		offer := b.Offers[slices.IndexFunc(b.Offers, func(o Offer) bool { return o.Request.Unit == got.Culprit })]
		culprit.Failure.Output = culprit.Failure.Plain().Without(offer.LeftOut).Output
		for _, g := range append(got.Before, f.Gate) {
			if own := open.gatesOf[got.Culprit]; !slices.Contains(own, f.Gate) && !slices.Contains(own, g) {
				culprit.Inherit = append(culprit.Inherit, state.Gate(open.gates[g.ID]))
			}
		}
		round.Rejected = append(round.Rejected, culprit)
	}
	for _, r := range got.Rejections {
		round.Rejected = append(round.Rejected, sched.Rejection{Unit: r.Unit, Failure: onMerged(r.Failure)})
	}
	for _, c := range got.Conflicts {
		conflict := sched.Conflict{Unit: c.Unit, Paths: c.Paths}
		if c.Failure != nil {
			conflict.Failed = new(signed(fromQueue(*c.Failure)))
		}
		round.Conflicts = append(round.Conflicts, conflict)
	}
	return round, err
}

// verify is the queue's verification. Several may run at once.
func (m *queueMerger) verify(ctx context.Context, commit string, gates []merge.Gate) (*merge.Failure, error) {
	b := m.landing
	request, gates := b.request(commit, gates)
	report, took, err := b.runHere(ctx, state.Verifying, request)
	if err != nil {
		return nil, err
	}
	passed, failure := report.FirstFailure()
	if failure == nil && len(gates) > 0 {
		b.OnVerified(took)
	}
	if lost, err := b.observe(ctx, request, gates, report); err != nil || failure == nil {
		return lost, err
	}
	if err := m.diskFull(*failure); err != nil {
		return nil, err
	}
	return &merge.Failure{Gate: gates[passed], Reason: failure.Reason, Output: failure.Output}, nil
}

// regenerate makes the queue's lockfiles again.
func (m *queueMerger) regenerate(ctx context.Context, stale merge.Stale) (string, *merge.Failure, error) {
	job, err := m.jobs.take(ctx, true)
	if err != nil {
		return "", nil, err
	}
	defer m.jobs.free(job)
	checks := worker.Checks{Regenerate: m.setup.Settings.Regenerate, Union: m.setup.Settings.Union, Timeout: m.setup.Settings.GateTimeout}
	tree, failure, err := m.local.Regenerate(ctx, worker.Regeneration{Unit: stale.Unit, Commit: stale.Commit, Files: stale.Files, Checks: checks})
	if err != nil || failure == nil {
		return tree, nil, err
	}
	return "", &merge.Failure{Gate: merge.Gate{ID: failure.Gate}, Reason: failure.Reason, Output: failure.Output}, nil
}

func fromQueue(f merge.Failure) worker.Failure {
	return worker.Failure{Reason: f.Reason, Gate: gate.ID(f.Gate.ID).Command(), Output: f.Output}
}

// onMerged is a unit's failure that showed only in the queue.
func onMerged(f merge.Failure) state.Failure {
	failure := signed(fromQueue(f))
	failure.Merged, failure.Reason = true, f.Reason+" on the merged result"
	return failure
}
