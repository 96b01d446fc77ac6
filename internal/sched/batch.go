package sched

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

const (
	// dearVerification is slow enough for a fuller batch to be worth a wait.
	dearVerification = 500 * time.Millisecond
	// smallestBatch keeps a spell of bad luck from ending batching.
	smallestBatch = 8
)

// batch picks the queued units for the merger's next round.
func batch(r *state.Run, w World) []*state.Unit {
	if len(r.Queue) == 0 {
		return nil
	}
	if moreAreNear(r, w, w.Now.Sub(r.Queue[0].Since)) {
		return nil
	}
	if w.Screener.active() {
		return w.Screener.offer(r, mergeable(r))
	}
	return likelyToPass(r, mergeable(r), r.Culprits)
}

// moreAreNear reports whether units that have waited so long should wait for others,
// which would miss this verification by a moment and wait a whole one for the next.
func moreAreNear(r *state.Run, w World, waited time.Duration) bool {
	took := w.Took
	return len(r.Running) > 0 && took.Verification > dearVerification && took.Attempt < took.Verification/4 && waited < took.Verification/2
}

// likelyToPass cuts a batch short, since one that is sure to hold a culprit only makes the search for it longer.
func likelyToPass(r *state.Run, units []*state.Unit, culprits int) []*state.Unit {
	if culprits < 3 {
		return units
	}
	return units[:min(len(units), max(smallestBatch, r.Count(state.Landed)/culprits))]
}
