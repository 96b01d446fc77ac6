package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// An OldCommit is one of the branch's that its new base lacks.
type OldCommit struct {
	state.Pick
	// Work are the units whose work its trailers say it holds, and Undoes the commits that it reverts.
	Work, Undoes []string
	// Cancelled says that it and another add up to nothing.
	Cancelled bool
	// In is the commit of the new base that has taken its change, if any.
	In string
}

// Sorted is what is to become of the old commits.
type Sorted struct {
	Picks []state.Pick
	// Merged are the units all of whose work the new base has, and Ended ends those that it has reverted, or whose files it has deleted.
	Merged []state.Landing
	Ended  []state.Event
	// Cancelled counts the reverts and reverted commits that are dropped.
	Cancelled int
}

// SortOut decides which of the branch's commits are replayed. inBase are the commits that the new base has gained since
// the run began, and reverted those among them that took units' work out again, by unit.
func SortOut(r *state.Run, commits []OldCommit, inBase map[string]bool, reverted map[string]string) (s Sorted) {
	// found is each unit's latest commit in the new base, and landedAs the units of each commit.
	found, landedAs := map[string]string{}, map[string][]string{}
	for _, u := range r.Units {
		if landedAs[u.Landing] = append(landedAs[u.Landing], u.ID); inBase[u.Landing] {
			found[u.ID] = u.Landing
		} else if inBase[u.MergedAs] {
			found[u.ID] = u.MergedAs
		}
	}
	stays, replayed, gone := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, c := range commits {
		units := slices.DeleteFunc(slices.Concat(c.Work, landedAs[c.Commit]), func(id string) bool { return r.Unit(id) == nil || r.Unit(id).Landing == "" })
		units = slices.Compact(slices.Sorted(slices.Values(units)))
		p := c.Pick
		if p.Unit == "" && len(c.Work) == 1 && len(units) == 1 && len(c.Undoes) == 0 {
			p.Unit = units[0]
		}
		switch u := r.Unit(p.Unit); {
		case p.State == state.PickSentBack:
		case c.In != "":
			stays[c.Commit] = true
			for _, id := range units {
				found[id] = c.In
			}
			continue
		case c.Cancelled && !slices.ContainsFunc(c.Undoes, func(id string) bool { return stays[id] }):
			s.Cancelled++
			continue
		case u != nil && u.Deleted:
			gone[u.ID] = true
			continue
		}
		if p.Unit == "" {
			p.Holds = units
		} else if p.Subject = ""; p.Waits() {
			p.State, p.Follows = state.PickOpen, found[p.Unit]
		}
		stays[c.Commit], replayed[p.Unit], s.Picks = true, true, append(s.Picks, p)
		for _, id := range units {
			replayed[id] = true
		}
	}
	for _, u := range r.Units {
		switch {
		case u.Landing == "" || replayed[u.ID]:
		case found[u.ID] != "" && reverted[u.ID] != "":
			s.Ended = append(s.Ended, AfterRevert(u, reverted[u.ID]))
		case found[u.ID] != "" && (!u.Merged || u.Landing != found[u.ID]):
			s.Merged = append(s.Merged, state.Landing{Unit: u.ID, Commit: found[u.ID]})
		case gone[u.ID]:
			s.Ended = append(s.Ended, state.Event{Move: new(deleted(u)), Shifted: &state.Landing{Unit: u.ID}})
		}
	}
	return s
}
