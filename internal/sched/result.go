package sched

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// An Ending is what follows from an attempt.
type Ending struct {
	Move state.Move
	// Pause, if set, starts nothing more.
	Pause *state.Stop
}

// AfterResult decides what becomes of a unit whose attempt has ended, and whether the run goes on.
// signature tells the result's failure from other errors.
func AfterResult(u *state.Unit, p Policy, result worker.Result, signature string) Ending {
	e := Ending{Move: AfterAttempt(u, result)}
	switch result.Outcome {
	case worker.Refused:
		e.Pause = paused(state.PauseAgent, result.Failure.Reason)
	case worker.Overage:
		e.Pause = paused(state.PauseOverage, result.Failure.Reason)
	case worker.Failed:
		e.Move = AfterFailure(u, p, state.FailureOf(result.Failure, signature), result.Dollars())
		if e.Move.Cause == "" && strings.HasPrefix(result.Failure.Reason, worker.Conflicting) { // as worker documents
			e.Move.Cause = state.CauseConflict
		}
	case worker.Asked:
		e.Move = afterQuestion(u, p, result)
	case worker.OverBudget:
		// Running out of its share of the run's budget is not the unit's fault, unless it bought nothing.
		if p.BudgetUSD == 0 || result.Dollars() == 0 || exhausted(u, p, result.Dollars()) {
			e.Move = AfterFailure(u, p, state.FailureOf(result.Failure, ""), result.Dollars())
		}
	case worker.Passed, worker.Skipped, worker.Unchanged, worker.Interrupted, worker.Limited, worker.Throttled:
	}
	// opencode knows the price of some models only, which shows no sooner than this.
	if e.Pause == nil && u.Last().BudgetUSD > 0 && result.CostUSD == nil && result.InputTokens > 0 {
		e.Pause = paused(state.PauseAgent, "The budget cannot be kept, since the agent reported no cost; give its dollars per million input and output tokens, as in --price 1.25,10.")
	}
	return e
}

// Blameless turns an attempt that failed through no fault of its work into an interrupted one.
func Blameless(u *state.Unit, result worker.Result) worker.Result {
	if result.Outcome = worker.Interrupted; !u.Last().ByModel() && !result.AgentDone && !result.Unclaimed {
		result.Commit, result.Paths, result.Summary, result.Ticked = "", nil, "", nil // a command starts over
	}
	return result
}

// Escaped warns of the commits that a unit's agent got onto branches in spite of the hook, and
// pauses for one on the run's. Others may have built on them by now, so taking them off is the user's decision.
func Escaped(r *state.Run, unit string, commits map[string]string) (warnings []string, pause *state.Stop) {
	for _, branch := range slices.Sorted(maps.Keys(commits)) {
		message := fmt.Sprintf("The agent of %s got past our hook and put its commit %.10s on %s, without our checks.", text.Name(unit), commits[branch], text.Name(branch))
		if warnings = append(warnings, message); branch == r.Branch {
			pause = paused(state.PauseUngated, message+" Take it off the branch, or leave it there as if it were yours; then carry on.")
		}
	}
	return warnings, pause
}

// ErrDiskFull is wrapped by the error of a command that failed for lack of space.
var ErrDiskFull = errors.New("the disk is full")

// OnError is the pause for a fault of git, the disk or a worktree.
func OnError(err error) *state.Stop {
	stop := paused(state.PauseError, err.Error())
	if errors.Is(err, ErrDiskFull) {
		stop.Cause = state.CauseDiskFull
	}
	return stop
}

// OnStopOrder is the pause for `stop`.
func OnStopOrder() *state.Stop { return paused(state.PauseStopped, "") }

// Ungated pauses a new project whose next unit to land nothing has checked. hasOwn tells the units that bring gates.
func Ungated(r *state.Run, hasOwn func(id string) bool) *state.Stop {
	if len(r.Queue) == 0 || hasOwn(r.Queue[0].ID) {
		return nil
	}
	return paused(state.PauseGates, "The project still has no gates, so nothing has checked the work of "+text.Name(r.Queue[0].ID)+". It is kept, and has not landed.")
}
