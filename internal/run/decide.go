package run

import (
	"fmt"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// decide asks the scheduler, and records the forecast and the waits that its answer rests on.
func (l *loop) decide() sched.Decision {
	r := l.Run
	if sched.ForecastDue(r, l.policy) {
		l.record(state.Event{Forecast: new(sched.Project(r, l.Shape().SpeedUp))})
		l.Notes = append(l.Notes, view.Forecast(r))
	}
	allowance := l.pace.Allow(len(r.Running), wallClock())
	if was := l.world.Allowance; was != nil && was.Agent != allowance.Agent && allowance.Starts > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("%s takes over from %s.", allowance.Agent, was.Agent))
	}
	l.world.Allowance, l.world.Now, l.world.Took.Verification = &allowance, wallClock(), time.Duration(l.verifyTook.Load())
	d := sched.Next(r, l.policy, l.scheduled())
	var wait state.Wait
	if d.Waiting {
		wait = allowance.Wait
	}
	if wait.Reason != r.Wait.Reason || !wait.Until.Equal(r.Wait.Until) {
		l.record(state.Event{Wait: &wait})
		if wait.Reason != "" {
			l.Notes = append(l.Notes, view.Waiting(wait))
		}
	}
	return d
}

// scheduled is the world as the scheduler is to see it.
func (l *loop) scheduled() sched.World {
	w := l.world
	if l.rest != nil {
		if w.Halt == nil {
			w.Halt, w.ByHand = l.rest, true
		}
		// The queue looks at the tip itself before it blames anyone.
		w.Unchecked = false
		w.Frozen = w.Frozen || !slices.ContainsFunc(l.Run.Queue, func(u *state.Unit) bool { return u.Rung() == state.Hand })
	}
	return w
}

func (s *Session) policy() sched.Policy {
	set := s.Settings
	p := sched.Policy{Jobs: set.Jobs, Attempts: set.Attempts, Canary: set.Canary, Breaker: set.Breaker,
		Model: s.approach.agent.Name != "", Alike: s.spec.Command == Migrate,
		Alone: s.plan.Sequential || s.approach.ungated(), MaxStarts: set.MaxIterations,
		Codemod: set.Codemod != "", Models: len(set.Models()), BudgetUSD: set.Budget, UnitBudgetUSD: set.UnitBudget, Review: set.Review,
		CheckGates: !set.NoBaseline}
	if s.options.Mode == Retry && !s.retryHasCanaries {
		p.Canary = 0
	}
	return p
}
