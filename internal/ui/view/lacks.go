package view

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Lacks names what the run's total cost leaves out, each as a noun.
func Lacks(r *state.Run) []string {
	var running, cut, silent int
	var unpriced int64
	for _, u := range slices.AppendSeq(slices.Clone(r.Units), r.Former()) {
		for i := range u.History {
			a := &u.History[i]
			tokens := a.InputTokens + a.OutputTokens
			if a.CostUSD == nil && r.CostUSD != nil {
				unpriced += tokens
			}
			switch {
			case !a.ByModel():
			case a.Ended.IsZero():
				running++
			case a.Incomplete && a.CutShort:
				cut++
			case a.Incomplete:
				silent++
			}
		}
	}
	var lacks []string
	if running > 0 {
		lacks = append(lacks, text.Count(running, "running attempt"))
	}
	if cut > 0 {
		lacks = append(lacks, "some usage of "+text.Count(cut, "attempt")+" cut short")
	}
	if silent > 0 {
		lacks = append(lacks, "the unreported usage of "+text.Count(silent, "attempt"))
	}
	if unpriced > 0 {
		lacks = append(lacks, "the price of "+short(unpriced)+" tokens")
	}
	return lacks
}
