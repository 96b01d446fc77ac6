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

// followFindings moves the units of a burn-down that have ended as their findings on the tip demand.
func (l *loop) followFindings(units ...*state.Unit) {
	l.move(sched.FollowFindings(l.Run, l.Setup.Settings.DoneWhen != "", units...)...)
}
