package sched

import (
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// burndownRun has a unit in each state, named after it, whose attempt began on the base.
func burndownRun() *state.Run {
	r, plan := state.New(), state.Plan{Base: "base"}
	for i, s := range state.UnitStates {
		plan.Units = append(plan.Units, state.Spec{ID: string(s), Files: []string{string(s)}, Rank: i})
	}
	r.Apply(state.Event{Plan: &plan, Tip: "base", Start: &state.Start{Source: state.Source{ErrorsFrom: "lint"}}})
	for _, s := range state.UnitStates {
		r.Apply(state.Event{Begin: &state.Begin{Unit: string(s), Base: "base"}, Move: &state.Move{Unit: string(s), To: s}})
	}
	// A unit is blocked only by another.
	r.Apply(state.Event{Move: &state.Move{Unit: "blocked", To: state.Failed}})
	return r
}

func TestTolerated(t *testing.T) {
	r := burndownRun()
	for _, c := range []struct {
		unit  string
		ahead []*state.Unit
		want  []string
	}{
		{"running", nil, []string{"queued", "pending"}},
		{"queued", nil, []string{"running", "pending"}},
		{"running", r.Queue, []string{"pending"}},
	} {
		if got := Tolerated(r, r.Unit(c.unit), c.ahead); !slices.Equal(got, c.want) {
			t.Errorf("%s, after %v, tolerates %v, want %v", c.unit, state.IDs(c.ahead), got, c.want)
		}
	}
}

func TestRegained(t *testing.T) {
	r := burndownRun()
	r.Apply(state.Event{Findings: []state.FindingCounts{{Command: "lint", Files: map[string]int{"skipped": 2, "failed": 3, "abandoned": 1, "": 1}}}})
	if moves := Regained(r, r.Units...); len(moves) > 0 {
		t.Errorf("on the commit where they ended, got %+v", moves)
	}
	r.Apply(state.Event{Tip: "next"})
	if moves := Regained(r, r.Units...); len(moves) != 1 || moves[0].Unit != "skipped" || moves[0].To != state.Pending {
		t.Errorf("got %+v, want only the skipped unit to be pending", moves)
	}
}
