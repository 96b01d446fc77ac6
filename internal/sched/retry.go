package sched

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	// maxRepeats of one error end a unit, whatever attempts it has left.
	maxRepeats = 3
	// freeConflicts cost no attempt: losing a race is not the unit's fault.
	freeConflicts = 3
)

// ByCodemod reports whether u's next attempt is the codemod's.
func ByCodemod(u *state.Unit, p Policy) bool {
	return p.Codemod && !u.Escalated && !u.Commenting && (u.Kind == state.Files || u.Kind == state.Story) && (u.Prior == "" || u.Role() == state.ByCodemod)
}

// AfterAttempt moves a unit on from an attempt that did not fail.
func AfterAttempt(u *state.Unit, result worker.Result) state.Move {
	if u.RevertedBy != "" {
		return reverted(u, u.RevertedBy)
	}
	m := state.Move{Unit: u.ID, To: state.Pending}
	if result.Outcome == worker.Interrupted && result.Question != "" {
		result.Outcome = worker.Asked // the question has been paid for
	}
	switch result.Outcome {
	case worker.Asked:
		m.To, m.Reason = state.Asking, result.Question
	case worker.Passed:
		m.To = state.Queued
	case worker.Skipped:
		m.To, m.Reason = state.Skipped, cmp.Or(result.Failure.Reason, "--done-when already holds")
	case worker.Unchanged:
		m.To, m.Reason = state.Unchanged, "the agent changed nothing"
		if u.Landing != "" {
			m.To, m.Reason, m.Commit = state.Landed, "the agent changed nothing more", u.Landing
		}
	case worker.Refused, worker.Limited, worker.Throttled, worker.Overage, worker.OverBudget:
		m.Reason = result.Failure.Reason
	case worker.Interrupted, worker.Failed:
		fallthrough
	default: // a runner that fails may give no outcome
		m.Reason, m.Cause = "interrupted", state.CauseInterrupted
	}
	if m.To == state.Pending && u.Role() == state.ByHand {
		return AfterFailure(u, Policy{}, state.Failure{Reason: "`land` was interrupted"}, 0)
	}
	return m
}

// AfterFailure charges a unit an attempt, and gives it another if it has one.
// cost is the attempt's, if it is not yet recorded.
func AfterFailure(u *state.Unit, p Policy, f state.Failure, cost float64) state.Move {
	if u.RevertedBy != "" {
		return reverted(u, u.RevertedBy)
	}
	m := state.Move{Unit: u.ID, To: state.Pending, Reason: f.Reason, Failure: &f}
	switch {
	case u.Role() == state.ByHand:
		m.To, m.Free = state.Failed, true // it goes back to the user, not to an agent
	case u.Role() == state.ByCodemod:
		m.Free, m.Reason = true, "after the codemod, "+f.Reason
	case u.Spent+1 >= p.Attempts:
		m.To = state.Failed
	case exhausted(u, p, cost):
		m.To, m.Reason = state.Failed, remarked(f, fmt.Sprintf("--unit-budget $%.2f is spent", p.UnitBudgetUSD))
	case stuckOnDenial(u, p, f):
		m.To, m.Reason = state.Failed, f.Reason+" (the same denial twice)"
	case u.RepeatsWith(f) >= maxRepeats && u.Spent+1 >= p.Models:
		m.To, m.Reason = state.Failed, remarked(f, fmt.Sprintf("the same error %d times", maxRepeats))
	}
	return m
}

// remarked is f's reason with why it is final, before any denials.
func remarked(f state.Failure, why string) string {
	wrong, denials := f.SplitDenials(f.Reason)
	return strings.Join(append([]string{wrong + " (" + why + ")"}, denials...), "; ")
}

// stuckOnDenial reports whether an attempt was denied what the one before it was, and found no
// other way to do anything. A stronger model might, so each gets its turn.
func stuckOnDenial(u *state.Unit, p Policy, f state.Failure) bool {
	return f.NoEdits && u.Failure != nil && u.Spent > 0 && u.Spent+1 >= p.Models &&
		slices.ContainsFunc(f.Denied, func(action string) bool { return slices.Contains(u.Failure.Denied, action) })
}

// AfterConflict sends a unit back to a worker, with the contested paths reserved.
func AfterConflict(u *state.Unit, p Policy, paths []string) state.Move {
	m := state.Move{Unit: u.ID, To: state.Pending, Reason: worker.Conflicting + text.List(paths)}
	if byHand := u.Role() == state.ByHand; byHand || u.Conflicts >= freeConflicts {
		m = AfterFailure(u, p, state.Failure{Reason: m.Reason, Merged: !byHand}, 0)
	}
	if m.Cause = state.CauseConflict; u.Role() != state.ByHand {
		m.Conflict, m.Fresh = paths, !p.Model || u.Role() == state.ByCodemod
	}
	return m
}
