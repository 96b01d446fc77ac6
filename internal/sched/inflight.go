package sched

import (
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// InFlightDue reports whether to record that attempts are still running. A kill then hides at
// most a twentieth of one's time, or else a second, and long attempts cost few records.
func InFlightDue(running []*state.Unit, now time.Time) bool {
	return slices.ContainsFunc(running, func(u *state.Unit) bool {
		a := u.Last()
		return now.Sub(a.Seen) >= max(time.Second, a.Seen.Sub(a.Started)/20)
	})
}
