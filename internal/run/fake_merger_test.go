package run_test

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/bisect"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// theFleet is only a name: nothing connects to it.
const theFleet = "fleet.invalid:7233"

// A fakeMerger stacks commits in memory, and leaves every decision to the real search.
type fakeMerger struct{ *process }

func (fakeMerger) Prepare(context.Context, string) error { return nil }

func (m fakeMerger) Kept() []string {
	if m.caches {
		return []string{".cache"}
	}
	return nil
}

// A stack is offers on a tip, which is the first of commits. aside is the work that conflicts.
type stack struct {
	commits, aside []*commit
	// heights are the units', whose ids are those of their own gates too.
	heights map[gate.ID]int
	units   []bisect.Unit
}

func (m fakeMerger) stack(b run.Batch) stack {
	s := stack{commits: []*commit{m.commits[b.Tip]}, heights: map[gate.ID]int{}}
	for _, o := range b.Offers {
		work, top := m.commits[o.Commit], s.commits[len(s.commits)-1]
		if ch := work.changes[0]; !ch.passed || ch.unit != o.Request.Unit {
			m.t.Errorf("%s is offered with work that has not passed its gate", o.Request.Unit)
		}
		if len(work.conflicts(top)) > 0 {
			s.aside = append(s.aside, work)
			continue
		}
		unit := bisect.Unit{Gates: m.gatesOf(o), Paths: work.paths}
		if o.Blamed != nil {
			unit.Blamed = &bisect.Failure{Gate: m.sharedGate(), Output: o.Blamed.Output}
		}
		s.heights[gate.ID(o.Request.Unit)] = len(s.commits)
		s.commits, s.units = append(s.commits, top.with(work.changes...)), append(s.units, unit)
	}
	return s
}

func (m fakeMerger) sharedGate() bisect.Gate {
	return bisect.Gate{ID: theGate, Late: m.ownGateTime > 0}
}

func (m fakeMerger) gatesOf(o run.Offer) []bisect.Gate {
	if m.ownGateTime == 0 {
		return []bisect.Gate{m.sharedGate()}
	}
	return []bisect.Gate{{ID: gate.ID(o.Request.Unit)}, m.sharedGate()}
}

// judge returns a job's first failure, and how long it takes to come to that.
func (m fakeMerger) judge(s stack, job bisect.Job) (_ *bisect.Failure, took time.Duration) {
	for _, g := range job.Gates {
		if g.ID != theGate {
			if took += m.ownGateTime; s.heights[g.ID] > job.Height {
				return &bisect.Failure{Gate: g, Reason: "the unit's gate failed"}, took
			}
			continue
		}
		took += m.gateTime
		if f := m.gateOn(s.commits[job.Height], m.flaky); f != nil {
			return &bisect.Failure{Gate: g, Reason: f.Reason, Output: f.Output}, took
		}
	}
	return nil, took
}

// inJob waits for a merge job, and spends time in it.
func (m fakeMerger) inJob(ctx context.Context, d time.Duration) {
	m.unlocked(func() { m.mergeJobs <- struct{}{} })
	m.spend(ctx, d, &m.merging)
	<-m.mergeJobs
}

