package sched

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

const (
	// crumb is too little money to start anything with.
	crumb = 0.0001
	// runaway is how many times its forecast a run without a budget may spend.
	runaway = 3
)

func moneyPause(r *state.Run, p Policy) *state.Stop {
	spent, note := r.Dollars(), ""
	if r.Incomplete {
		note = " That includes a cautious estimate of usage that went unreported."
	}
	switch {
	case p.BudgetUSD > 0 && p.BudgetUSD-spent < crumb:
		return paused(state.PauseBudget, fmt.Sprintf("The run has cost $%.2f, and --budget is $%.2f.", spent, p.BudgetUSD)+note)
	case p.BudgetUSD == 0 && r.Forecast != nil && r.Forecast.TotalUSD != nil && spent > runaway**r.Forecast.TotalUSD:
		return paused(state.PauseForecast, fmt.Sprintf("The run has cost $%.2f, over %d times its forecast of $%.2f.", spent, runaway, *r.Forecast.TotalUSD)+note)
	}
	return nil
}

// withinBudget shares the money that is neither spent nor promised to a running
// attempt among the free workers, and returns the units that it is enough for.
func withinBudget(r *state.Run, p Policy, units []*state.Unit) (_ []*state.Unit, share float64) {
	if p.BudgetUSD == 0 || len(units) == 0 {
		return units, 0
	}
	free := p.BudgetUSD - r.Dollars()
	for _, u := range r.Running {
		free -= u.Last().BudgetUSD
	}
	workers := max(len(units), min(p.Jobs-len(r.Running), r.Count(state.Pending)))
	if p.Serial {
		workers = 1
	}
	// An attempt that is cut short has to read everything again, so fewer with enough beat many with too little.
	enough := crumb
	if r.Paid > 0 {
		enough = max(crumb, 1.5*r.Dollars()/float64(r.Paid))
	}
	if p.UnitBudgetUSD > 0 {
		enough = min(enough, p.UnitBudgetUSD)
	}
	switch {
	case free >= enough*float64(workers):
		return units, free / float64(workers)
	case free >= enough:
		n := int(free / enough)
		return units[:min(n, len(units))], free / float64(n)
	case len(r.Running) == 0:
		return units[:1], free
	}
	return nil, 0
}

// Cap is the most that u's next attempt may cost, given its share of the run's budget, or 0 for no limit.
func Cap(u *state.Unit, p Policy, share float64) float64 {
	left := max(crumb, p.UnitBudgetUSD-u.Charged)
	if p.UnitBudgetUSD == 0 || share > 0 && share < left {
		return share
	}
	return left
}

// exhausted reports whether u, with the cost of an attempt that is not yet recorded, has used up its own budget.
func exhausted(u *state.Unit, p Policy, cost float64) bool {
	return p.UnitBudgetUSD > 0 && p.UnitBudgetUSD-u.Charged-cost < crumb
}
