package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// Tolerated returns the files of a burn-down in which u's work may raise findings: those of
// other units that have not ended. ahead are the units that land just before it, and so end first.
func Tolerated(r *state.Run, u *state.Unit, ahead []*state.Unit) (files []string) {
	for _, other := range r.Units {
		if other != u && !other.State.Done() && !other.State.Stuck() && (other.State != state.Queued || !slices.Contains(ahead, other)) {
			files = append(files, other.Files...)
		}
	}
	return files
}

// Regained sends back those of units that had nothing to fix, and have findings on the tip. Work that
// was landing while they ended may have raised some, since they were tolerated when it was offered.
func Regained(r *state.Run, units ...*state.Unit) (moves []state.Move) {
	now := r.FindingsOf(r.Start.Source.ErrorsFrom)
	if now == nil {
		return nil
	}
	for _, u := range units {
		// On the commit where it ended, it would only end so again.
		if (u.State == state.Skipped || u.State == state.Unchanged) && u.CountIn(now.Files) > 0 && u.Last() != nil && u.Last().Base != r.Tip {
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Reason: "it has findings again", Renew: true})
		}
	}
	return moves
}
