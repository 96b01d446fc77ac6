package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// minIdle is how long an agent must run before it counts as idle: waiting for its model, and not computing.
const minIdle = 150 * time.Millisecond

// A worktreeLimiter admits attempts to worktrees, in order, and has another made only when
// that saves time. Each costs a checkout and a cold build cache, and adds nothing while the
// cores are busy; it helps when those that exist are held by idle agents.
type worktreeLimiter struct {
	// cores is how many attempts can usefully compute at once, and limit bounds the worktrees unless it is 0.
	cores, limit int

	mu sync.Mutex
	// made counts the worktrees, and growing those of them that Prepare is still making.
	made, growing int
	held, waiting []*worktreeRequest
	// checkout is how long the slowest preparation took.
	checkout time.Duration
}

// A worktreeRequest is one attempt's place in the limiter.
type worktreeRequest struct {
	granted chan struct{}
	// gating is set while it runs a gate or waits to, and idle while its agent has been running for some time.
	gating, idle bool
	timer        *time.Timer
}

func (w *worktreeLimiter) request() *worktreeRequest {
	own := &worktreeRequest{granted: make(chan struct{})}
	w.update(func() { w.waiting = append(w.waiting, own) })
	return own
}

func (w *worktreeLimiter) release(own *worktreeRequest) {
	w.update(func() {
		is := func(other *worktreeRequest) bool { return other == own }
		w.held, w.waiting = slices.DeleteFunc(w.held, is), slices.DeleteFunc(w.waiting, is)
		if own.timer != nil {
			own.timer.Stop()
		}
	})
}

// setStage notes the stage that an attempt has come to. prepared is how long its checkout took, or 0.
func (w *worktreeLimiter) setStage(own *worktreeRequest, stage Stage, prepared time.Duration) {
	w.update(func() {
		w.checkout, own.gating, own.idle = max(w.checkout, prepared), stage == StageGate || stage == StageWait, false
		if own.timer != nil {
			own.timer.Stop()
		}
		if stage == StageAgent || stage == StageVerify {
			own.timer = time.AfterFunc(min(max(minIdle, w.checkout/2), 2*time.Second), func() { w.update(func() { own.idle = !own.gating }) })
		}
	})
}

// update makes a change, and then admits the attempts that can have a worktree.
func (w *worktreeLimiter) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for change(); len(w.waiting) > 0; w.waiting = w.waiting[1:] {
		if len(w.held) == w.made-w.growing {
			if !w.anotherHelps() {
				return
			}
			w.made++
		}
		w.held = append(w.held, w.waiting[0])
		close(w.waiting[0].granted)
	}
}

func (w *worktreeLimiter) anotherHelps() bool {
	gating, idle := 0, 0
	for _, other := range w.held {
		if other.gating {
			gating++
		} else if other.idle {
			idle++
		}
	}
	if w.growing > 0 && (w.made == w.limit || len(w.waiting) == 1) {
		return false // one is on its way
	}
	return w.made-idle < w.cores || idle > 0 && gating < w.cores
}

// Prepare makes worktrees of commit, one at a time, until there are n. It is for
// when they will be needed soon; any trouble is left for the attempt that meets it.
func (l *Local) Prepare(ctx context.Context, commit string, n int) {
	for more := l.open.Load(); more; {
		l.worktreeLimiter.update(func() {
			if more = l.worktreeLimiter.made < n && ctx.Err() == nil; more {
				l.worktreeLimiter.made++
				l.worktreeLimiter.growing++
			}
		})
		if more {
			more = l.pool.Grow(ctx, worktree.Work, commit) == nil
			l.worktreeLimiter.update(func() { l.worktreeLimiter.growing-- })
		}
	}
}
