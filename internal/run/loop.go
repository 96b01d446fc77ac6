package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A loop is the goroutine that owns the run. Other goroutines reach it only through post.
type loop struct {
	*Session
	observer Observer
	inbox    chan func()
	// again asks for another step at once.
	again bool
	// hasForecast is set from when a forecast is made until it is told.
	hasForecast bool
	// ctx outlasts an interruption, for what must still be recorded. work is
	// for the workers and the merger, and interrupt ends it.
	ctx, work context.Context
	interrupt context.CancelFunc
	// background is what runs beside the workers and the merger.
	background sync.WaitGroup

	world   sched.World
	limiter *sched.StartLimiter
	// orders are `land` and `skip`, still to be carried out.
	orders []state.Order
	// followed is the latest tip with whose findings all units were compared.
	followed string
	// refusal is a fault of the set-up that showed before any agent had started.
	refusal error
	live    view.Live
	// verifying are the verifications in flight, oldest first.
	verifying []*state.Verification

	workers    workers
	merger     mergerState
	screenings screenings
	watch      sourceWatch
}

// Drive runs the session until the run is finished or paused, or ctx ends. The
// error is a Refusal, or says that even the pause could not be journalled.
func (s *Session) Drive(ctx context.Context, observer Observer) error {
	jobs := s.Setup.Settings.Jobs
	l := &loop{Session: s, observer: observer, inbox: make(chan func(), 256), ctx: context.WithoutCancel(ctx), orders: s.options.Orders,
		world: sched.World{NeedsBaseline: true, StopAfter: s.stopAfter, Screener: &sched.Screener{Fleet: s.Setup.OnFleet()}}, limiter: sched.NewStartLimiter(s.Setup.StartLimits(), s.Run),
		live: view.Live{Workers: map[string]view.Activity{}}, watch: sourceWatch{stale: true},
		workers: workers{jobs: make(chan worker.Job, jobs), open: map[string]openAttempt{}}, merger: mergerState{jobs: make(chan func(), 1)}}
	l.limiter.Saw(s.Run.Windows, wallClock()) // or each resume would start a round past --max-usage
	l.work, l.interrupt = context.WithCancel(l.ctx)
	l.screenings.ctx, l.screenings.cancel = context.WithCancel(l.work)
	defer l.dropProof()
	defer l.background.Wait()
	defer l.interrupt()

	var runner worker.Runner = s.env.Local
	if s.env.Fleet != nil {
		runner = s.env.Fleet
	}
	rendering, stopRendering := context.WithCancel(l.ctx)
	var group errgroup.Group
	group.Go(func() error { return observer.Render(rendering) })
	group.Go(func() error {
		worker.Serve(l.workers.jobs, worker.PoolOptions{Runner: runner, Jobs: jobs,
			OnProgress: func(key string, p worker.Progress) { l.post(func() { l.progress(key, p) }) },
			OnResult:   func(key string, r worker.Result, err error) { l.post(func() { l.ended(key, r, err) }) },
		})
		return nil
	})
	group.Go(func() error {
		for job := range l.merger.jobs {
			job()
		}
		return nil
	})
	group.Go(func() error {
		defer stopRendering()
		defer close(l.merger.jobs)
		defer close(l.workers.jobs)
		return l.drive(ctx.Done())
	})
	return group.Wait()
}

func (l *loop) post(f func()) { l.inbox <- f }

