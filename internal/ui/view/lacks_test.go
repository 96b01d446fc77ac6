package view

import (
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestLacks(t *testing.T) {
	paid := &worker.Result{Outcome: worker.Passed, Usage: worker.Usage{CostUSD: new(1.0)}}
	tokens := &worker.Result{Outcome: worker.Passed, Usage: worker.Usage{InputTokens: 12_000}}
	for _, c := range []struct {
		agent string
		// results are nil for an attempt that is open.
		results []*worker.Result
		want    string
	}{
		{"claude", []*worker.Result{paid, paid}, ""},
		{"claude", []*worker.Result{paid, nil}, "1 running attempt"},
		{"", []*worker.Result{nil}, ""},
		{"codex", []*worker.Result{tokens}, ""},
		{"codex", []*worker.Result{tokens, paid}, "the price of 12k tokens"},
		{"claude", []*worker.Result{{Outcome: worker.Interrupted, Usage: worker.Usage{Incomplete: true}}}, "some usage of 1 attempt cut short"},
		{"amp", []*worker.Result{{Outcome: worker.Passed, Usage: worker.Usage{Incomplete: true}}}, "the unreported usage of 1 attempt"},
	} {
		r := state.New()
		r.Apply(state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "u"}}}})
		for _, result := range c.results {
			r.Apply(state.Event{Time: time.Unix(1, 0), Begin: &state.Begin{Unit: "u", Agent: c.agent}})
			if result != nil {
				r.Apply(state.Event{Time: time.Unix(2, 0), End: state.EndOf("u", *result), Move: &state.Move{Unit: "u", To: state.Pending}})
			}
		}
		if got := strings.Join(Lacks(r), "; "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
