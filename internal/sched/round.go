package sched

import (
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A Round is what became of the units that the merger did not land.
type Round struct {
	// RedTip is a gate that fails on the branch without any of them.
	RedTip    *worker.Failure
	Rejected  []Rejection
	Conflicts []Conflict
}

// A Rejection is a unit that the merger has turned down.
type Rejection struct {
	Unit    string
	Failure state.Failure
	// Inherit are other units' gates, in order, of which it broke the last.
	Inherit []state.Gate
}

// bequeath has the move give the unit the gates that it is to inherit.
func (r Rejection) bequeath(m *state.Move) {
	if last := len(r.Inherit) - 1; last >= 0 {
		m.InheritBefore, m.Inherit = r.Inherit[:last], &r.Inherit[last]
	}
}

// A Conflict is a unit that git cannot merge with the branch.
type Conflict struct {
	Unit  string
	Paths []string
	// Failed, if set, is how a gate failed with both sides' insertions kept.
	Failed *state.Failure
}

// KeepsBoth reports whether u's work may land beside an insertion at the same place.
// A command starts over instead, which is exact, and a person resolves their own conflicts.
func KeepsBoth(u *state.Unit) bool {
	return u.Role() == state.ByAgent && u.Last() != nil && u.Last().ByModel()
}

// AfterRound sends back the units that a round turned down, or pauses for a red branch.
func AfterRound(r *state.Run, p Policy, round Round) (events []state.Event, pause *state.Stop) {
	if round.RedTip != nil {
		pause = redTip(r, *round.RedTip)
	}
	for _, rejected := range round.Rejected {
		m := AfterFailure(r.Unit(rejected.Unit), p, rejected.Failure, 0)
		rejected.bequeath(&m)
		events = append(events, state.Event{Move: &m})
	}
	for _, c := range round.Conflicts {
		m := AfterConflict(r.Unit(c.Unit), p, c.Paths)
		if m.BothFailed = c.Failed; c.Failed != nil {
			m.Reason += "; with both insertions kept, " + c.Failed.Reason
		}
		events = append(events, state.Event{Move: &m})
	}
	return events, pause
}
