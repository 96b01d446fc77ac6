package sched

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestRecheck(t *testing.T) {
	r := burndownRun()
	for _, c := range []struct {
		name string
		seen Sighting
		want []string
	}{
		{"done", Sighting{Files: []string{"file"}}, nil},
		{"offending", Sighting{Files: []string{"file"}, Offence: "why"}, []string{"landed is pending", "skipped is pending"}},
		{"gone", Sighting{}, []string{"pending is skipped"}},
	} {
		seen := map[string]Sighting{}
		for _, u := range r.Units {
			seen[u.ID] = c.seen
		}
		moves, done := Recheck(r, seen)
		var got []string
		for _, m := range moves {
			got = append(got, m.Unit+" is "+string(m.To))
		}
		if !slices.Equal(got, c.want) || done.Canary != nil {
			t.Errorf("%s: got %q and the canaries %v, want %q and none", c.name, got, done.Canary, c.want)
		}
	}
}

func TestNewBaseHasCanaries(t *testing.T) {
	r, p := state.New(), Policy{Jobs: 8, Canary: 2}
	plan := state.Plan{Base: "second", FirstBase: "first"}
	for i := range manyUnits + 1 {
		plan.Units = append(plan.Units, state.Spec{ID: fmt.Sprint(i), Rank: i})
	}
	r.Apply(state.Event{Plan: &plan, Start: &state.Start{Canary: &state.Canary{Landed: 50}}})
	if d := Next(r, p, World{}); !d.Recheck || len(d.Start) > 0 {
		t.Fatalf("before the recheck: %+v", d)
	}
	_, done := Recheck(r, nil)
	r.Apply(WithEffects(r, state.Event{Recheck: &done}))
	if d := Next(r, p, World{}); d.Recheck || len(d.Start) != p.Canary {
		t.Errorf("after the recheck: %+v", d)
	}
}
