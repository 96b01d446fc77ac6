package state

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

func (r *Run) replan(p Plan) {
	r.BaseFindings = p.Findings
	maps.Copy(r.former, r.byID)
	r.Base, r.Units = p.Base, make([]*Unit, len(p.Units))
	r.byID, r.byRank = make(map[string]*Unit, len(p.Units)), make([]*Unit, len(p.Units))
	r.Links, r.byFile = p.Links, make(map[string]*Unit, len(p.Units))
	for i, spec := range p.Units {
		u := r.former[spec.ID]
		delete(r.former, spec.ID)
		if u == nil {
			u = &Unit{State: Pending, Since: r.Updated}
		}
		if !slices.Equal(u.Files, spec.Files) {
			u.renamed = nil
		}
		u.Spec, u.needs, u.dependents = spec, nil, nil
		if u.StartedNotesHash == "" {
			u.StartedNotesHash = u.NotesHash
		}
		r.Units[i], r.byID[u.ID], r.byRank[spec.Rank] = u, u, u
		if u.Kind == Files && !u.Deleted {
			for _, file := range u.Files {
				r.byFile[file] = u
			}
		}
	}
	for _, u := range r.Units {
		for _, id := range slices.Concat(u.DependsOn, u.After) {
			if need := r.byID[id]; need != nil {
				u.needs, need.dependents = append(u.needs, need), append(need.dependents, u)
			}
		}
	}
	for _, list := range []*[]*Unit{&r.Running, &r.Queue, &r.Reserving, &r.Resuming, &r.Asking, &r.StreakAsking, &r.Examples} {
		*list = slices.DeleteFunc(*list, func(u *Unit) bool { return r.byID[u.ID] != u })
	}
	for _, u := range r.former {
		if !u.State.Done() && u.State != Failed {
			u.State, u.Begun, u.Reserved = Pending, false, nil
		}
	}
	r.reindex()
}

// reindex derives the counts from the units' states.
func (r *Run) reindex() {
	only := map[string]bool{}
	for _, id := range r.Start.Only {
		only[id] = true
	}
	var awaited map[*Unit]bool
	if r.Sync != nil {
		awaited = r.awaited()
	}
	clear(r.counts)
	r.next.ClearAll()
	r.unstarted = 0
	for _, u := range r.Units {
		u.excluded = len(only) > 0 && !only[u.ID]
		if r.Sync != nil {
			u.excluded = !awaited[u]
		}
		u.waiting, u.landing, u.stuck = 0, 0, 0
		for _, need := range u.needs {
			u.countNeed(need.State, 1)
		}
		r.count(u, 1)
	}
	r.reorder()
	for _, u := range r.Units {
		r.updateBlocked(u)
	}
}

func (u *Unit) countNeed(state UnitState, n int) {
	if !state.Done() {
		u.waiting += n
	}
	if state == Queued {
		u.landing += n
	}
	if state.Stuck() {
		u.stuck += n
	}
}

func (r *Run) count(u *Unit, n int) {
	r.counts[u.State] += n
	if u.State == Pending && !u.Begun && !u.excluded {
		r.unstarted += n
	}
}

// enter is the only place where a unit's state changes.
func (r *Run) enter(u *Unit, to UnitState, reason string, cause Cause, begun bool) {
	from, held := u.State, u.holdsUp()
	if list := r.listOf(u); list != nil {
		*list = without(*list, u)
	}
	r.count(u, -1)
	u.State, u.Reason, u.Cause, u.Begun, u.Since = to, reason, cause, begun, r.Updated
	r.count(u, 1)
	if list := r.listOf(u); list != nil {
		*list = append(*list, u)
	}
	if from == Asking {
		r.StreakAsking = without(r.StreakAsking, u)
	}
	if len(u.Reserved) > 0 && (!begun || to == Asking) {
		u.Reserved, r.Reserving = nil, without(r.Reserving, u)
	}
	if from != to {
		r.changes = append(r.changes, Change{Unit: u, State: to, Reason: reason, Cause: cause})
	}
	r.countAhead(u.node, u.holdsUp()-held)
	for _, d := range u.dependents {
		d.countNeed(from, -1)
		d.countNeed(to, 1)
	}
	r.updateBlocked(u)
	for _, d := range u.dependents {
		r.updateBlocked(d)
	}
}

func (r *Run) listOf(u *Unit) *[]*Unit {
	switch {
	case u.State == Running:
		return &r.Running
	case u.State == Queued:
		return &r.Queue
	case u.State == Asking:
		return &r.Asking
	case u.State == Pending && u.Begun:
		return &r.Resuming
	}
	return nil
}

// without removes u, which is most often the first.
func without(list []*Unit, u *Unit) []*Unit {
	switch i := slices.Index(list, u); {
	case i == 0:
		return list[1:]
	case i > 0:
		return slices.Delete(list, i, i+1)
	}
	return list
}

// updateBlocked brings a waiting unit in line with its dependencies.
func (r *Run) updateBlocked(u *Unit) {
	r.updateNext(u)
	switch {
	case u.State == Blocked && u.stuck == 0:
		u.BlockedBy = nil
		r.enter(u, Pending, "", "", false)
	case u.State == Blocked && u.Kind == After && u.BlockedBy != nil && u.BlockedBy.State == Failed:
		// It depends on every unit, so looking for another cause would be slow.
	case u.stuck > 0 && (u.State == Pending || u.State == Blocked):
		root := u.needs[slices.IndexFunc(u.needs, func(need *Unit) bool { return need.State.Stuck() })]
		if root.State == Blocked {
			root = root.BlockedBy
		}
		// The root is nil while a dependency is itself on its way out of Blocked.
		if root != nil && (u.State == Pending || u.BlockedBy != root) {
			u.BlockedBy = root
			r.enter(u, Blocked, fmt.Sprintf("%s failed: %s", text.Name(root.ID), root.Reason), "", false)
		}
	}
}
