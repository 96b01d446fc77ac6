package sched

import "github.com/ralph-fanout/ralph-fanout/internal/state"

// Screened is what one screening showed. The zero value says that all its units passed all their gates.
type Screened struct {
	// Aside are the units that were left out, for a conflict or a guard. The merger judges those.
	Aside []string
	// Failure is that of the first gate that failed, as a Rejection would hold it, and Gate is that gate's id.
	Failure *state.Failure
	Gate    string
	// Late says that it is a merge gate.
	Late bool
	// KeptBoth says that a unit was stacked by keeping both sides' insertions, so that a failure may be the merge's.
	KeptBoth bool
	// Partial says that the gates passed as far as they were to run, and that there are more.
	Partial bool
	// Lost says that there is no verdict: the worker was lost, or cannot screen.
	Lost bool
}
