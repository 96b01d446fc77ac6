package run

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// mergerState is what the loop knows of the merger's goroutine.
type mergerState struct {
	jobs chan func()
	// job is the one in flight, and cancel ends it.
	job    state.MergerJob
	cancel context.CancelFunc
	proof  openProof
	// tests are how many tests the gates that need no unit run, by commit and command.
	tests map[string]map[string]int
}

// startGates starts the runs of gates that a decision asks for.
func (l *loop) startGates(d sched.Decision) {
	if d.Baseline {
		l.startBaseline()
	}
	if len(d.Merge) > 0 {
		l.startMerge(d.Merge)
	}
	if d.Prove != nil {
		l.startProof(*d.Prove)
	}
	if d.Recheck {
		l.startRecheck()
	}
	if len(d.Replay) > 0 {
		l.startReplay(d.Replay)
	}
	if d.MoveBranch {
		l.startMove()
	}
	if d.Audit {
		l.startAudit()
	}
	if d.ProveMerged {
		l.proveMerged()
	}
}

// onMerger runs job on the merger's goroutine, and what it returns on the loop's.
func (l *loop) onMerger(stage string, job func(context.Context) (then func(), err error)) {
	ctx, cancel := context.WithCancel(l.work)
	l.merger.cancel = cancel
	l.world.Merging, l.live.Merger = true, view.Activity{Stage: stage, Since: time.Now()}
	l.merger.job = state.MergerJob{Stage: stage, Started: journalTime()}
	l.merger.jobs <- func() {
		then, err := job(ctx)
		l.post(func() {
			defer cancel()
			l.world.Merging, l.live.Merger = false, view.Activity{}
			l.merger.job.Ended = journalTime()
			l.env.Journal.Note(state.Event{Time: l.merger.job.Ended, Merger: &l.merger.job})
			if then != nil {
				then()
			}
			// After ErrMoved, the next step follows the branch and offers the units again.
			if err != nil && ctx.Err() == nil && !errors.Is(err, merge.ErrMoved) {
				l.stopLanding(sched.OnError(err))
			}
		})
	}
}

// onGate is called on the merger's goroutine as each of its gates starts.
func (l *loop) onGate(g worker.Gate) {
	kept := l.env.Merger.Kept()
	l.post(func() {
		l.live.Merger.Action = g.Command
		l.merger.job.Gates = append(l.merger.job.Gates, gateStart(g))
		l.noteKept(kept)
	})
}

// newBatch returns one without offers, whose first will be the unit first.
func (l *loop) newBatch(first string) Batch {
	batch := Batch{Tip: l.Run.Tip, Jobs: max(1, l.policy().MergeJobs), Green: maps.Clone(l.Run.Green), Watch: &Watch{l}, Flaky: sched.Flaky(l.Run),
		Serial: l.Run.Colliding != "", Tests: l.merger.tests[l.Run.Tip],
		OnObserved: func(o Observation) { l.post(func() { l.observed(first, o) }) },
		OnVerified: func(took time.Duration) { l.post(func() { l.world.Took.Verification = took }) },
		OnRejected: func(r sched.Rejection) { l.post(func() { l.merged(sched.Round{Rejected: []sched.Rejection{r}}) }) },
		OnLanded:   func(landings []merge.Landing, passed []string) { l.post(func() { l.landed(landings, passed) }) },
	}
	if l.Run.Sync != nil {
		batch.Staging = l.env.syncer.staging(l.Run.Sync)
	}
	return batch
}

// batchOf offers units in their order.
func (l *loop) batchOf(units []*state.Unit) Batch {
	batch := l.newBatch(units[0].ID)
	for i, u := range units {
		offer := Offer{Request: l.request(u, units[:i]...), Commit: u.Commit, Subject: l.Setup.Subject(u), LeftOut: u.LeftOut}
		offer.Body = view.CommitBody(u, view.ReportOptions{Folders: map[string]string{os.Getenv("HOME"): "~", l.Setup.Repo.Root: "."}})
		offer.KeepBoth = sched.KeepsBoth(u)
		if u.Commenting {
			offer.Comment = u.Hint
		}
		if f := u.Failure; f != nil && f.Merged {
			offer.Blamed = new(f.Plain())
		}
		batch.Offers = append(batch.Offers, offer)
	}
	return batch
}

func (l *loop) startMerge(units []*state.Unit) {
	batch := l.batchOf(units)
	l.onMerger("landing "+text.Count(len(units), "unit"), func(ctx context.Context) (func(), error) {
		round, err := l.env.Merger.Land(ctx, batch)
		return func() {
			l.world.Screener.AfterLanding(l.Run, round)
			l.merged(round)
		}, err
	})
	l.live.Merger.Landing = true
}

func (l *loop) landed(landings []merge.Landing, passed []string) {
	l.noteFindings(landings[len(landings)-1].Commit)
	for _, landing := range landings {
		l.record(state.Event{Move: &state.Move{Unit: landing.Unit, To: state.Landed, Commit: landing.Commit, KeptBoth: landing.KeptBoth}, Tip: landing.Commit})
	}
	l.world.Screener.Landed(l.Run.Tip, passed)
	l.markPassed(passed)
}

// markPassed marks those of the gates that passed with a landing which need no unit.
func (l *loop) markPassed(passed []string) {
	l.world.Red = nil // nothing lands on a red result
	l.markGreen(slices.DeleteFunc(slices.Concat(l.Setup.Gates.Commands, l.Setup.Settings.MergeGate), func(command string) bool { return !slices.Contains(passed, command) }))
}

func (l *loop) markGreen(gates []string) {
	if gates = slices.DeleteFunc(gates, func(g string) bool { return l.Run.Green[g] }); len(gates) > 0 {
		l.record(state.Event{Green: gates})
	}
}

// merged deals with the units that a round did not land.
func (l *loop) merged(round sched.Round) {
	events, pause := sched.AfterRound(l.Run, l.policy(), round)
	l.record(events...)
	l.stopLanding(pause)
}
