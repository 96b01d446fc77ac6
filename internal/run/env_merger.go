package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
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

	// batch is the one in flight, and gates what its verifications run, by id.
	batch Batch
	gates map[string]worker.Gate
	// base is what has landed.
	base string
	// gatesOf are each unit's gates, in order.
	gatesOf map[string][]merge.Gate
	// tests are the counts of tests on base, and passed what the latest verification showed, if its commit is to land.
	tests  map[string]int
	passed Observation
}

func (m *queueMerger) Kept() []string { return m.pool.ReusedCaches() }

func (m *queueMerger) Prepare(ctx context.Context, commit string) error {
	_, err := m.workdir(ctx, commit)
	return err
}

func (m *queueMerger) Land(ctx context.Context, b Batch) (sched.Round, error) {
	m.batch, m.gates, m.base = b, map[string]worker.Gate{}, b.Tip
	candidates, err := m.inspect(ctx, b)
	if err != nil {
		return sched.Round{}, err
	}
	gates := map[string][]merge.Gate{}
	for _, c := range candidates {
		gates[c.Unit] = c.Gates
	}
	m.gatesOf, m.tests = gates, b.Tests
	got, err := m.queue.Land(ctx, merge.Batch{Tip: b.Tip, Ref: b.Staging, Candidates: candidates, Green: func(g merge.Gate) bool { return b.Green[g.ID] },
		OnLanded: func(landings []merge.Landing) {
			m.moveBase(landings, gates)
			m.observeLanding(landings)
			var passed []string
			for _, g := range gates[landings[0].Unit] {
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
			if own := gates[got.Culprit]; !slices.Contains(own, f.Gate) && !slices.Contains(own, g) {
				culprit.Inherit = append(culprit.Inherit, state.Gate(m.gates[g.ID]))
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

// inspect applies the guards again, trusting no worker, and finds each unit's gates.
func (m *queueMerger) inspect(ctx context.Context, b Batch) ([]merge.Candidate, error) {
	// Any unit of the batch may change a script that the others' gates then run.
	var work []string
	for _, o := range b.Offers {
		work = append(work, o.Commit)
	}
	scopeOf := m.setup.Scopes(ctx, b.Tip, work...)
	var candidates []merge.Candidate
	for _, o := range b.Offers {
		if o.Unchecked {
			candidates = append(candidates, merge.Candidate{Unit: o.Request.Unit, Commit: o.Commit, Original: o.Original})
			continue
		}
		gates, violation, err := m.local.Inspect(ctx, o.Request, o.Commit)
		if err != nil {
			return nil, err
		}
		if violation != "" {
			b.OnRejected(sched.Rejection{Unit: o.Request.Unit, Failure: signed(worker.Failure{Reason: violation})})
			continue
		}
		c := merge.Candidate{Unit: o.Request.Unit, Commit: o.Commit, Subject: o.Subject, Original: o.Original}
		c.KeepBoth = o.KeepBoth
		if f := o.Blamed; f != nil {
			c.Blamed = &merge.Failure{Gate: merge.Gate{ID: f.Gate}, Reason: f.Reason, Output: f.Output}
		}
		if c.Message, err = m.hookMessage(ctx, o); err != nil {
			return nil, err
		}
		if o.Body != "" {
			subject, rest, _ := strings.Cut(strings.TrimSpace(cmp.Or(c.Message, text.Line(c.Subject))), "\n\n")
			c.Message = subject + "\n\n" + o.Body + "\n\n" + rest
		}
		if o.Comment != "" {
			c.Message = strings.TrimSpace(cmp.Or(c.Message, text.Line(c.Subject))) + "\n\n" + history.CommentTrailer(secret.Mask(o.Comment))
		}
		for _, g := range gates {
			// Gates with one id run once for the batch.
			id := string(gate.Gate(g).SharedID())
			if scopeOf(g.Command).PerUnit {
				id = string(gate.Gate(g).ID())
			}
			if c.Blamed != nil && c.Blamed.Gate.ID == g.Command {
				c.Blamed.Gate.ID = id
			}
			if _, seen := m.gates[id]; !seen {
				m.gates[id] = g
			}
			c.Gates = append(c.Gates, merge.Gate{ID: id, Late: m.gates[id].Merge})
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}

// hookMessage is the message that the commit-msg hook left on a unit's work, if it ran.
func (m *queueMerger) hookMessage(ctx context.Context, o Offer) (string, error) {
	if !o.Request.Checks.Hooks {
		return "", nil
	}
	commit, err := m.setup.Repo.ReadCommit(ctx, o.Commit)
	if strings.TrimSpace(commit.Message) == git.WorkMessage {
		return "", nil
	}
	return commit.Message, err
}

// verify is the queue's verification.
func (m *queueMerger) verify(ctx context.Context, commit string, gates []merge.Gate) (*merge.Failure, error) {
	ratchets, err := m.ratchetsAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	if commit == m.base { // which a ratchet cannot fail on
		gates = slices.DeleteFunc(slices.Clone(gates), func(g merge.Gate) bool { return m.gates[g.ID].Ratchet })
	}
	request := worker.GateRequest{Commit: commit, Base: m.base, Ratchets: ratchets, Reruns: m.reruns(commit, gates), Timeout: m.setup.Settings.GateTimeout}
	for _, g := range gates {
		request.Gates = append(request.Gates, m.gates[g.ID])
	}
	began := time.Now()
	report, err := m.local.RunGates(ctx, request, worker.GateWatcher{OnStart: m.batch.OnGate})
	passed, failure := report.FirstFailure()
	if failure == nil && len(gates) > 0 {
		m.batch.OnVerified(time.Since(began))
	}
	if err != nil {
		return nil, err
	}
	if lost, err := m.observe(ctx, commit, gates, report); err != nil || failure == nil {
		return lost, err
	}
	if err := m.diskFull(*failure); err != nil {
		return nil, err
	}
	return &merge.Failure{Gate: gates[passed], Reason: failure.Reason, Output: failure.Output}, nil
}

// regenerate makes the queue's lockfiles again.
func (m *queueMerger) regenerate(ctx context.Context, stale merge.Stale) (string, *merge.Failure, error) {
	checks := worker.Checks{Regenerate: m.setup.Settings.Regenerate, Union: m.setup.Settings.Union, Timeout: m.setup.Settings.GateTimeout}
	tree, failure, err := m.local.Regenerate(ctx, worker.Regeneration{Unit: stale.Unit, Commit: stale.Commit, Files: stale.Files, Checks: checks})
	if err != nil || failure == nil {
		return tree, nil, err
	}
	return "", &merge.Failure{Gate: merge.Gate{ID: failure.Gate}, Reason: failure.Reason, Output: failure.Output}, nil
}

func (m *queueMerger) workdir(ctx context.Context, commit string) (string, error) {
	if m.pool == nil {
		return m.setup.Repo.Root, nil
	}
	return MergeDir(ctx, m.pool, commit)
}

// MergeDir is where git may merge files: merge drivers leave temporary files
// in their folder, which must not be the user's.
func MergeDir(ctx context.Context, pool *worktree.Pool, commit string) (string, error) {
	slot, err := pool.Acquire(ctx, worktree.Merge)
	if err != nil {
		return "", err
	}
	defer slot.Release() // the merger is its only user
	err = slot.Checkout(ctx, commit)
	if _, ok := errors.AsType[*worktree.SetupError](err); ok {
		err = nil // the files are there, and the verification will report it
	}
	return slot.Dir(), err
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
