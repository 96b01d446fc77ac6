package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// obstacle is why the user's work on u cannot land, if anything.
func obstacle(r *state.Run, u *state.Unit) error {
	if u.State == state.Landed {
		return fmt.Errorf("%s has landed already; commit further changes to %s yourself", text.Name(u.ID), r.Branch)
	}
	if open := slices.DeleteFunc(slices.Clone(u.Needs()), func(need *state.Unit) bool { return need.State.Done() }); len(open) > 0 {
		return fmt.Errorf("%s depends on %s; land, retry or skip that first", text.Name(u.ID), text.List(state.IDs(open)))
	}
	return nil
}

// obey carries out `land` and `skip`. An order waits while the work that it replaces is being cancelled.
func (l *loop) obey() {
	if l.work.Err() != nil {
		return // their senders take over once we have gone
	}
	l.orders = slices.DeleteFunc(l.orders, func(o state.Order) bool {
		done := true
		for _, id := range o.Skip {
			switch u := l.Run.Unit(id); {
			case u == nil || u.State.Done():
			case l.recall(u):
				l.move(state.Move{Unit: id, To: state.Abandoned, Reason: "given up with `skip`"})
			default:
				done = false
			}
		}
		if o.Land == nil {
			return done
		}
		// The sender sees an obstacle for itself.
		if u := l.Run.Unit(o.Land.Unit); u != nil && obstacle(l.Run, u) == nil {
			if done = !l.world.Frozen && l.recall(u); done {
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
		l.open[u.Last().Key].cancel()
	case u.State == state.Queued && l.world.Merging:
		l.cancelMerge()
	default:
		return true
	}
	return false
}

// beginByHand checks the user's work at once: it needs no agent, so no limit on agents holds it up.
func (l *loop) beginByHand(u *state.Unit, work state.HandWork) {
	l.record(state.Event{Begin: &state.Begin{Unit: u.ID, Key: work.Key, Base: l.Run.Tip, Rung: state.Hand, Tree: work.Tree}})
	ctx, cancel := context.WithCancel(l.work)
	l.open[work.Key] = openAttempt{unit: u, cancel: cancel}
	l.live.Workers[u.ID] = view.Activity{Stage: string(worker.StagePrepare), Since: time.Now()}
	request := l.request(u)
	request.Prior, request.SkipAgent, request.NoAgent = work.Commit, true, true
	if err := l.journal.Sync(); err != nil {
		l.abort(failure(err))
	}
	l.preparing.Go(func() {
		result, err := l.local.Run(ctx, request, func(p worker.Progress) { l.post(func() { l.progress(work.Key, p) }) })
		l.post(func() { l.ended(work.Key, result, err) })
	})
}

// startByHand takes over for `land` or `skip`. The run keeps its approach, its
// canaries and its pause, so that the next command finds them as they were.
func (s *Session) startByHand() {
	start, stop := s.Run.Start, s.Run.Stop
	start.Canary, start.Reforecast, start.Recount = nil, false, false
	if !retryIsOpen(s.Run) {
		start.Retry = nil
	}
	if stop.State == state.Active || stop.State == state.Interrupted {
		stop = state.Stop{State: state.Interrupted}
	} else if stop.State != state.Paused || stop.Reason == state.PausePending {
		stop = state.Stop{State: state.Paused, Reason: state.PausePending, Detail: "`land` and `skip` start no agent, so the other units wait."}
	}
	s.rest = &stop
	s.record(state.Event{Start: &start})
}

// takeOrders obeys the commands that other processes have sent.
func (l *loop) takeOrders() {
	for _, order := range l.Store.Receive(l.Run.ID) {
		stop := &state.Stop{State: state.Paused, Reason: state.PauseStopped}
		switch {
		case order.Now:
			l.abort(stop)
		case order.Stop:
			l.Notes = append(l.Notes, "Stopping: running attempts will finish and land.")
			l.halt(stop)
		default:
			l.orders = append(l.orders, order)
		}
	}
}
