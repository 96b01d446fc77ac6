package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// starts picks the units for the free workers. While the run is pausing, only
// units that have begun go on.
func starts(r *state.Run, p Policy, w World, pausing bool) []*state.Unit {
	free := p.Jobs - len(r.Running) - w.Screener.onWorkers()
	// Until a new project's first unit has landed, the others have nothing to build on.
	if p.Serial || r.NewProject && r.Count(state.Landed) == 0 {
		free = 1 - len(r.Running) - len(mergeable(r))
	}
	if free <= 0 {
		return nil
	}
	places, trial := canaryPlaces(r, p)
	var picked []*state.Unit
	take := func(u *state.Unit) {
		// Queued units may be waiting for a holder, so it cannot wait for them.
		if overlaps(u, r.Running, picked) || len(u.Reserved) == 0 && (overlaps(u, r.Queue) || awaitsLanding(r, p, u)) {
			return
		}
		picked = append(picked, u)
		free--
		places--
	}
	open := func() bool { return free > 0 && (!trial || places > 0) }

	for _, u := range holders(r) {
		// Units that wait for a holder may fill the canary's places; then it must go regardless.
		stalled := len(picked)+len(r.Running) == 0 && !w.Merging && len(mergeable(r)) == 0
		if u.Ready() && (open() || stalled) {
			take(u)
		}
	}
	// A canary keeps its place from one attempt to the next.
	if trial || pausing {
		for _, u := range r.Resuming {
			if open() && u.Ready() && len(u.Reserved) == 0 {
				take(u)
			}
		}
	}
	if pausing {
		return picked
	}
	for u, ready := range r.Next() {
		switch {
		case !open():
			return picked
		case len(u.Reserved) > 0 || trial && u.Begun:
		case ready:
			take(u)
		case !waitsForHolder(r, u):
			// It is ready the moment the queue lands, and outranks what is left: keep it a worker.
			free--
		}
	}
	return picked
}

// waitsForHolder reports whether one of u's dependencies cannot land before another unit has.
func waitsForHolder(r *state.Run, u *state.Unit) bool {
	return len(r.Reserving) > 0 && slices.ContainsFunc(u.Needs(), func(need *state.Unit) bool {
		return need.State == state.Queued && queueReservations(r).blocks(need, need.Paths)
	})
}
