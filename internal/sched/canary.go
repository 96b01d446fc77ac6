package sched

import (
	"fmt"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// canaryPlaces returns how many more units may be in work, while the canaries
// are still on trial. A unit that asks holds a place, and one that lands makes room for
// the next: one question does not stop the trial, and as many as there are canaries do.
func canaryPlaces(r *state.Run, p Policy) (places int, trial bool) {
	if r.Canary.Landed >= p.Canary {
		return 0, false
	}
	return p.Canary - max(r.Canary.Landed, asking(r)) - len(r.Running) - len(r.Queue), true
}

func canaryPause(r *state.Run, p Policy) *state.Stop {
	if _, trial := canaryPlaces(r, p); !trial || r.Unstarted() == 0 {
		return nil
	}
	var why string
	switch c := r.Canary; {
	case p.SameTask && c.Failed > 0, c.Failed >= p.Canary:
		why = text.Count(c.Failed, "canary") + " failed"
	case p.SameTask && p.Model && c.Unchanged >= 2*p.Canary:
		why = "the agent left " + text.Count(c.Unchanged, "unit") + " unchanged"
	default:
		return nil
	}
	return paused(state.PauseCanary, fmt.Sprintf("%s, so %s did not start.", why, text.Count(r.Unstarted(), "unit")))
}

// slowAgent shows that the agents mostly wait, so that every worker will need its worktree.
const slowAgent = 2 * time.Second

// WorktreesAhead is how many worktrees are worth making while the canaries' agents run, of which one has for so long.
func WorktreesAhead(r *state.Run, p Policy, agentTime time.Duration) int {
	if _, trial := canaryPlaces(r, p); !trial || p.Serial || agentTime <= slowAgent {
		return 0
	}
	return min(p.Jobs, r.Count(state.Pending, state.Running))
}
