package sched

import (
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// landFor lands a unit after an attempt of a minute.
func landFor(r *state.Run, id string, dollars float64) {
	result := worker.Result{Outcome: worker.Passed, Commit: "c", Spans: []worker.Span{{}}}
	if dollars > 0 {
		result.CostUSD = &dollars
	}
	apply(r, state.Event{Time: noon, Begin: &state.Begin{Unit: id}})
	apply(r, state.Event{Time: noon.Add(time.Minute), End: state.EndOf(id, result), Move: &state.Move{Unit: id, To: state.Landed}})
}

func TestForecast(t *testing.T) {
	r, p := planned(graph("a b c d e f")), Policy{Jobs: 2, Canary: 2}
	if landFor(r, "a", 1); ForecastDue(r, p) {
		t.Fatal("due before the canaries have landed")
	}
	if landFor(r, "b", 3); !ForecastDue(r, p) {
		t.Fatal("not due after the canaries")
	}
	f := Project(r, 2)
	if f.Units != 4 || *f.CostUSD != 8 || *f.TotalUSD != 12 || f.Seconds != 120 {
		t.Fatalf("%+v, want 4 units for $8 of $12 in 120 s", f)
	}
	if apply(r, state.Event{Forecast: &f}); ForecastDue(r, p) {
		t.Fatal("due twice")
	}
	if landFor(r, "c", 32); Next(r, p, World{}).Stop != nil {
		t.Fatal("paused at three times the forecast, and not past it")
	}
	landFor(r, "d", 1)
	if stop := Next(r, p, World{}).Stop; stop == nil || stop.Reason != state.PauseForecast {
		t.Fatalf("stop is %+v past three times the forecast", stop)
	}
	if p.BudgetUSD = 100; Next(r, p, World{}).Stop != nil {
		t.Fatal("the forecast overrules a budget")
	}
}

func TestFreeCanariesGiveASecondForecast(t *testing.T) {
	r, p := planned(graph("a b c d")), Policy{Jobs: 1, Canary: 1}
	landFor(r, "a", 0)
	f := Project(r, 1)
	if apply(r, state.Event{Forecast: &f}); f.CostUSD != nil || ForecastDue(r, p) {
		t.Fatalf("%+v, want no cost and nothing due", f)
	}
	if landFor(r, "b", 2); !ForecastDue(r, p) || *Project(r, 1).CostUSD != 4 {
		t.Fatalf("due: %t, %+v", ForecastDue(r, p), Project(r, 1))
	}
}
