package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// manyUnits is the most that a retry or a new base sends to work without canaries.
const manyUnits = 10

// beforeRecheck is Next for a run that has come to a new base. What is queued lands first,
// and nothing starts until it is known which units need an agent.
func beforeRecheck(r *state.Run, w World) Decision {
	if w.Merging {
		return Decision{}
	}
	merge := batch(r, w)
	if w.NeedsBaseline && slices.ContainsFunc(merge, func(u *state.Unit) bool { return u.Kind != state.Before }) {
		return Decision{Baseline: true}
	}
	return Decision{Merge: merge, Recheck: len(merge) == 0}
}

// ClaimsDone reports whether the state of u says that its files need no work.
func ClaimsDone(u *state.Unit) bool {
	return u.Kind == state.Files && !u.Deleted && (u.State == state.Landed || u.State == state.Skipped)
}

// A Sighting is how the files of a unit stand on the tip.
type Sighting struct {
	// Files are those that the tip has, as it names them.
	Files []string
	// Offence says why they are not done, if they are not.
	Offence string
}

// Recheck sends the units whose files offend again back to work, and ends those that have none left.
// Units that have failed, were abandoned or came back unchanged stay so.
func Recheck(r *state.Run, seen map[string]Sighting) (moves []state.Move, done state.Recheck) {
	work := r.Count(state.Pending)
	for _, u := range r.Units {
		switch s, ok := seen[u.ID]; {
		case !ok:
		case len(s.Files) == 0 && u.State == state.Pending && u.Landing == "":
			moves = append(moves, deleted(u))
			work--
		case ClaimsDone(u) && len(s.Files) > 0 && (s.Offence != "" || u.Cause == state.CauseDeleted):
			m := state.Move{Unit: u.ID, To: state.Pending, Reason: s.Offence, Cause: state.CauseOffends, Renew: true, Fresh: true, Redo: u.Landing != ""}
			if !slices.Equal(s.Files, u.CurrentFiles()) {
				m.Files = s.Files
			}
			moves = append(moves, m)
			work++
		}
	}
	done.NoLandings = !slices.ContainsFunc(r.Units, func(u *state.Unit) bool { return u.Landing != "" })
	if work > manyUnits {
		done.Canary = &state.Canary{}
	}
	return moves, done
}

// Regated returns the units whose own gates the audit runs too, since they last passed on another base.
// Those that the base holds are no longer ours to answer for, and a step may leave the run's gates red.
func Regated(r *state.Run) []*state.Unit {
	if !r.Ungated || AuditedStep(r) != nil {
		return nil
	}
	return slices.DeleteFunc(r.In(state.Landed), func(u *state.Unit) bool { return u.Kind != state.Files || u.Deleted || u.Merged })
}

func deleted(u *state.Unit) state.Move {
	m := state.Move{Unit: u.ID, To: state.Skipped, Reason: "its file was deleted", Cause: state.CauseDeleted}
	if len(u.Files) > 1 {
		m.Reason = "its files were deleted"
	}
	return m
}
