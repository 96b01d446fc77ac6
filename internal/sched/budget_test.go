package sched

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// spend ends u's attempt as a CLI that caps itself does: it looks at its budget after each call.
func (w *world) spend(u *state.Unit, dearest float64) {
	result := worker.Result{Commit: "c", Outcome: rapid.SampledFrom([]worker.Outcome{worker.Passed, worker.Passed, worker.Failed}).Draw(w.T, "outcome")}
	cost := 0.0
	for range rapid.IntRange(1, 8).Draw(w.T, "calls") {
		if cost >= u.Last().BudgetUSD {
			result.Outcome = worker.OverBudget
			break
		}
		cost += dearest * float64(rapid.IntRange(1, 10).Draw(w.T, "price")) / 10
	}
	result.CostUSD = &cost
	move := AfterAttempt(u, result)
	if result.Outcome == worker.Failed || result.Outcome == worker.OverBudget && exhausted(u, w.policy, cost) {
		move = AfterFailure(u, w.policy, w.failure(), cost)
	}
	apply(w.run, state.Event{End: state.EndOf(u.ID, result), Move: &move})
}

func TestBudgetIsPassedByOneCallPerAgentAtMost(t *testing.T) {
	const dearest = 0.5
	rapid.Check(t, func(t *rapid.T) {
		p := Policy{Jobs: rapid.IntRange(1, 6).Draw(t, "jobs"), Attempts: 3, Canary: rapid.IntRange(0, 2).Draw(t, "canary"), Model: true,
			BudgetUSD: float64(rapid.IntRange(1, 200).Draw(t, "budget")) / 10, UnitBudgetUSD: float64(rapid.IntRange(0, 3).Draw(t, "unit budget"))}
		w := &world{T: t, run: planned(randomGraph(t)), landings: map[string]int{}, policy: p}
		r, peak := w.run, 0
		for range 2000 {
			d := Next(r, p, World{Merging: w.batch != nil})
			if d.Stop != nil {
				if spent := r.Dollars(); spent > p.BudgetUSD+dearest*float64(peak) || d.Stop.Reason == state.PauseBudget && spent < p.BudgetUSD-crumb || d.Stop.Reason == state.PausePending {
					t.Fatalf("stopped as %+v with $%.2f of $%.2f spent by %d at once", d.Stop, spent, p.BudgetUSD, peak)
				}
				return
			}
			for _, u := range d.Start {
				apply(r, state.Event{Begin: &state.Begin{Unit: u.ID, BudgetUSD: Cap(u, p, d.ShareUSD)}})
				if limit := u.Last().BudgetUSD; limit <= 0 || p.UnitBudgetUSD > 0 && limit > max(crumb, p.UnitBudgetUSD-u.Charged) {
					t.Fatalf("%s starts with a cap of $%f", u.ID, limit)
				}
			}
			if peak = max(peak, len(r.Running)); len(d.Merge) > 0 {
				w.batch = d.Merge
			}
			if i := rapid.IntRange(0, len(r.Running)).Draw(t, "next"); i == len(r.Running) && w.batch != nil {
				for _, u := range w.batch {
					w.move(state.Move{Unit: u.ID, To: state.Landed})
				}
				w.batch = nil
			} else {
				w.spend(r.Running[i%len(r.Running)], dearest)
			}
		}
		t.Fatal("the run does not end")
	})
}
