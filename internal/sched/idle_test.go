package sched

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestWhyIdle(t *testing.T) {
	red := World{Red: []worker.Failure{{Gate: "make test"}}}
	for _, tt := range []struct {
		graph, steps string
		policy       Policy
		world        World
		// start is what Next asks for, and want is the Idle after that.
		start string
		want  Idle
	}{
		{"a b c", "", Policy{Jobs: 2}, World{}, "a b", Idle{}},
		{"a", "", Policy{Jobs: 4}, World{}, "a", Idle{}},
		{"a b c d", "land a", Policy{Jobs: 4, Canary: 3}, World{}, "b c", Idle{2, "canaries", "1 of 3"}},
		{"a b:a c", "", Policy{Jobs: 4, Canary: 2}, World{}, "a c", Idle{2, "dependencies", "wait for a"}},
		{"a b:a c:b x", "pass a", Policy{Jobs: 1}, World{}, "", Idle{1, "dependencies", "queue"}},
		{"a b", "conflict b x, conflict a x", Policy{Jobs: 4}, World{}, "b", Idle{3, "reservation", "a waits for b, which has reserved x"}},
		{"a b c:b", "conflict a x, run a, pass b x", Policy{Jobs: 4}, World{}, "", Idle{3, "reservation", "c waits for a"}},
		{"a b c", "", Policy{Jobs: 3, BudgetUSD: 0.00015}, World{}, "a", Idle{2, "budget", "set aside"}},
		{"a b c", "", Policy{Jobs: 3}, World{Allowance: &Allowance{}}, "", Idle{3, "limit", "limit"}},
		{"a b c", "run a", Policy{Jobs: 3}, World{Stop: OnStopOrder()}, "", Idle{2, "pausing", "(stopped)"}},
		{"a b c", "", Policy{Jobs: 3}, World{NeedsBaseline: true, Merging: true}, "", Idle{3, "baseline", "tip"}},
		{"a b c", "", Policy{Jobs: 3, Serial: true}, World{}, "a", Idle{2, "serial", "one story"}},
		{"a b c", "", Policy{Jobs: 3}, red, "a", Idle{2, "red_gate", "`make test`"}},
		{"a b c", "pass a", Policy{Jobs: 3}, red, "", Idle{3, "red_gate", "`make test`"}},
		{"a b c", "fail a", Policy{Jobs: 3}, red, "b", Idle{2, "red_gate", "`make test`"}},
		{"a b c", "conflict a x, pass b x", Policy{Jobs: 3}, red, "a", Idle{2, "red_gate", "`make test`"}},
	} {
		r := planned(graph(tt.graph))
		replay(r, tt.policy, tt.steps)
		d := Next(r, tt.policy, tt.world)
		for _, u := range d.Start {
			apply(r, state.Event{Begin: &state.Begin{Unit: u.ID, BudgetUSD: d.ShareUSD}})
		}
		start, got := strings.Join(state.IDs(d.Start), " "), WhyIdle(r, tt.policy, tt.world)
		if start != tt.start || got.Workers != tt.want.Workers || got.Reason != tt.want.Reason || !strings.Contains(got.Detail, tt.want.Detail) {
			t.Errorf("%q after %q: started %q and got %+v; want %q and %+v", tt.graph, tt.steps, start, got, tt.start, tt.want)
		}
	}
}
