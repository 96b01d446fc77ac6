package sched

import (
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// A paced is a StartLimiter with a clock that the test moves.
type paced struct {
	*testing.T
	*StartLimiter
	now time.Time
}

func newPaced(t *testing.T, o StartLimits) *paced {
	t.Helper()
	o.Jobs, o.MaxWait, o.Agents = 8, 12*time.Hour, append([]string{"claude"}, o.Agents...)
	return &paced{t, NewStartLimiter(o, state.New()), noon}
}

func (p *paced) pass(d time.Duration) { p.now = p.now.Add(d) }

func (p *paced) end(outcome worker.Outcome) {
	p.Ended("claude", worker.Result{Outcome: outcome, Failure: worker.Failure{Reason: "why"}}, p.now, 0.5)
}

func (p *paced) limited(name string, reset time.Time) {
	p.Ended(name, worker.Result{Outcome: worker.Limited, Stopped: name, ResetAt: reset, Failure: worker.Failure{Reason: "why"}}, p.now, 0)
}

func (p *paced) allows(agent string, starts int) {
	p.Helper()
	if a := p.Allow(0, p.now); a.Agent != agent || a.Starts != starts || a.Pause != nil {
		p.Fatalf("at %s: %+v, want %d starts of %s", p.now, a, starts, agent)
	}
}

// waits expects a wait of that length, and sits it out.
func (p *paced) waits(d time.Duration) {
	p.Helper()
	if a := p.Allow(0, p.now); a.Starts != 0 || a.Pause != nil || a.Wait.Reason == "" || a.Wait.Until.Sub(p.now) != d {
		p.Fatalf("at %s: %+v, want a wait of %s", p.now, a, d)
	}
	p.pass(d)
}

// pausesAfter repeats trouble at the end of each wait, and returns how long it took to pause.
func (p *paced) pausesAfter(reason state.PauseReason, trouble func()) time.Duration {
	p.Helper()
	from := p.now
	for range 1000 {
		trouble()
		a := p.Allow(0, p.now)
		if a.Pause != nil && a.Pause.Reason == reason {
			return p.now.Sub(from)
		}
		p.now = a.Wait.Until
	}
	p.Fatalf("no pause for %s", reason)
	return 0
}

func TestUsageLimit(t *testing.T) {
	p := newPaced(t, StartLimits{})
	p.limited("claude", noon.Add(time.Hour))
	p.limited("claude", noon.Add(time.Minute))
	p.end(worker.Passed) // one that was under way says nothing of the limit
	p.waits(time.Hour + pastReset)
	p.allows("claude", 8)

	p.limited("claude", noon) // a reset in the past must not make us spin
	p.waits(3 * pastReset)
	p.limited("claude", time.Time{})
	p.waits(blindWait)
}

func TestMaxWait(t *testing.T) {
	p := newPaced(t, StartLimits{})
	if took := p.pausesAfter(state.PauseLimit, func() { p.limited("claude", noon.Add(13*time.Hour)) }); took != 0 {
		t.Errorf("waited %s for a reset that is too far off", took)
	}
	p = newPaced(t, StartLimits{})
	if took := p.pausesAfter(state.PauseLimit, func() { p.limited("claude", time.Time{}) }); took < p.MaxWait-blindWait || took > p.MaxWait+blindWait {
		t.Errorf("tried a limit without a reset for %s", took)
	}
	// Waits with work between them do not add up.
	p = newPaced(t, StartLimits{})
	for range 5 {
		p.limited("claude", p.now.Add(5*time.Hour))
		p.waits(5*time.Hour + pastReset)
		p.end(worker.Passed)
	}
}

func TestFallback(t *testing.T) {
	p := newPaced(t, StartLimits{Agents: []string{"codex"}})
	p.allows("claude", 8)
	p.limited("claude", noon.Add(24*time.Hour))
	p.allows("codex", 8)
	p.limited("codex", noon.Add(time.Hour))
	p.waits(time.Hour + pastReset)
	p.allows("codex", 8)
	p.pass(23 * time.Hour)
	p.allows("claude", 8)
}

func TestVerifierAtItsLimitHoldsEveryone(t *testing.T) {
	p := newPaced(t, StartLimits{Verifier: "codex"})
	p.limited("codex", noon.Add(time.Hour))
	p.waits(time.Hour + pastReset)
	p.allows("claude", 8)
}

func TestCodemodWaitsOnlyForItsVerifier(t *testing.T) {
	r, policy := planned(graph("a b")), Policy{Jobs: 2, Codemod: true}
	result := worker.Result{Outcome: worker.Limited, Commit: "c", AgentDone: true}
	apply(r, state.Event{Begin: &state.Begin{Unit: "a", Role: state.ByCodemod}})
	apply(r, state.Event{End: state.EndOf("a", result), Move: new(AfterAttempt(r.Unit("a"), result))})
	if d := Next(r, policy, World{Allowance: &Allowance{}}); len(d.Start) != 1 || d.Start[0].ID != "b" || !d.Waiting {
		t.Errorf("starts %v, waiting %t; want b, with a waiting", state.IDs(d.Start), d.Waiting)
	}
}

func TestBackoffGoesDownAndUp(t *testing.T) {
	p := newPaced(t, StartLimits{})
	for i, jobs := range []int{4, 2, 1, 1} {
		p.end(worker.Throttled)
		p.end(worker.Throttled) // those that ran together count once
		p.waits(firstBackoff << i)
		p.allows("claude", jobs)
	}
	for jobs := 2; jobs < 11; jobs++ {
		p.end(worker.Passed)
		p.allows("claude", min(jobs, 8))
	}
	p.Ended("claude", worker.Result{Outcome: worker.Throttled, Failure: worker.Failure{Reason: "why"}}, p.now, 1)
	p.waits(firstBackoff * 3 / 2)
}

func TestLastingThrottlePauses(t *testing.T) {
	p := newPaced(t, StartLimits{})
	p.end(worker.Throttled)
	p.pass(20 * time.Minute)
	p.end(worker.Failed) // the service answered, so the half hour starts again
	if took := p.pausesAfter(state.PauseThrottled, func() { p.end(worker.Throttled) }); took < maxThrottled || took > maxThrottled+longestBackoff {
		t.Errorf("paused after %s", took)
	}
}

func TestThrottleAfterALongLimitDoesNotPause(t *testing.T) {
	p := newPaced(t, StartLimits{})
	p.end(worker.Throttled)
	p.limited("claude", noon.Add(time.Hour))
	p.waits(time.Hour + pastReset)
	p.end(worker.Throttled)
	p.waits(2 * firstBackoff)
}

func TestRate(t *testing.T) {
	p := newPaced(t, StartLimits{Rate: 2, Period: time.Hour})
	p.allows("claude", 2)
	p.Started("claude", 0, p.now)
	p.end(worker.Skipped)
	p.allows("claude", 2)
	p.Started("claude", 0, p.now)
	p.pass(10 * time.Minute)
	p.Started("claude", 0, p.now)
	p.waits(50 * time.Minute)
	p.allows("claude", 1)

	// A resume remembers the starts of the agent, and not the codemod's.
	r := planned(graph("a b"))
	apply(r, state.Event{Time: p.now, Begin: &state.Begin{Unit: "a"}})
	apply(r, state.Event{Time: p.now, Begin: &state.Begin{Unit: "b", Role: state.ByCodemod}})
	p.StartLimiter = NewStartLimiter(p.StartLimits, r)
	p.allows("claude", 1)
}

func TestMaxUsage(t *testing.T) {
	p := newPaced(t, StartLimits{MaxUsage: 0.8})
	p.Saw([]worker.Window{{Agent: "claude", Used: 0.79, ResetAt: noon.Add(time.Hour)}, {Agent: "claude", Used: 1, ResetAt: noon.Add(-time.Hour)}}, p.now)
	p.allows("claude", 8)
	p.Saw([]worker.Window{{Agent: "claude", Used: 0.8, ResetAt: noon.Add(time.Hour)}}, p.now)
	p.waits(time.Hour + pastReset)
	p.allows("claude", 8)
}

func TestOnlyAModelsFirstStartsAreStaggered(t *testing.T) {
	p := newPaced(t, StartLimits{})
	starts := func(name string, step time.Duration) {
		t.Helper()
		for running := range 3 {
			if delay := p.Started(name, running, p.now); delay != step*time.Duration(running) {
				t.Fatalf("start %d of %q is held back %s", running, name, delay)
			}
		}
	}
	starts("", 0)
	starts("claude", stagger)
	starts("claude", 0)
	p.limited("claude", noon.Add(time.Hour))
	p.waits(time.Hour + pastReset)
	starts("claude", stagger)
}
