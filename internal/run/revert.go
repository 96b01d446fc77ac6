package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// startRevert gives the merger's next turn to an order, and reports whether there is nothing to do.
// Otherwise the order stays until its job has ended, so that one which is interrupted begins again.
func (l *loop) startRevert(order *state.Revert) (done bool) {
	if err := l.Run.CheckSynced(); err != nil {
		l.record(state.Event{Refusal: &state.Refusal{Key: order.Key, Reason: err.Error()}})
		return true
	}
	units := sched.Revertible(l.Run, order.Units)
	if len(units) == 0 || l.world.Merging || l.world.NoLanding {
		return len(units) == 0
	}
	job := l.revertJob(units)
	l.onMerger("reverting "+text.Count(len(units), "unit"), func(ctx context.Context) (func(), error) {
		result, err := l.env.Reviewer.Revert(ctx, job)
		if err != nil {
			return nil, err
		}
		return func() { l.reverted(order, result) }, nil
	})
	return false
}

func (l *loop) revertJob(units []*state.Unit) RevertJob {
	s, tip := l.Setup, l.Run.Tip
	job := RevertJob{Base: l.Run.Since(), Tip: tip, Flaky: sched.Flaky(l.Run), OnGate: l.onGate}
	going, dependent := map[*state.Unit]bool{}, map[*state.Unit]bool{}
	for _, u := range units {
		going[u] = true
	}
	for _, u := range sched.BuiltOn(units) {
		dependent[u] = true
	}
	// The run's gates hold only between a migration's first and last steps. Outside them, they are the units' own.
	if !slices.ContainsFunc(l.Run.Units, func(u *state.Unit) bool {
		return u.Kind == state.Before && going[u] || u.Kind == state.After && u.Landing != "" && !going[u]
	}) {
		job.Gates, job.Ratchets = s.SharedGates(tip), s.SharedRatchets()
	}
	for _, u := range l.Run.Units {
		if u.Landing == "" {
			continue
		}
		checks := s.Checks(s.Unit(u.ID), tip)
		work := RevertUnit{Work: workOf(u), Subject: s.TaskSubject(u), Dependent: dependent[u]}
		work.Gates = slices.DeleteFunc(slices.Concat(checks.Gates, checks.MergeGates), func(g string) bool {
			return slices.Contains(job.Gates, g) || going[u] && slices.Contains(s.Unit(u.ID).Gates, g)
		})
		if going[u] {
			job.Units = append(job.Units, work)
		} else if len(work.Gates) > 0 {
			job.Others = append(job.Others, work)
		}
	}
	return job
}

func (l *loop) reverted(order *state.Revert, result RevertResult) {
	l.orders = slices.DeleteFunc(l.orders, func(o state.Order) bool { return o.Revert == order })
	if result.Refusal != "" {
		l.record(state.Event{Refusal: &state.Refusal{Key: order.Key, Reason: result.Refusal}})
		return
	}
	tip := result.Reverts[len(result.Reverts)-1].Commit
	l.warn(result.Warning)
	l.noteFindings(tip)
	for _, revert := range result.Reverts {
		if u := l.Run.Unit(revert.Unit); u != nil {
			l.record(sched.AfterRevert(u, revert.Commit))
		}
	}
	l.record(state.Event{Tip: tip})
	l.watch.stale = true
}

// recallReverted interrupts the attempts at units that have been reverted meanwhile.
func (l *loop) recallReverted() {
	for _, u := range l.Run.Running {
		if u.RevertedBy != "" {
			l.recall(u)
		}
	}
}
