package sched

import (
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestInFlightDue(t *testing.T) {
	start := time.Unix(1e9, 0)
	for _, c := range []struct {
		seen, now time.Duration
		want      bool
	}{
		{0, 900 * time.Millisecond, false},
		{0, time.Second, true},
		{20 * time.Minute, 20*time.Minute + 59*time.Second, false},
		{20 * time.Minute, 21 * time.Minute, true},
	} {
		u := &state.Unit{History: []state.Attempt{{Started: start, Seen: start.Add(c.seen)}}}
		if got := InFlightDue([]*state.Unit{u}, start.Add(c.now)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
