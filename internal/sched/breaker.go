package sched

import (
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

func breakerPause(r *state.Run, p Policy) *state.Stop {
	streak := r.Streak + len(r.StreakAsking)
	if p.Breaker == 0 || streak < p.Breaker || r.Unstarted() == 0 {
		return nil
	}
	did := "failed or asked"
	switch r.Streak {
	case streak:
		did = "failed"
	case 0:
		did = "asked"
	}
	return paused(state.PauseBreaker, text.Count(streak, "unit")+" "+did+" with no landing between.")
}
