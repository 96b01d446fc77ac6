package sched

import (
	"math"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestWithEstimate(t *testing.T) {
	const unknown = -1
	for _, tt := range []struct {
		name           string
		share, earlier float64
		outcome        worker.Outcome
		usage          worker.Usage
		want           float64
	}{
		{name: "complete", share: 9, usage: worker.Usage{CostUSD: new(2.0)}, want: 2},
		{name: "cut short", usage: worker.Usage{CostUSD: new(2.0), Incomplete: true}, want: 2.5},
		{name: "cut short early", usage: worker.Usage{CostUSD: new(0.01), Incomplete: true}, want: 0.11},
		{name: "near its share", share: 2.1, usage: worker.Usage{CostUSD: new(2.0), Incomplete: true}, want: 2.1},
		{name: "past its share", share: 1, usage: worker.Usage{CostUSD: new(2.0), Incomplete: true}, want: 2.5},
		{name: "tokens only", share: 9, usage: worker.Usage{InputTokens: 150e3, OutputTokens: 10e3, Incomplete: true}, want: 2.5},
		{name: "nothing known", share: 9, usage: worker.Usage{Incomplete: true}, want: 1},
		{name: "nothing known, in a dear run", earlier: 3, usage: worker.Usage{Incomplete: true}, want: 3},
		{name: "nothing known, with a small share", share: 0.4, usage: worker.Usage{Incomplete: true}, want: 0.4},
		{name: "interrupted at its start", share: 9, outcome: worker.Interrupted, usage: worker.Usage{Incomplete: true}, want: 0.1},
		{name: "a run that counts no dollars", usage: worker.Usage{InputTokens: 9, Incomplete: true}, want: unknown},
	} {
		r := filesRun("a b", "run b", state.Event{Begin: &state.Begin{Unit: "a", Agent: "codex", BudgetUSD: tt.share}})
		if tt.earlier > 0 {
			apply(r, state.Event{End: state.EndOf("b", worker.Result{Usage: worker.Usage{CostUSD: &tt.earlier}})})
		}
		got := WithEstimate(r, r.Unit("a"), worker.Result{Outcome: tt.outcome, Usage: tt.usage})
		if known := tt.want != unknown; (got.CostUSD != nil) != known || known && math.Abs(got.Dollars()-tt.want) > 1e-9 || got.Estimated != (known && got.Incomplete) {
			t.Errorf("%s: got $%v in %+v, want $%v", tt.name, got.Dollars(), got.Usage, tt.want)
		}
	}
}
