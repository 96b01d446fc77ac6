package run

import (
	"context"
	"errors"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// readRatchets gets the tip's findings for the baseline b, on the merger's goroutine.
func (l *loop) readRatchets(ctx context.Context, requests []worker.FindingsRequest, b *sched.Baseline) error {
	for _, request := range requests {
		l.onGate(worker.Gate{Command: request.Command, Ratchet: true})
		_, err := l.env.Local.Findings(ctx, request)
		switch e, ok := errors.AsType[*worker.FindingsError](err); {
		case ok && e.Setup:
			b.Setup = &e.Failure
			return nil
		case ok:
			b.Unreadable = append(b.Unreadable, e.Failure)
		case err != nil:
			return err
		}
	}
	return nil
}

// findingsRequests ask for the findings on commit of the ratchets that need no unit.
func (s *Session) findingsRequests(commit string) (requests []worker.FindingsRequest) {
	for _, command := range s.Setup.SharedRatchets() {
		requests = append(requests, worker.FindingsRequest{Commit: commit, Command: command, Timeout: s.Setup.Settings.GateTimeout})
	}
	return requests
}

// noteFindings journals the ratchets' counts on commit, which is or is about to be the tip, as far as they are known.
func (s *Session) noteFindings(commit string) {
	var counts []state.FindingCounts
	for _, request := range s.findingsRequests(commit) {
		if findings, known := s.env.Local.KnownFindings(context.Background(), request); known {
			counts = append(counts, sched.CountFindings(s.Run, request.Command, findings)...)
		}
	}
	if len(counts) > 0 {
		s.record(state.Event{Findings: counts})
	}
}

func asRatchets(commands []string) []worker.Gate {
	gates := asGates(commands)
	for i := range gates {
		gates[i].Ratchet = true
	}
	return gates
}
