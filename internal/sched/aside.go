package sched

import (
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// wanted reports whether u is to be done, unless its source says otherwise.
func wanted(u *state.Unit) bool { return !u.State.Done() || u.Cause == state.CauseMarkedDone }

// setAside returns, by id, why each unit of a plan is not to be done: its source says so, or it declares a
// dependency on one that is deferred. That does not hold for a unit that is done, or that the user has asked for with `retry`.
func setAside(r *state.Run, units []planner.Unit) map[string]string {
	open := func(u planner.Unit) bool {
		known := r.Unit(u.ID)
		return !u.Done && (known == nil || !known.Redo && (wanted(known) || known.State == state.Abandoned))
	}
	reasons := map[string]string{}
	type waiter struct{ id, reason string }
	var deferred []waiter
	for _, u := range units {
		if u.Aside == "" || !open(u) {
			continue
		}
		reasons[u.ID] = u.Aside + " in the task list"
		if u.Deferred {
			deferred = append(deferred, waiter{u.ID, "needs " + text.Name(u.ID) + ", which is " + u.Aside})
		}
	}
	if len(deferred) == 0 {
		return reasons
	}
	dependents := map[string][]string{}
	for _, u := range units {
		if open(u) {
			for _, need := range u.DependsOn {
				dependents[need] = append(dependents[need], u.ID)
			}
		}
	}
	for i := 0; i < len(deferred); i++ {
		for _, id := range dependents[deferred[i].id] {
			if reasons[id] == "" {
				reasons[id], deferred = deferred[i].reason, append(deferred, waiter{id, deferred[i].reason})
			}
		}
	}
	return reasons
}

// FollowAside gives up the units that their source sets aside, and takes up again those that it
// no longer does. It leaves alone those that are running, and those that the user gave up.
func FollowAside(r *state.Run, units []planner.Unit) []state.Move {
	var moves []state.Move
	reasons := setAside(r, units)
	for _, u := range r.Units {
		switch reason := reasons[u.ID]; {
		case reason == "" && u.Cause == state.CauseSetAside:
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Renew: true})
		case reason == "" || u.State == state.Running:
		case wanted(u) || u.Cause == state.CauseSetAside && u.Reason != reason:
			moves = append(moves, state.Move{Unit: u.ID, To: state.Abandoned, Reason: reason, Cause: state.CauseSetAside})
		}
	}
	return moves
}
