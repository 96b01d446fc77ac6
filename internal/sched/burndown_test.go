package sched

import (
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// burndownRun has a unit in each state, named after it, whose attempt began on the base.
func burndownRun() *state.Run {
	r, plan := state.New(), state.Plan{Base: "base", Findings: map[string]int{}}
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
		{"running", nil, []string{"asking", "queued", "pending"}},
		{"queued", nil, []string{"asking", "running", "pending"}},
		{"running", r.Queue, []string{"asking", "pending"}},
	} {
		if got := Tolerated(r, r.Unit(c.unit), c.ahead); !slices.Equal(got, c.want) {
			t.Errorf("%s, after %v, tolerates %v, want %v", c.unit, state.IDs(c.ahead), got, c.want)
		}
	}
}

func TestFollowFindings(t *testing.T) {
	r := burndownRun()
	r.Apply(state.Event{Findings: []state.FindingCounts{{Command: "lint", Files: map[string]int{"skipped": 2, "blocked": 3, "abandoned": 1, "": 1}}}})
	for _, c := range []struct {
		tip      string
		doneWhen bool
		want     []string
	}{
		{"base", false, nil},
		{"next", false, []string{"skipped is pending", "failed is skipped"}},
		{"next", true, []string{"skipped is pending"}},
	} {
		r.Apply(state.Event{Tip: c.tip})
		var got []string
		for _, m := range FollowFindings(r, c.doneWhen, r.Units...) {
			got = append(got, m.Unit+" is "+string(m.To))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestBurndownAwaitsLanding(t *testing.T) {
	for _, c := range []struct {
		jobs    int
		changed string
		want    bool
	}{{4, "other", false}, {4, "pending", true}, {1, "other", true}} {
		r := burndownRun()
		r.Unit("queued").Paths = []string{"queued", c.changed}
		if got := awaitsLanding(r, Policy{Jobs: c.jobs}, r.Unit("pending")); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
