package run

import (
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// request describes u's latest attempt as the run now stands. ahead are the units before it in a batch.
func (s *Session) request(u *state.Unit, ahead ...*state.Unit) worker.Request {
	request := s.Setup.Request(u, s.Run.Tip)
	for i, ratchet := range request.Checks.Ratchets {
		if len(ratchet.Clean) > 0 {
			request.Checks.Ratchets[i].Tolerated = sched.Tolerated(s.Run, u, ahead)
		}
	}
	return request
}

// reopenRegained sends back, once for each tip, the units that have findings again.
func (l *loop) reopenRegained() {
	if l.regainedAt != l.Run.Tip {
		l.regainedAt = l.Run.Tip
		l.move(sched.Regained(l.Run, l.Run.Units...)...)
	}
}
