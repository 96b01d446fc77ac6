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

// FollowFindings brings those of units that have ended without landing in line with a burn-down's tip.
// A failed one that others have cleaned is skipped, unless doneWhen says that more is asked of it. A skipped one
// that has findings goes back to work: they were tolerated in what was landing while it ended.
func FollowFindings(r *state.Run, doneWhen bool, units ...*state.Unit) (moves []state.Move) {
	now := r.FindingsOf(r.Start.Source.ErrorsFrom)
	if now == nil {
		return nil
	}
	for _, u := range units {
		// On the commit where it ended, it would only end so again.
		if u.Kind != state.Files || u.Last() == nil || u.Last().Base == r.Tip {
			continue
		}
		switch clean := u.CountIn(now.Files) == 0; {
		case !clean && (u.State == state.Skipped || u.State == state.Unchanged):
			moves = append(moves, state.Move{Unit: u.ID, To: state.Pending, Reason: "it has findings again", Renew: true})
		case clean && u.State == state.Failed && !doneWhen && u.Landing == "" && u.Role() != state.ByHand:
			moves = append(moves, state.Move{Unit: u.ID, To: state.Skipped, Reason: "others have fixed its findings"})
		}
	}
	return moves
}

// awaitsLanding reports whether a burn-down's unit should let queued work land first, since that may fix or raise
// its findings. It should if the work changes its files, and always when the user has asked for one unit at a time.
func awaitsLanding(r *state.Run, p Policy, u *state.Unit) bool {
	return r.BaseFindings != nil && slices.ContainsFunc(r.Queue, func(queued *state.Unit) bool {
		return p.Jobs == 1 || slices.ContainsFunc(queued.Paths, func(path string) bool { return slices.Contains(u.Files, path) })
	})
}
