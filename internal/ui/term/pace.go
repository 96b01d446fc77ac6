package term

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// pace estimates the time left from how fast units have ended of late.
type pace struct{ samples []sample }

type sample struct {
	at    time.Time
	ended int
}

func (p *pace) observe(r *state.Run) {
	const window = 50
	if n := len(p.samples); n == 0 || p.samples[n-1].ended != view.Ended(r) {
		p.samples = append(p.samples[max(0, n-window):], sample{time.Now(), view.Ended(r)})
	}
}

// left is zero while it is unknown, and once the estimate has been overtaken.
func (p *pace) left(r *state.Run, now time.Time) time.Duration {
	first, last := p.samples[0], p.samples[len(p.samples)-1]
	if last.ended <= first.ended {
		return 0
	}
	each := last.at.Sub(first.at) / time.Duration(last.ended-first.ended)
	todo := r.Unstarted() + len(r.Running) + len(r.Queue) + len(r.Resuming)
	return max(0, (each*time.Duration(todo) - now.Sub(last.at)).Round(time.Second))
}
