package sched

import (
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// Revive returns the failed and unchanged units to work if their approach or their
// own wording has changed; with the same, they would only fail again. A new task
// or agent starts afresh, so that the canaries test it and not the old one's remains.
func Revive(r *state.Run, now state.Approach) []state.Move {
	var moves []state.Move
	for _, u := range r.Units {
		if reworded := u.StartedTaskHash != u.TaskHash; (u.State == state.Failed || u.State == state.Unchanged) && (u.Approach != now || reworded) {
			// A loop's edits are hours of work on a task that has only been amended.
			fresh := u.Kind != state.Loop && (u.Approach.Task != now.Task || u.Approach.Agent != now.Agent || reworded)
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Renew: true, Fresh: fresh})
		} else {
			moves = append(moves, AfterNotes(u)...)
		}
	}
	return moves
}

// AfterNotes returns a failed story to work, from its last edits, if its notes have changed since its last attempt began.
func AfterNotes(u *state.Unit) []state.Move {
	if u.State != state.Failed || u.StartedNotesHash == u.NotesHash {
		return nil
	}
	return []state.Move{{Unit: u.ID, To: state.Pending, Reason: "its notes were edited", Renew: true}}
}

// FollowSource brings units in line with their source, which says which are done
// and how each is worded. It leaves running units alone.
func FollowSource(r *state.Run, done func(id string) bool) []state.Move {
	var moves []state.Move
	for _, u := range r.Units {
		switch m := (state.Move{Unit: u.ID, To: state.Pending}); {
		case u.Deleted && !u.State.Done() && u.State != state.Running:
			moves = append(moves, deleted(u))
		case u.Kind == state.Files || u.State == state.Running:
		case done(u.ID) && !u.State.Done() && !u.Redo:
			m.To, m.Reason, m.Cause = state.Skipped, "marked done in the PRD", state.CauseMarkedDone
			moves = append(moves, m)
		case !done(u.ID) && u.State == state.Skipped && u.Cause == state.CauseMarkedDone:
			m.Renew = true
			moves = append(moves, m)
		case u.StartedTaskHash != "" && u.StartedTaskHash != u.TaskHash && (u.State == state.Queued || u.State == state.Pending || u.State == state.Asking):
			m.Reason, m.Renew, m.Rework = "reworded", true, true
			moves = append(moves, m)
		}
	}
	return moves
}

// WithNeeds returns the chosen units and all that they still need, each once.
func WithNeeds(chosen []*state.Unit) []*state.Unit {
	return closure(chosen, (*state.Unit).Needs, func(u *state.Unit) bool { return !u.State.Done() })
}

// closure follows edges from units, through those that pass.
func closure(units []*state.Unit, edges func(*state.Unit) []*state.Unit, pass func(*state.Unit) bool) []*state.Unit {
	var all []*state.Unit
	seen := map[*state.Unit]bool{}
	add := func(u *state.Unit) {
		if !seen[u] {
			seen[u], all = true, append(all, u)
		}
	}
	for _, u := range units {
		add(u)
	}
	for i := 0; i < len(all); i++ {
		for _, next := range edges(all[i]) {
			if pass(next) {
				add(next)
			}
		}
	}
	return all
}

// Outdated returns the units of which plan cancels the work: it removes them, rewords them, sets them aside or marks them done.
func Outdated(r *state.Run, plan planner.Plan) map[string]bool {
	outdated := map[string]bool{}
	for _, u := range slices.Concat(r.Running, r.Queue) {
		outdated[u.ID] = true
	}
	aside := setAside(r, plan.Units)
	for _, u := range plan.Units {
		if known := r.Unit(u.ID); known != nil && aside[u.ID] == "" && u.Wording == known.TaskHash && (!u.Done || known.Redo) {
			delete(outdated, u.ID)
		}
	}
	return outdated
}

// patience is how long a run that has nothing else to do waits for its source to be whole again.
const patience = time.Minute

// A SourceState is how the source stands when the run is about to end.
type SourceState struct {
	Changed bool
	// Broken is why it cannot be read, and Waited how long that alone has kept the run going.
	Broken error
	Waited time.Duration
}

// HoldEnding holds back the end of a run whose source is half saved or has just changed. It returns nil to wait.
func HoldEnding(w World, stop *state.Stop, s SourceState) *state.Stop {
	switch {
	case w.Stop != nil && stop.State == state.Finished && w.Stop.Reason == state.PauseError:
		return w.Stop
	case w.Stop != nil, !s.Changed && s.Broken == nil:
		return stop
	case !s.Changed && s.Waited > patience:
		return OnError(s.Broken)
	}
	return nil
}
