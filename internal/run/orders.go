package run

import (
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// takeOrders obeys the commands that other processes have sent.
func (l *loop) takeOrders() {
	for _, order := range l.env.Host.Orders() {
		switch {
		case order.Now:
			l.cancelAll(sched.OnStopOrder())
		case order.Stop:
			l.Notes = append(l.Notes, "Stopping: running attempts will finish and land.")
			l.stopStarting(sched.OnStopOrder())
		default:
			l.orders = append(l.orders, order)
		}
	}
}

// obey carries out `land`, `skip`, `answer`, `retry` and `revert`. An order waits while the work that it replaces is being cancelled.
func (l *loop) obey() {
	if l.work.Err() != nil {
		return // their senders take over once we have gone
	}
	l.recallReverted()
	l.orders = slices.DeleteFunc(l.orders, func(o state.Order) bool {
		if o.Retry != nil {
			return l.retryLive(*o.Retry)
		}
		if o.Revert != nil {
			return l.startRevert(o.Revert)
		}
		l.record(sched.Answered(l.Run, o.Answers)...)
		done := true
		for _, id := range o.Skip {
			switch u := l.Run.Unit(id); {
			case u == nil || u.State.Done():
			case l.recall(u):
				l.move(sched.GiveUp(u))
			default:
				done = false
			}
		}
		if o.Land == nil {
			return done
		}
		// The sender sees an obstacle for itself.
		if u := l.Run.Unit(o.Land.Unit); u != nil && sched.Obstacle(l.Run, u) == nil {
			if done = !l.world.NoLanding && l.recall(u); done {
				l.beginByHand(u, *o.Land)
			}
		}
		return done
	})
}

// recall interrupts the work on u, and reports whether none is in flight.
func (l *loop) recall(u *state.Unit) bool {
	switch {
	case u.State == state.Running:
		l.workers.open[u.Last().Key].cancel()
	case u.State == state.Queued && l.world.Merging:
		l.merger.cancel()
	default:
		return true
	}
	return false
}

// beginByHand checks the user's work at once: it needs no agent, so no limit on agents holds it up.
func (l *loop) beginByHand(u *state.Unit, work state.HandWork) {
	l.record(state.Event{Begin: &state.Begin{Unit: u.ID, Key: work.Key, Base: l.Run.Tip, Role: state.ByHand, Rung: string(state.ByHand), Tree: work.Tree}})
	ctx, request := l.track(u, time.Now())
	request.Prior, request.SkipAgent, request.NoAgent = work.Commit, true, true
	if err := l.env.Journal.Sync(); err != nil {
		l.cancelAll(sched.OnError(err))
	}
	l.runBeside(ctx, request, l.env.Local.Run)
}
