package run

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const tickEvery = 500 * time.Millisecond

// A loop is the goroutine that owns the run. Other goroutines reach it only through post.
type loop struct {
	*Session
	observer Observer
	inbox    chan func()
	// again asks for another step at once.
	again bool
	// ctx outlasts an interruption, for what must still be recorded. work is
	// for the workers and the merger, and interrupt ends it.
	ctx, work context.Context
	interrupt context.CancelFunc

	// What decisions rest on.

	policy   sched.Policy
	pace     *sched.Pace
	world    sched.World
	watch    sourceWatch
	checkout checkoutWatch
	// agentStarted says that a fault of the set-up is no longer a refusal.
	agentStarted bool
	refusal      error

	// The workers.

	jobs chan worker.Job
	// open maps the running attempts' keys to their units.
	open map[string]openAttempt
	// prepared is how many worktrees have been asked for ahead of need.
	prepared  int
	preparing sync.WaitGroup
	tidied    fleetWatch

	// The merger.

	merges      chan func()
	cancelMerge context.CancelFunc
	mergerJob   state.MergerJob
	proof       openProof

	// What prompts are made from.

	// red are the gates that failed at the baseline of a run that may start red.
	red []worker.Failure
	// patterns and recent are the learnings in progress.txt.
	patterns, recent []string
	examples         examples

	// What views are told.

	live view.Live
	// published is the live state as other processes last got it.
	published []byte
}

// Commit makes the session's start durable and visible to other processes. It comes before Drive.
func (s *Session) Commit() error {
	_ = os.Remove(s.Store.Live(s.Run.ID)) // an earlier process's
	if err := errors.Join(s.archive(), s.saveSite()); err != nil {
		return err
	}
	return s.journal.Sync()
}

// Drive runs the session until the run is finished or paused, or ctx ends. The
// error is a Refusal, or says that even the pause could not be journalled.
func (s *Session) Drive(ctx context.Context, observer Observer) error {
	l := &loop{Session: s, observer: observer, policy: s.policy(), pace: s.newPace(), ctx: context.WithoutCancel(ctx),
		world: sched.World{Unchecked: true}, live: view.Live{Workers: map[string]view.Activity{}},
		inbox: make(chan func(), 256), jobs: make(chan worker.Job, s.Settings.Jobs), merges: make(chan func(), 1), open: map[string]openAttempt{}, watch: sourceWatch{stale: true}}
	l.work, l.interrupt = context.WithCancel(l.ctx)
	defer l.dropProof()
	defer l.preparing.Wait()
	defer l.interrupt()
	s.onGate = func(g worker.Gate) {
		kept := s.pool.Kept()
		l.post(func() { l.mergerGate(g.Command); l.noteKept(kept) })
	}

	rendering, stopRendering := context.WithCancel(l.ctx)
	var group errgroup.Group
	group.Go(func() error { return observer.Render(rendering) })
	group.Go(func() error {
		worker.Serve(l.jobs, worker.PoolOptions{Runner: s.runner(), Jobs: s.Settings.Jobs,
			OnProgress: func(key string, p worker.Progress) { l.post(func() { l.progress(key, p) }) },
			OnResult:   func(key string, r worker.Result, err error) { l.post(func() { l.ended(key, r, err) }) },
		})
		return nil
	})
	group.Go(func() error {
		for job := range l.merges {
			job()
		}
		return nil
	})
	group.Go(func() error {
		defer stopRendering()
		defer close(l.merges)
		defer close(l.jobs)
		return l.drive(ctx.Done())
	})
	return group.Wait()
}

func (l *loop) post(f func()) { l.inbox <- f }

func (l *loop) drive(signal <-chan struct{}) error {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	l.scanCheckout(l.ctx)
	l.attach()
	for {
		if stop := l.step(); stop != nil {
			l.lastLookAtCheckout()
			l.record(state.Event{Stop: stop})
			if err := l.journal.Sync(); err != nil {
				return err
			}
			l.follow()
			l.dropRefs()
			l.leaveFleet()
			return l.refusal
		}
		if l.again {
			l.again = false
			continue
		}
		select {
		case f := <-l.inbox:
			f()
		case <-ticker.C:
			l.observer.Tick(l.Run, l.live)
			l.publish()
			l.warm()
			l.watchCheckout()
			l.watchFleet()
		case <-signal:
			signal = nil
			l.abort(&state.Stop{State: state.Interrupted})
		}
		// Whatever else has arrived shares one decision and one sync of the journal.
		for range len(l.inbox) {
			(<-l.inbox)()
		}
	}
}

// step decides, journals, and only then acts. It returns how the run ends, once it does.
func (l *loop) step() *state.Stop {
	l.takeOrders()
	l.world.Held = !l.replan()
	if l.approach.ungated() && len(l.Run.Queue) > 0 && len(l.units[l.Run.Queue[0].ID].Gates) == 0 {
		l.freeze(&state.Stop{State: state.Paused, Reason: state.PauseGates,
			Detail: "The project still has no gates, so nothing has checked the work of " + text.Name(l.Run.Queue[0].ID) + ". It is kept, and has not landed."})
	}
	absent := false
	if !l.world.Merging && !l.world.Frozen {
		branch, err := l.followBranch(l.ctx, false)
		absent, l.world.Unchecked = branch.absent, l.world.Unchecked || branch.moved
		l.watch.stale = l.watch.stale || branch.moved
		if err != nil {
			l.freeze(failure(err))
		} else if branch.squashed != nil {
			l.freeze(branch.squashed)
		}
	}
	l.obey()
	d := l.decide()
	if absent && (len(d.Start)+len(d.Merge) > 0 || d.Baseline && len(l.baselineGates()) == 0) {
		if err := l.createBranch(l.ctx); err != nil && !errors.Is(err, git.ErrMoved) {
			l.freeze(failure(err))
		}
		return l.step()
	}
	var jobs []worker.Job
	for _, u := range d.Start {
		jobs = append(jobs, l.begin(u, d.ShareUSD))
	}
	synced := l.journal.Sync()
	if synced != nil {
		// The jobs find their context ended, and report back without starting an agent.
		l.abort(failure(synced))
	}
	for _, job := range jobs {
		l.jobs <- job
	}
	if d.Baseline {
		l.startBaseline()
	}
	if len(d.Merge) > 0 {
		l.startMerge(d.Merge)
	}
	if d.Prove != nil {
		l.startProof(*d.Prove)
	}
	if d.Audit {
		l.startAudit()
	}
	if d.ProveMerged {
		l.proveMerged()
	}
	if d.Stop != nil {
		l.watch.due = time.Time{}
	}
	if synced == nil {
		l.follow()
	}
	if d.Stop == nil {
		return nil
	}
	return l.awaitSource(d.Stop)
}
