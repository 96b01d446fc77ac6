package sched

import "github.com/ralph-fanout/ralph-fanout/internal/state"

// TakesComment reports whether `retry --landed` has work for u. The first and last steps must be named,
// and so must a unit that has had this very comment, so that the same command again pays for nothing.
func TakesComment(u *state.Unit, comment string, named bool) bool {
	return u.Landing != "" && (named || !u.Kind.IsStep() && (u.Commenting || u.Commented != comment))
}

// AsComment makes a retry's moves open a comment on those of the chosen units that have landed. Edits
// that were made for anything else are dropped. files are each unit's, as the tip names them.
func AsComment(chosen []*state.Unit, moves []state.Move, comment string, files map[string][]string) []state.Move {
	open := map[string]state.Move{}
	for _, u := range chosen {
		same := u.Commenting && u.Hint == comment
		if u.Landing != "" && (u.State != state.Queued || !same) {
			open[u.ID] = state.Move{Unit: u.ID, To: state.Pending, Renew: true, Redo: true, Comment: true, Fresh: !same && u.Prior != "", Rework: !same, Files: files[u.ID]}
		}
	}
	var all []state.Move
	for _, m := range moves {
		if !open[m.Unit].Comment {
			all = append(all, m)
		}
	}
	for _, u := range chosen {
		if m := open[u.ID]; m.Comment {
			all = append(all, m)
		}
	}
	return all
}

// GiveUp is the move for `skip`. Of a unit with an open comment, only that is given up.
func GiveUp(u *state.Unit) state.Move {
	if u.Commenting {
		return state.Move{Unit: u.ID, To: state.Landed, Commit: u.Landing, Reason: "the comment was given up with `skip`", Cause: state.CauseUncommented}
	}
	return state.Move{Unit: u.ID, To: state.Abandoned, Reason: "given up with `skip`"}
}