func (l *loop) drive(signal <-chan struct{}) error {
	ticker := time.NewTicker(l.env.Tick)
	defer ticker.Stop()
	l.env.Host.Start()
	l.attach()
	// A run without a journal is planned where its first unit landed, and the branch may have left that base since.
	if l.Run.Keys == 0 && l.stopAfter == nil {
		if err := l.followBase(); err != nil {
			l.stopLanding(sched.OnError(err))
		}
	}
	for {
		if stop := l.step(); stop != nil {
			return l.finish(stop)
		}
		if l.again {
			l.again = false
			continue
		}
		select {
		case f := <-l.inbox:
			f()
		case <-ticker.C:
			l.recordInFlight()
			l.live.Idle = view.Idle(sched.WhyIdle(l.Run, l.policy(), l.world))
			l.live.Verifications = l.liveVerifications()
			l.observer.Tick(l.Run, l.live)
			l.take(l.env.Host.Tick(l.work, l.live))
			l.prepareWorktrees(sched.WorktreesAhead(l.Run, l.policy(), l.longestAgent()))
		case <-signal:
			signal = nil
			l.world.Stop = &state.Stop{State: state.Interrupted}
			l.cancelAll(l.world.Stop)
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
	l.world.Replanning = !l.replan()
	if l.Setup.Gates.ToBeFound() {
		l.stopLanding(sched.Ungated(l.Run, func(id string) bool { return len(l.Setup.Unit(id).Gates) > 0 }))
	}
	hasBranch := true
	if !l.world.Merging && !l.world.NoLanding {
		moved, exists, pause, err := l.followBranch(l.ctx, false)
		hasBranch, l.world.NeedsBaseline, l.watch.stale = exists, l.world.NeedsBaseline || moved, l.watch.stale || moved
		if moved && err == nil {
			l.world.Screener.Reset()
			err = l.followBase()
		}
		if l.stopLanding(pause); err != nil {
			l.stopLanding(sched.OnError(err))
		}
	}
	l.reviveNoted()
	l.obey()
	if l.Run.Sync != nil {
		if !l.world.Merging {
			l.record(sched.DropUnwanted(l.Run)...)
		}
	} else if l.followed != l.Run.Tip {
		l.followed = l.Run.Tip
		l.followFindings(l.Run.Units...)
	}
	l.merged(sched.Round{Rejected: l.world.Screener.Follow(l.Run, l.policy(), l.world)})
	d := l.decide()
	// The branch is made only once there is work for it, so that a run which is
	// refused at its baseline leaves none stuck at the commit that failed.
	if !hasBranch && (len(d.Start)+len(d.Merge) > 0 || d.Baseline && len(l.baselineGates())+len(l.baselineRatchets()) == 0) {
		if err := l.env.Branch.Create(l.ctx, l.Run); err != nil && !errors.Is(err, merge.ErrMoved) {
			l.stopLanding(sched.OnError(err))
		}
		return l.step()
	}
	screens := l.world.Screener.Start(l.Run, l.policy(), l.world, &d)
	jobs := l.beginAll(d.Start, d.ShareUSD)
	synced := l.env.Journal.Sync()
	if synced != nil {
		// The jobs find their context ended, and report back without starting an agent.
		l.cancelAll(sched.OnError(synced))
	}
	for _, job := range jobs {
		l.workers.jobs <- job
	}
	l.startGates(d)
	l.startScreens(screens)
	if d.Stop != nil {
		l.watch.due = time.Time{}
	}
	if synced == nil {
		l.publish()
	}
	if d.Stop == nil {
		return nil
	}
	return l.awaitSource(d.Stop)
}

// decide asks the scheduler, and records the forecast and the waits that its answer rests on.
func (l *loop) decide() sched.Decision {
	r := l.Run
	// `land` and `skip` start no agent, and leave the forecast to the command that does.
	if l.stopAfter == nil && sched.ForecastDue(r, l.policy()) {
		l.record(state.Event{Forecast: new(sched.Project(r, l.Shape().SpeedUp))})
		l.hasForecast = true
	}
	allowance := l.limiter.Allow(len(r.Running), wallClock())
	if was := l.world.Allowance; was != nil && was.Agent != allowance.Agent && allowance.Starts > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("%s takes over from %s.", allowance.Agent, was.Agent))
	}
	l.world.Allowance, l.world.Now = &allowance, wallClock()
	d := sched.Next(r, l.policy(), l.world)
	var wait state.Wait
	if d.Waiting {
		wait = allowance.Wait
	}
	if wait.Reason != r.Wait.Reason || !wait.Until.Equal(r.Wait.Until) {
		l.record(state.Event{Wait: &wait})
		if wait.Reason != "" {
			l.Notes = append(l.Notes, view.Waiting(wait))
		}
	}
	return d
}

// publish lets everything that follows events follow, once they are durable.
func (l *loop) publish() {
	changes := l.changes
	l.changes = nil
	l.tell()
	l.watch.stale = l.watch.stale || slices.ContainsFunc(changes, func(c state.Change) bool { return c.State == state.Landed })
	l.failOn(l.env.Host.WriteProgress(changes))
	l.markSource()
	l.observer.Changed(l.Run, changes)
	if l.hasForecast && l.Run.Forecast != nil { // after the canaries that it rests on
		l.observer.Note(view.Forecast(l.Run))
	}
	l.hasForecast = false
}

func (l *loop) tell() {
	for _, note := range l.Notes {
		l.observer.Note(note)
	}
	for _, warning := range l.Warnings {
		l.observer.Warn(warning)
	}
	l.Notes, l.Warnings = nil, nil
}

func (l *loop) take(r Report) {
	for _, write := range r.Writes {
		l.record(state.Event{Outside: &write})
	}
	l.Notes, l.Warnings = append(l.Notes, r.Notes...), append(l.Warnings, r.Warnings...)
}

func (l *loop) finish(stop *state.Stop) error {
	l.take(l.env.Host.BeforeStop(l.workers.agentStarted))
	l.record(state.Event{Stop: stop})
	if err := l.env.Journal.Sync(); err != nil {
		return err
	}
	l.publish()
	l.take(l.env.Host.AfterStop(l.work))
	l.tell()
	return l.refusal
}

// stopStarting lets what is in flight finish and land, and then ends the run with stop, unless that is nil. The first cause stands.
func (l *loop) stopStarting(stop *state.Stop) { l.world.Stop = cmp.Or(l.world.Stop, stop) }

// stopLanding is stopStarting that lands nothing more.
func (l *loop) stopLanding(stop *state.Stop) {
	l.stopStarting(stop)
	if stop != nil {
		l.world.NoLanding = true
		l.screenings.cancel()
	}
}

// cancelAll is stopLanding that also interrupts what is in flight.
func (l *loop) cancelAll(stop *state.Stop) {
	l.stopLanding(stop)
	l.interrupt()
}

// failOn stops starting for an error, if there is one, and warns at once since the run may be finishing anyway.
func (l *loop) failOn(err error) {
	if err != nil {
		l.observer.Warn(err.Error())
		l.stopStarting(sched.OnError(err))
	}
}

// wallClock drops the monotonic reading, which stands still while a laptop sleeps.
func wallClock() time.Time { return time.Now().Round(0) }
