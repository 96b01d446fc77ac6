package sched

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

func TestFollowAside(t *testing.T) {
	// c depends on b and b on a; d only comes after a.
	const all = "a: deferred in the task list; b: needs a, which is deferred; c: needs a, which is deferred"
	deferred := planner.Unit{Aside: "deferred", Deferred: true}
	for name, c := range map[string]struct {
		a      planner.Unit
		before []state.Move
		want   string
	}{
		"cancelled":       {a: planner.Unit{Aside: "cancelled"}, want: "a: cancelled in the task list"},
		"deferred":        {a: deferred, want: all},
		"after a failure": {a: deferred, before: []state.Move{{Unit: "a", To: state.Failed}}, want: all},
		"landed":          {a: deferred, before: []state.Move{{Unit: "a", To: state.Landed}}},
		"between, landed": {a: deferred, before: []state.Move{{Unit: "b", To: state.Landed}}, want: "a: deferred in the task list"},
		"retried": {a: deferred, want: "b: pending",
			before: []state.Move{{Unit: "a", To: state.Pending, Redo: true}, {Unit: "b", To: state.Abandoned, Cause: state.CauseSetAside}}},
		"wanted again": {before: []state.Move{{Unit: "a", To: state.Abandoned, Cause: state.CauseSetAside}, {Unit: "b", To: state.Abandoned}}, want: "a: pending"},
	} {
		c.a.ID = "a"
		units := []planner.Unit{c.a, {ID: "b", DependsOn: []string{"a"}}, {ID: "c", DependsOn: []string{"b"}}, {ID: "d", After: []string{"a"}}}
		r, plan := state.New(), state.Plan{}
		for i, u := range units {
			plan.Units = append(plan.Units, state.Spec{ID: u.ID, Kind: state.Story, DependsOn: u.DependsOn, After: u.After, Rank: i})
		}
		r.Apply(WithEffects(r, state.Event{Plan: &plan}))
		apply := func(moves []state.Move) (told []string) {
			for _, m := range moves {
				r.Apply(WithEffects(r, state.Event{Move: &m}))
				if m.To == state.Abandoned {
					told = append(told, m.Unit+": "+m.Reason)
				} else {
					told = append(told, m.Unit+": "+string(m.To))
				}
			}
			return told
		}
		apply(c.before)
		if got := strings.Join(apply(FollowAside(r, units)), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if again := FollowAside(r, units); len(again) > 0 {
			t.Errorf("%s: a second look gives %+v", name, again)
		}
	}
}
