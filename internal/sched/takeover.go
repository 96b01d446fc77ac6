package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Command is how a process takes over a run.
type Command int

const (
	// Begin starts a run on a source, or carries it on.
	Begin Command = iota
	// Resume carries on the latest run, past whatever paused it.
	Resume
	// Retry gives units of the latest run their attempts again.
	Retry
	// Manual carries out `land` or `skip`, and starts no agent.
	Manual
	// Sync moves the latest run onto a new base, and carries it on.
	Sync
)

// AcceptsSquash reports whether the command is the user's answer to a pause over a squashed branch.
func AcceptsSquash(r *state.Run, c Command) bool {
	return c == Sync || c == Resume && r.Reason == state.PauseSquashed
}

// TakeOver returns start, which describes a process's set-up, with what the run's counts become.
func TakeOver(r *state.Run, c Command, start state.Start) state.Start {
	start.Reviewed = r.Reason == state.PauseReview
	start.Reforecast = c == Retry || c == Resume && r.Reason == state.PauseForecast
	if start.Approach != r.Start.Approach && r.Keys > 0 {
		start.Canary = &state.Canary{}
	}
	return start
}

// TaskIsSpent reports whether every unit is done, and the one task that they shared has changed since.
func TaskIsSpent(r *state.Run, now state.Approach) bool {
	return r.Keys > 0 && now.Task != r.Start.Approach.Task && r.Count(state.Landed, state.Skipped) == len(r.Units) && r.Count(state.Landed) > 0
}

// Continue decides how Begin, Resume or Sync carries on: which units get new attempts, and what start becomes.
func Continue(r *state.Run, p Policy, c Command, start state.Start) (state.Start, []state.Move) {
	moves := Revive(r, start.Approach)
	if len(moves) > 0 {
		start.Canary = &state.Canary{}
	}
	moves = append(moves, withdrawQuestions(r, p, start.Approach)...)
	if c != Resume {
		return start, moves
	}
	// A run that has used up its iterations gets as many again.
	start.Recount = r.Starts >= p.MaxStarts
	for _, u := range r.Units {
		if u.Kind == state.Loop && (u.State == state.Failed || u.State == state.Pending && u.Spent >= p.Attempts) {
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Renew: true})
		}
	}
	if r.Reason == state.PauseCanary && start.Canary == nil {
		start.Canary = &state.Canary{Landed: r.Canary.Landed}
	}
	return start, moves
}

// Asked returns the names that limit the process. `resume` keeps those of --only until their units are done.
func Asked(r *state.Run, c Command, only []string) []string {
	if (c == Resume || c == Sync) && r.Reason != state.PausePending {
		return slices.DeleteFunc(slices.Clone(r.Start.Asked), func(id string) bool { return r.Unit(id) == nil })
	}
	return only
}

// TakeOverManually starts a process for `land` or `skip`, which is to end with stopAfter. The run
// keeps its approach, its canaries and its pause, so that the next command finds them as they were.
func TakeOverManually(r *state.Run) (start state.Start, stopAfter *state.Stop) {
	start = r.Start
	start.Canary, start.Reforecast, start.Recount = nil, false, false
	if !retryIsOpen(r) {
		start.Retry = nil
	}
	switch {
	case r.Sync != nil && r.Reason == state.PauseSync:
		return start, paused(state.PauseSync, "The sync onto "+r.Sync.Name+" is not over, and `land` and `skip` do not carry it on.")
	case r.State == state.Active || r.State == state.Interrupted:
		return start, &state.Stop{State: state.Interrupted}
	case r.State != state.Paused || r.Reason == state.PausePending:
		return start, paused(state.PausePending, "`land` and `skip` start no agent, so the other units wait.")
	}
	return start, new(r.Stop)
}

// Obstacle is why the user's work on u cannot land, if anything.
func Obstacle(r *state.Run, u *state.Unit) error {
	if u.State == state.Landed {
		return fmt.Errorf("%s has landed already; commit further changes to %s yourself", text.Name(u.ID), r.Branch)
	}
	if open := slices.DeleteFunc(slices.Clone(u.Needs()), func(need *state.Unit) bool { return need.State.Done() }); len(open) > 0 {
		return fmt.Errorf("%s depends on %s; land, retry or skip that first", text.Name(u.ID), text.List(state.IDs(open)))
	}
	return nil
}
