package agent

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// intervals are the watchdog's timings.
type intervals struct {
	tick   time.Duration // between looks, at most
	linger time.Duration // how long a process may stay after its terminal event
}

var defaultIntervals = intervals{tick: time.Second, linger: 10 * time.Second}

// A writeFlag is a writer that notes only that it was written to.
type writeFlag struct{ atomic.Bool }

func (f *writeFlag) Write(data []byte) (int, error) {
	f.Store(true)
	return len(data), nil
}

// clocks are how long an agent has worked, been silent, and stayed after its end.
type clocks struct{ total, silent, stayed time.Duration }

// watch ends an agent that takes too long. It returns when ctx is done.
func (a attempt) watch(ctx context.Context, times intervals) {
	for _, limit := range []time.Duration{a.Timeout, a.IdleTimeout} {
		if limit > 0 {
			times.tick = min(times.tick, max(limit/10, time.Millisecond))
		}
	}
	ticker := time.NewTicker(times.tick)
	defer ticker.Stop()
	var c clocks
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// Counting ticks, not reading the time, leaves out a machine's sleep.
			if ctx.Err() == nil {
				a.advance(&c, times)
				a.latest.tell(a.OnAction)
				a.session.read()
			}
		}
	}
}

// advance moves the clocks on by one tick.
func (a attempt) advance(c *clocks, times intervals) {
	if a.terminal.Load() {
		if c.stayed += times.tick; c.stayed >= times.linger {
			a.lingered.Store(true)
			a.stop()
		}
		return
	}
	c.stayed = 0
	if !a.Busy() {
		c.total += times.tick
		c.silent += times.tick
	}
	if a.wrote.Swap(false) {
		c.silent = 0
	}
	switch {
	case a.Timeout > 0 && c.total >= a.Timeout:
		a.stopEarly(TimedOut, "agent timed out after "+text.Duration(a.Timeout))
	case a.IdleTimeout > 0 && c.silent >= a.IdleTimeout:
		a.stopEarly(TimedOut, "agent was silent for "+text.Duration(a.IdleTimeout))
	}
}
