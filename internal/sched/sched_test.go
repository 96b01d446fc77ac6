package sched

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// graph reads "a b:a c:a,b", in which b depends on a.
func graph(spec string) []planner.Unit {
	var units []planner.Unit
	for word := range strings.FieldsSeq(spec) {
		id, needs, _ := strings.Cut(word, ":")
		units = append(units, planner.Unit{ID: id, DependsOn: strings.FieldsFunc(needs, func(r rune) bool { return r == ',' })})
	}
	return units
}

// planned returns a started run of units.
func planned(units []planner.Unit) *state.Run {
	plan := state.Plan{}
	for i, rank := range Ranks(units) {
		plan.Units = append(plan.Units, state.Spec{ID: units[i].ID, DependsOn: units[i].DependsOn, Rank: rank})
	}
	r := state.New()
	apply(r, state.Event{Plan: &plan, Start: &state.Start{}})
	return r
}

// replay applies steps such as "run a", "pass a x" (changing the path x), "land a", "fail a" and "conflict a x".
func replay(r *state.Run, p Policy, steps string) {
	for step := range strings.SplitSeq(steps, ",") {
		words := strings.Fields(step)
		if len(words) == 0 {
			continue
		}
		u, e := r.Unit(words[1]), state.Event{}
		if u.State == state.Pending {
			begin := &state.Begin{Unit: u.ID}
			if p.Model {
				begin.Agent = "claude"
			}
			apply(r, state.Event{Begin: begin})
		}
		switch words[0] {
		case "pass":
			result := worker.Result{Outcome: worker.Passed, Commit: "c", Paths: words[2:]}
			e.End, e.Move = state.EndOf(u.ID, result), new(AfterAttempt(u, result))
		case "land":
			e.Move = &state.Move{Unit: u.ID, To: state.Landed}
		case "fail":
			e.Move = new(AfterFailure(u, p, state.Failure{}, 0))
		case "conflict":
			e.Move = new(AfterConflict(u, p, words[2:]))
		}
		apply(r, e)
	}
}

func TestNext(t *testing.T) {
	for _, tt := range []struct {
		name, graph, steps string
		policy             Policy
		start, merge       string
		pause              state.PauseReason
	}{
		{name: "the longest chain goes first", graph: "a b c:b d:c e f:e", policy: Policy{Jobs: 2}, start: "b e"},
		{name: "a worker is kept for a dependent that outranks the rest", graph: "a b:a c:b x y", steps: "pass a", policy: Policy{Jobs: 2}, start: "x", merge: "a"},
		{name: "but not for one that does not", graph: "x y a b:a", steps: "pass a", policy: Policy{Jobs: 2}, start: "x y", merge: "a"},
		{name: "queued canaries hold their places", graph: "a b c d", steps: "land a, pass b", policy: Policy{Jobs: 4, Canary: 3}, start: "c", merge: "b"},
		{name: "a failed canary pauses a migration", graph: "a b c", steps: "fail a", policy: Policy{Jobs: 4, Canary: 2, SameTask: true}, pause: state.PauseCanary},
		{name: "a failed story gives its place to the next", graph: "a b c d", steps: "fail a", policy: Policy{Jobs: 4, Canary: 2}, start: "b c"},
		{name: "the breaker pauses", graph: "a b c", steps: "fail a, fail b", policy: Policy{Jobs: 4, Breaker: 2}, pause: state.PauseBreaker},
		{name: "a landing resets the breaker", graph: "a b c d", steps: "fail a, land b, fail c", policy: Policy{Jobs: 4, Breaker: 2}, start: "d"},
		{name: "a holder gets the next worker", graph: "a b c", steps: "conflict c x", policy: Policy{Jobs: 1}, start: "c"},
		{name: "a younger claim waits without an agent", graph: "a b", steps: "conflict b x, conflict a x", policy: Policy{Jobs: 4}, start: "b"},
		{name: "work on a held path waits in the queue", graph: "a b c", steps: "conflict a x, run a, pass b x, pass c y", policy: Policy{Jobs: 4}, merge: "c"},
		{name: "but not for a model's first rerun", graph: "a b", steps: "conflict a x, run a, pass b x", policy: Policy{Jobs: 4, Model: true}, merge: "b"},
		{name: "its second cannot lose", graph: "a b", steps: "conflict a x, conflict a x, run a, pass b x", policy: Policy{Jobs: 4, Model: true}},
		{name: "a holder never waits for a younger one", graph: "a b", steps: "conflict a x, conflict b y, run b, pass a x y", policy: Policy{Jobs: 4}, merge: "a"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := planned(graph(tt.graph))
			replay(r, tt.policy, tt.steps)
			d := Next(r, tt.policy, World{})
			var pause state.PauseReason
			if d.Stop != nil {
				pause = d.Stop.Reason
			}
			start, merge := strings.Join(state.IDs(d.Start), " "), strings.Join(state.IDs(d.Merge), " ")
			if start != tt.start || merge != tt.merge || pause != tt.pause {
				t.Errorf("start %q, merge %q, pause %q; want %q, %q, %q", start, merge, pause, tt.start, tt.merge, tt.pause)
			}
		})
	}
}
