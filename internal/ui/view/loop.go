package view

import (
	"cmp"
	"strconv"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// LoopStatus is how far a loop is.
type LoopStatus struct {
	Iteration      int                 `json:"iteration"`
	Iterations     int                 `json:"iterations"`
	Ticked         int                 `json:"criteria_ticked"`
	Criteria       int                 `json:"criteria"`
	Action         string              `json:"last_action"`
	ElapsedSeconds float64             `json:"elapsed_seconds"`
	Gates          []worker.GateResult `json:"gates"`
}

// NewLoopStatus returns nil for a run that is no loop.
func NewLoopStatus(r *state.Run, live Live) *LoopStatus {
	if len(r.Units) != 1 || r.Units[0].Kind != state.Loop {
		return nil
	}
	u := r.Units[0]
	s := &LoopStatus{Iteration: u.Attempts, Ticked: len(u.Ticked), Criteria: u.Criteria, Gates: append([]worker.GateResult{}, u.Gates...)}
	s.Iterations, _ = strconv.Atoi(r.Start.Settings["attempts"]) // we wrote it
	for _, a := range u.History {
		end := a.Ended
		if end.IsZero() && r.State == state.Active {
			end = time.Now()
		}
		s.ElapsedSeconds += max(0, end.Sub(a.Started).Seconds())
		s.Action = cmp.Or(a.Action, s.Action)
	}
	s.Action = cmp.Or(live.Workers[u.ID].Action, s.Action, u.Summary)
	return s
}
