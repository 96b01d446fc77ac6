package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Flaky are the tests and errors that have been flakes.
func Flaky(r *state.Run) []string { return slices.Concat(r.FlakyTests, r.FlakyKinds) }

// Known is what u's attempt is told of earlier runs of the gates.
func Known(r *state.Run, u *state.Unit) worker.Known {
	known := worker.Known{Flaky: Flaky(r), Serial: r.Colliding != ""}
	if u.Failure != nil && u.Failure.Gate != "" {
		known.Failure = u.Failure.Signature
	}
	return known
}

// triesSideBySide reports whether a start lets gates that have collided run side by side again:
// the user has changed them, or said anew how many may run at once.
func triesSideBySide(r *state.Run, s state.Start) bool {
	return r.Colliding != "" && (s.Approach.Gates != r.Start.Approach.Gates || s.Settings["gate-jobs"] != r.Start.Settings["gate-jobs"])
}
