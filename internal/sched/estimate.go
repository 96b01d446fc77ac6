package sched

import (
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// What is charged for usage that went unreported. docs/reference/cost.md states these figures.
const (
	// A model call that was cut short counts as this part of what came before it, and at least leastCallUSD.
	lastCallPart = 0.25
	leastCallUSD = 0.10
	// Tokens without a cost count at these dollars per million, which are a dear model's.
	dearInput, dearOutput = 10, 50
	// leastAttemptUSD is for an attempt of which nothing is known.
	leastAttemptUSD = 1.0
)

// WithEstimate adds a cautious estimate to the cost of u's open attempt, if its usage is incomplete.
// Where neither a budget nor any cost is known, the cost stays unknown.
func WithEstimate(r *state.Run, u *state.Unit, result worker.Result) worker.Result {
	share := u.Last().BudgetUSD
	if !result.Incomplete || share == 0 && (!u.Last().ByModel() || result.CostUSD == nil && r.CostUSD == nil) {
		return result
	}
	known := result.Dollars()
	seen := known
	if known == 0 {
		seen = (float64(result.InputTokens)*dearInput + float64(result.OutputTokens)*dearOutput) / 1e6
	}
	cost := seen + max(seen*lastCallPart, leastCallUSD)
	if seen == 0 && result.Outcome != worker.Interrupted || !u.Last().ByModel() && u.Role() == state.ByAgent {
		cost = known + max(dearestAttempt(r), leastAttemptUSD)
	}
	// A guess alone must not spend what was promised to other attempts.
	if share > 0 && known < share {
		cost = min(cost, share)
	}
	result.CostUSD, result.Estimated = &cost, true
	return result
}

// dearestAttempt leaves out those that were estimated, or each estimate would raise the next.
func dearestAttempt(r *state.Run) (usd float64) {
	for _, u := range r.Units {
		for _, a := range u.History {
			if !a.Incomplete {
				usd = max(usd, a.Dollars())
			}
		}
	}
	return usd
}
