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

// A gateLimiter bounds the gates that run at once. Agents wait on the network, but gates share the cores.
type gateLimiter struct {
	limit int

	mu      sync.Mutex
	running int
	// cold is set until the first gate has ended or had its head start.
	cold    bool
	waiting []chan struct{}
}

// newGateLimiter allows exactly jobs gates at once, or if that is 0 suits the machine.
func newGateLimiter(jobs int) *gateLimiter {
	if jobs > 0 {
		return &gateLimiter{limit: jobs}
	}
	return &gateLimiter{limit: max(2, runtime.GOMAXPROCS(0)), cold: true}
}

// acquire waits until another gate may run; the caller must then call release. The merger goes first:
// until it has finished, nothing lands and no dependent starts.
func (l *gateLimiter) acquire(ctx context.Context, first bool, onWait func()) error {
	l.mu.Lock()
	if l.hasRoom() {
		if l.running++; l.cold {
			time.AfterFunc(headStart, func() { l.admit(0) })
		}
		l.mu.Unlock()
		return nil
	}
	granted, place := make(chan struct{}), len(l.waiting)
	if first {
		place = 0
	}
	l.waiting = slices.Insert(l.waiting, place, granted)
	l.mu.Unlock()
	onWait()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		go func() { <-granted; l.release() }()
		return ctx.Err()
	}
}

func (l *gateLimiter) release() { l.admit(1) }

func (l *gateLimiter) isCold() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cold
}

func (l *gateLimiter) hasRoom() bool { return l.running == 0 || !l.cold && l.running < l.limit }

// admit ends the head start, counts ended gates as over, and lets waiting ones start while there is room.
func (l *gateLimiter) admit(ended int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.cold, l.running = false, l.running-ended; len(l.waiting) > 0 && l.hasRoom(); l.running++ {
		close(l.waiting[0])
		l.waiting = l.waiting[1:]
	}
}
