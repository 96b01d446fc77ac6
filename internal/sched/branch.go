package sched

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Branch is what git says of the run's branch, now that its tip is not the one that the run knows.
type Branch struct {
	Tip string
	// Rewritten says that the known tip is not in its history, and Reset that it went back or was deleted.
	Rewritten, Reset bool
	// Landings are the commits with our trailers, by unit: since the known tip or, if Rewritten, the base.
	Landings map[string]string
	// Reverts are the commits there that have taken units' work off again. Such a unit has no landing.
	Reverts map[string]string
	// Contains reports whether Tip has the changes of a commit, and Paths are those that a commit changes.
	Contains func(commit string) bool
	Paths    func(commit string) []string
	// FirstWith returns the commit in Tip's history that brought the changes of one which it Contains.
	FirstWith func(commit string) string
}

// FollowBranch brings the run in line with git, which is the truth about what has landed. Units whose
// trailers are gone and whose changes are there pause it, unless acceptSquash counts them as landed.
func FollowBranch(r *state.Run, b Branch, acceptSquash bool) (events []state.Event, warning string, pause *state.Stop) {
	commits := map[string]string{}
	maps.Copy(commits, b.Landings)
	if b.Rewritten {
		ids, foundBy := squashed(b, slices.DeleteFunc(r.In(state.Landed), func(u *state.Unit) bool { return commits[u.ID] != "" || b.Reverts[u.ID] != "" }))
		// A squash that the user has accepted before is not asked about again.
		if !acceptSquash && slices.ContainsFunc(ids, func(id string) bool { return b.FirstWith(foundBy[id]) != r.Unit(id).Commit }) {
			return nil, "", paused(state.PauseSquashed, fmt.Sprintf(
				"%s has the changes of %s, but no longer our Ralph-Unit trailers: it was squashed or reworded.", r.Branch, text.List(ids)))
		}
		for _, id := range ids {
			commits[id] = b.FirstWith(foundBy[id]) // not the tip, which the user may yet amend or drop
		}
	}
	dropped := 0
	for _, u := range r.Units {
		if newlyReverted(u, b) {
			events = append(events, AfterRevert(u, b.Reverts[u.ID]))
			continue
		}
		if b.Rewritten && u.State != state.Landed && u.Landing != "" && u.Landing != commits[u.ID] {
			now := state.Landing{Unit: u.ID, Commit: commits[u.ID]}
			if now.Commit == "" && b.Contains(u.Landing) {
				now.Commit = b.FirstWith(u.Landing) // squashed
			}
			events = append(events, state.Event{Shifted: &now})
		}
		switch commit := commits[u.ID]; {
		case commit == "" && u.State == state.Landed && b.Rewritten:
			events = append(events, state.Event{Move: &state.Move{Unit: u.ID, To: state.Pending, Reason: "no longer on the branch", Cause: state.CauseDropped, Renew: true, Fresh: true,
				Redo: u.Kind == state.Story}}) // until our mark is out of the PRD
			dropped++
		case commit == "" || commit == u.Commit && u.State == state.Landed:
		case u.State == state.Running, u.Redo && b.Rewritten:
		default:
			events = append(events, state.Event{Move: &state.Move{Unit: u.ID, To: state.Landed, Commit: commit}})
		}
	}
	if dropped > 0 {
		warning = fmt.Sprintf("%s was reset or deleted; pending again: %s", r.Branch, text.Count(dropped, "unit"))
	}
	return append(events, state.Event{Tip: b.Tip, Reset: b.Reset}), warning, nil
}

// squashed returns those of the landed units whose changes the branch has, and for each the commit whose changes show that.
func squashed(b Branch, units []*state.Unit) (ids []string, foundBy map[string]string) {
	slices.SortStableFunc(units, func(a, b *state.Unit) int { return a.Since.Compare(b.Since) })
	foundBy, later := map[string]string{}, map[string]string{}
	for _, u := range slices.Backward(units) {
		// A commit that git has since pruned has no paths, and counts as dropped.
		paths := b.Paths(u.Commit)
		if len(paths) > 0 && b.Contains(u.Commit) {
			foundBy[u.ID] = u.Commit
		} else if i := slices.IndexFunc(paths, func(path string) bool { return later[path] != "" }); i >= 0 {
			foundBy[u.ID] = later[paths[i]] // a unit whose lines a later one changed again cannot be found, so it goes with the later
		} else {
			continue
		}
		ids = append(ids, u.ID)
		for _, path := range paths {
			later[path] = foundBy[u.ID]
		}
	}
	slices.Reverse(ids)
	return ids, foundBy
}

// MayHaveLanded returns the units that are new to the journal and perhaps not
// to the branch, as when the plan has grown since `clean`.
func MayHaveLanded(r *state.Run) []*state.Unit {
	if r.Tip == r.Since() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Units), func(u *state.Unit) bool {
		return len(u.History) > 0 || u.Landing != "" || u.Redo || u.State.Done()
	})
}