func (m fakeMerger) Land(ctx context.Context, b run.Batch) (round sched.Round, err error) {
	defer m.lock()()
	s := m.stack(b)
	// passed are the gates that have passed, by height.
	passed := map[int]map[bisect.Gate]bool{}
	verify := func(jobs []bisect.Job) (failures []*bisect.Failure, _ error) {
		var watched *run.Watched
		m.unlocked(func() {
			watched = b.Watch.Begin(state.Verifying, 0, nil)
			watched.OnGate(worker.Gate{Command: theGate})
		})
		defer m.unlocked(func() { watched.End(nil, ctx.Err()) })
		var running sync.WaitGroup
		for _, job := range jobs {
			failure, took := m.judge(s, job)
			if failures = append(failures, failure); passed[job.Height] == nil {
				passed[job.Height] = map[bisect.Gate]bool{}
			}
			for _, g := range job.Gates {
				passed[job.Height][g] = failure == nil
			}
			running.Go(func() {
				defer m.lock()()
				m.inJob(ctx, took)
			})
		}
		m.unlocked(running.Wait)
		if ctx.Err() == nil && slices.Contains(failures, nil) {
			m.unlocked(func() { b.OnVerified(m.gateTime) })
		}
		return failures, ctx.Err()
	}
	search, step, err := bisect.Search{Units: s.units, Jobs: b.Jobs, Green: func(g bisect.Gate) bool { return b.Green[string(g.ID)] }}.Run(verify, func(from, to int) error {
		for _, u := range s.units[from:to] {
			if s.commits[to].red != nil || slices.ContainsFunc(u.Gates, func(g bisect.Gate) bool { return !passed[to][g] }) {
				m.t.Errorf("the branch moves to a commit on which %v have not passed", u.Gates)
			}
		}
		return m.moveBranch(b, s.commits[from:to+1])
	})
	if err != nil {
		return round, err
	}

	if f := step.Failure; step.Action == bisect.BlameTip {
		round.RedTip = &worker.Failure{Gate: theGate, Reason: f.Reason, Output: f.Output}
	} else if step.Action == bisect.BlameUnit {
		round.Rejected = []sched.Rejection{{Unit: s.commits[step.Height].changes[0].unit, Failure: *onMerged(f)}}
		m.missed++
	}
	for _, work := range s.aside {
		if unit, paths := work.changes[0].unit, work.conflicts(s.commits[search.Landed]); len(paths) > 0 {
			round.Conflicts, m.records[unit].finished = append(round.Conflicts, sched.Conflict{Unit: unit, Paths: paths}), false
		}
	}
	return round, nil
}

func onMerged(f *bisect.Failure) *state.Failure {
	return &state.Failure{Gate: string(f.Gate.ID), Reason: f.Reason, Output: f.Output, Merged: true, Signature: finding.Signature(f.Output)}
}

// moveBranch moves it from the first of commits to the last.
func (m fakeMerger) moveBranch(b run.Batch, commits []*commit) error {
	if !m.survives() || m.tip != commits[0] {
		return merge.ErrMoved
	}
	var landings []merge.Landing
	for _, c := range commits[1:] {
		m.keep(c, c.changes[0].unit)
		landings, m.tip = append(landings, merge.Landing{Unit: c.trailer, Commit: c.id}), c
	}
	m.survives()
	m.unlocked(func() { b.OnLanded(landings, []string{theGate}) })
	return nil
}

func (m fakeMerger) Screen(ctx context.Context, b run.Screening) (got sched.Screened, _ error) {
	defer m.lock()()
	m.screenings++
	s := m.stack(b.Batch)
	for _, work := range s.aside {
		got.Aside = append(got.Aside, work.changes[0].unit)
	}
	job := bisect.Job{Height: len(s.units), Gates: bisect.Search{Units: s.units}.Gates()}
	if b.Bare {
		job = bisect.Job{Gates: []bisect.Gate{m.sharedGate()}}
		got.Aside = nil
	}
	failure, took := m.judge(s, job)

	if b.Remote {
		defer m.takePlace()()
		m.spend(ctx, took, &m.screening)
		switch wrong := m.mergerRandom.Float64() < m.wrong; {
		case m.mergerRandom.Float64() < m.lost:
			return sched.Screened{Lost: true}, ctx.Err()
		case wrong && failure == nil:
			failure = &bisect.Failure{Gate: m.sharedGate(), Reason: "the gate failed", Output: "a tool is missing"}
		case wrong:
			failure = nil
		}
	} else {
		if m.screeningHere++; m.screeningHere > m.settings.MergeJobs {
			m.t.Errorf("%d screenings at once with --merge-jobs %d", m.screeningHere, m.settings.MergeJobs)
		}
		m.inJob(ctx, took)
		m.screeningHere--
	}
	if failure != nil {
		got.Failure, got.Gate, got.Late = onMerged(failure), string(failure.Gate.ID), failure.Gate.Late
	}
	return got, ctx.Err()
}

// gateOn is how the merger's gate fails on a commit, or nil.
func (w *world) gateOn(c *commit, flaky float64) *worker.Failure {
	failure := &worker.Failure{Gate: theGate, Reason: "the gate failed", Output: "a test failed"}
	switch {
	case c.red != nil && w.named:
		failure.Output += " in " + c.red.paths[0]
	case c.red != nil:
	case w.mergerRandom.Float64() < flaky:
		failure.Output = "a test timed out"
	default:
		return nil
	}
	return failure
}
