package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// AfterRevert is the event for a unit whose work a commit has taken off. One that is being done again is abandoned when its attempt ends.
func AfterRevert(u *state.Unit, commit string) state.Event {
	if u.State == state.Running {
		return state.Event{Shifted: &state.Landing{Unit: u.ID, RevertedBy: commit}}
	}
	return state.Event{Move: new(reverted(u, commit))}
}

func reverted(u *state.Unit, commit string) state.Move {
	return state.Move{Unit: u.ID, To: state.Abandoned, Reason: fmt.Sprintf("reverted by %.10s", commit), Cause: state.CauseReverted, Fresh: true}
}

// newlyReverted reports whether the run has yet to learn of a revert that the branch has. A unit that
// has been taken up again since has no landing, but neither has one that is new to the journal.
func newlyReverted(u *state.Unit, b Branch) bool {
	return b.Reverts[u.ID] != "" && !u.Reverted() && (u.Landing != "" || !b.Rewritten || len(u.History) == 0 && !u.Redo)
}

// Revertible returns those of ids that still have work on the branch.
func Revertible(r *state.Run, ids []string) []*state.Unit {
	return slices.DeleteFunc(known(r, ids), func(u *state.Unit) bool { return u.Landing == "" })
}

// BuiltOn returns what depends on the units, directly or not, and is none of them.
func BuiltOn(units []*state.Unit) []*state.Unit {
	return closure(units, (*state.Unit).Dependents, func(*state.Unit) bool { return true })[len(units):]
}

// RevertWarnings tell what becomes of the dependents of reverted units.
func RevertWarnings(units []*state.Unit) (warnings []string) {
	var landed, waiting []string
	for _, u := range BuiltOn(units) {
		if u.Landing != "" {
			landed = append(landed, u.ID)
		} else if !u.State.Done() {
			waiting = append(waiting, u.ID)
		}
	}
	if len(landed) > 0 {
		warnings = append(warnings, "Still on the branch, and dependent on what was reverted: "+text.List(landed)+". The gates pass; `revert` takes those off too.")
	}
	if len(waiting) > 0 {
		warnings = append(warnings, "Dependent on what was reverted, and now free to start without it: "+text.List(waiting)+". `skip` gives those up.")
	}
	return warnings
}

// Beyond returns those of a ratchet's findings that none of the earlier readings has as often.
func Beyond(findings []worker.Finding, earlier ...[]worker.Finding) (added []worker.Finding) {
	key := func(f worker.Finding) worker.Finding {
		return worker.Finding{File: f.File, Rule: f.Rule, Kind: f.Kind, Test: f.Test}
	}
	allowed := map[worker.Finding]int{}
	for _, reading := range earlier {
		counts := map[worker.Finding]int{}
		for _, f := range reading {
			counts[key(f)]++
			allowed[key(f)] = max(allowed[key(f)], counts[key(f)])
		}
	}
	for _, f := range findings {
		if allowed[key(f)]--; allowed[key(f)] < 0 {
			added = append(added, f)
		}
	}
	return added
}
