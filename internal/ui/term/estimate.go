package term

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// An estimate gives the time left, from how fast the latest units ended.
type estimate struct{ samples []sample }

type sample struct {
	at    time.Time
	ended int
}

func (e *estimate) observe(r *state.Run) {
	const window = 50
	if n := len(e.samples); n == 0 || e.samples[n-1].ended != view.Ended(r) {
		e.samples = append(e.samples[max(0, n-window):], sample{time.Now(), view.Ended(r)})
	}
}

// left is zero while it is unknown, and once the estimate has been overtaken.
func (e *estimate) left(r *state.Run, now time.Time) time.Duration {
	first, last := e.samples[0], e.samples[len(e.samples)-1]
	if last.ended <= first.ended {
		return 0
	}
	each := last.at.Sub(first.at) / time.Duration(last.ended-first.ended)
	todo := r.Unstarted() + len(r.Running) + len(r.Queue) + len(r.Resuming)
	return max(0, (each*time.Duration(todo) - now.Sub(last.at)).Round(time.Second))
}
