package worker

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// headStart is the longest that the first gate runs alone. It fills the caches that all
// worktrees share, such as a compiler's, and gates beside it would do that work again.
const headStart = 30 * time.Second

// turns bounds the gates that run at once. Agents wait on the network, but gates share the cores.
type turns struct {
	most int

	mu      sync.Mutex
	running int
	// cold is set until the first gate has ended or had its head start.
	cold    bool
	waiting []chan struct{}
}

// newTurns allows exactly jobs gates at once, or if that is 0 suits the machine.
func newTurns(jobs int) *turns {
	if jobs > 0 {
		return &turns{most: jobs}
	}
	return &turns{most: max(2, runtime.GOMAXPROCS(0)), cold: true}
}

// take waits for a turn, which the caller must give back. The merger goes first:
// until it has finished, nothing lands and no dependent starts.
func (t *turns) take(ctx context.Context, first bool, onWait func()) error {
	t.mu.Lock()
	if t.hasRoom() {
		if t.running++; t.cold {
			time.AfterFunc(headStart, func() { t.admit(0) })
		}
		t.mu.Unlock()
		return nil
	}
	granted, place := make(chan struct{}), len(t.waiting)
	if first {
		place = 0
	}
	t.waiting = slices.Insert(t.waiting, place, granted)
	t.mu.Unlock()
	onWait()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		go func() { <-granted; t.give() }()
		return ctx.Err()
	}
}

func (t *turns) give() { t.admit(1) }

func (t *turns) isCold() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cold
}

func (t *turns) hasRoom() bool { return t.running == 0 || !t.cold && t.running < t.most }

// admit ends the head start, and fills the room that there is once so many gates have ended.
func (t *turns) admit(ended int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.cold, t.running = false, t.running-ended; len(t.waiting) > 0 && t.hasRoom(); t.running++ {
		close(t.waiting[0])
		t.waiting = t.waiting[1:]
	}
}
