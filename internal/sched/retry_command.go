package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A RetryRequest is what `retry` was asked for.
type RetryRequest struct {
	// Hash stands for the arguments that choose the units, and All says that there are none.
	Hash string
	All  bool
	// Hint, if set, replaces the guidance that the units carry.
	Hint *string
}

// A RetryPlan is what a `retry` does.
type RetryPlan struct {
	// Start has the units that the process is limited to.
	Start state.Start
	Moves []state.Move
	// Renewed are those whose edits --fresh drops.
	Renewed     []string
	HasCanaries bool
}

// RepeatsRetry reports whether the same command was cut short, and is now to be finished.
func RepeatsRetry(r *state.Run, request RetryRequest) bool {
	return retryIsOpen(r) && r.Start.Retry.Request == request.Hash
}

// PlanRetry renews the chosen units. A repeated retry keeps to the units that it first chose, and what has
// been done in it stands, unless that did not land and the user has since changed the approach or the hint.
func PlanRetry(r *state.Run, p Policy, start state.Start, request RetryRequest, chosen []*state.Unit) RetryPlan {
	var plan RetryPlan
	var scope []*state.Unit
	repeated := RepeatsRetry(r, request)
	if repeated {
		start.Retry, start.Only = r.Start.Retry, r.Start.Only
		outdated := slices.DeleteFunc(known(r, start.Retry.Units), func(u *state.Unit) bool {
			return u.State != state.Failed && u.State != state.Pending ||
				start.Approach == r.Start.Approach && u.StartedTaskHash == u.TaskHash && (request.Hint == nil || *request.Hint == u.Hint)
		})
		plan.Moves, _ = renew(outdated)
		plan.Renewed, scope = state.IDs(outdated), known(r, start.Only)
	} else {
		if request.All {
			start.Only = unfinished(r)
		}
		start.Retry = &state.Retry{Request: request.Hash, Units: slices.Concat(start.Only, state.IDs(chosen))}
		plan.Moves, scope = renew(chosen)
		plan.Renewed, start.Only = start.Retry.Units, append(start.Only, state.IDs(scope)...)
	}
	start.Recount = r.Starts >= p.MaxStarts && (!repeated || r.Reason == state.PauseIterations)
	// A large retry tries a few first, and the files that a failed first step held back have never had any.
	switch plan.HasCanaries = len(start.Only) > manyUnits || slices.ContainsFunc(scope, func(u *state.Unit) bool { return u.Kind == state.Before }); {
	case repeated:
	case plan.HasCanaries:
		start.Canary = &state.Canary{}
	case start.Canary == nil:
		start.Canary = &state.Canary{Landed: r.Canary.Landed}
	}
	plan.Start = start
	return plan
}

// DropEdits has those of the units that are pending start over.
func DropEdits(r *state.Run, ids []string) (moves []state.Move) {
	for _, u := range known(r, ids) {
		if u.State == state.Pending {
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Renew: true, Fresh: true})
		}
	}
	return moves
}

// known returns the units of ids that are still in the plan.
func known(r *state.Run, ids []string) (units []*state.Unit) {
	for _, id := range ids {
		if u := r.Unit(id); u != nil {
			units = append(units, u)
		}
	}
	return units
}

// retryIsOpen reports whether the latest command was a retry that did not come to
// its end. Failing canaries and the breaker are an end: they ask for another retry.
func retryIsOpen(r *state.Run) bool {
	switch {
	case r.Start.Retry == nil || r.State == state.Finished:
		return false
	case r.State == state.Paused:
		return !slices.Contains([]state.PauseReason{state.PausePending, state.PauseCanary, state.PauseBreaker}, r.Reason) && len(unfinished(r)) > 0
	}
	return true
}

// unfinished are the units that the latest command was limited to and did not get done.
func unfinished(r *state.Run) []string {
	return slices.DeleteFunc(slices.Clone(r.Start.Only), func(id string) bool {
		u := r.Unit(id)
		return u == nil || u.State != state.Pending && u.State != state.Queued
	})
}

// renew gives the chosen units their attempts again. Its scope adds what they still need, and the
// units that they blocked.
func renew(chosen []*state.Unit) (moves []state.Move, scope []*state.Unit) {
	scope = WithNeeds(chosen)
	for _, u := range scope {
		if u.State != state.Blocked && u.State != state.Queued {
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Renew: true, Redo: u.State.Done()})
		}
	}
	return moves, closure(scope, (*state.Unit).Dependents, func(u *state.Unit) bool { return u.State == state.Blocked })
}
