package sched

import (
	"fmt"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	// stagger keeps a burst of first starts from being throttled, or racing to refresh one login.
	stagger = 500 * time.Millisecond
	// pastReset allows for clocks that differ.
	pastReset = 3 * time.Second
	// blindWait is how often a limit that names no reset is tried again.
	blindWait = 5 * time.Minute

	firstBackoff, longestBackoff = 2 * time.Second, 2 * time.Minute
	// maxThrottled of nothing but throttling pauses the run.
	maxThrottled = 30 * time.Minute
)

// StartLimits are the user's limits on how fast agents start.
type StartLimits struct {
	// Agents are the agent, "" for a command, and then any fallback. Verifier is a further one that every attempt needs.
	Agents   []string
	Verifier string
	Jobs     int
	// Rate starts are allowed in any Period.
	Rate    int
	Period  time.Duration
	MaxWait time.Duration
	// MaxUsage is from 0 to 1, and off when 0.
	MaxUsage float64
}

// A StartLimiter follows what the model's service says, and tells when agents may start.
// Its times are on the wall clock, which goes on while a laptop sleeps.
type StartLimiter struct {
	StartLimits
	limits map[string]obstacle
	// backoff doubles with each level, and lowered is how many workers it has taken away.
	backoff        obstacle
	level, lowered int
	// starts are the latest, oldest first.
	starts []time.Time
	// peak is the most that have run at once, and lastFirst when the last of them began.
	peak      int
	lastFirst time.Time
}

type obstacle struct {
	state.Wait
	// since is when it first stood in the way, with no work done between.
	since time.Time
}

// NewStartLimiter takes the starts that r has made already into account.
func NewStartLimiter(o StartLimits, r *state.Run) *StartLimiter {
	p := &StartLimiter{StartLimits: o, limits: map[string]obstacle{}}
	for _, u := range r.Units {
		for _, a := range u.History {
			if o.Rate > 0 && a.Role != state.ByCodemod && a.Outcome != worker.Skipped {
				p.starts = append(p.starts, a.Started)
			}
		}
	}
	slices.SortFunc(p.starts, time.Time.Compare)
	return p
}

// Started notes the start of the agent name, and returns how long it should hold back.
func (p *StartLimiter) Started(name string, running int, now time.Time) (delay time.Duration) {
	p.starts = append(p.starts[max(0, len(p.starts)-p.Rate):], now)
	if name == "" || running < p.peak {
		return 0
	}
	if running > 0 {
		delay = max(0, p.lastFirst.Add(stagger).Sub(now))
	}
	p.peak, p.lastFirst = running+1, now.Add(delay)
	return delay
}

// Ended learns from an attempt of the agent name. jitter is random, from 0 to 1.
func (p *StartLimiter) Ended(name string, result worker.Result, now time.Time, jitter float64) {
	switch result.Outcome {
	case worker.Limited:
		until := result.ResetAt.Add(pastReset)
		if result.ResetAt.IsZero() {
			until = now.Add(blindWait)
		} else if !until.After(now) {
			until = now.Add(3 * pastReset)
		}
		// They all start again at the reset, and the wait until then is no throttling.
		p.peak, p.backoff.since = 0, time.Time{}
		p.limits[result.Stopped] = p.limits[result.Stopped].extend(result.Failure.Reason, until, now)
	case worker.Throttled:
		// The attempts that were running together fail together, and count once.
		if !now.Before(p.backoff.Until) {
			delay := min(firstBackoff<<min(p.level, 10), longestBackoff)
			p.backoff = p.backoff.extend(result.Failure.Reason, now.Add(time.Duration(float64(delay)*(0.5+jitter))), now)
			p.level, p.lowered = p.level+1, p.lowered+(p.Jobs-p.lowered)/2
		}
	case worker.Passed, worker.Failed, worker.Unchanged, worker.Asked:
		p.backoff.since, p.level, p.lowered = time.Time{}, 0, max(0, p.lowered-1)
		for _, agent := range []string{name, p.Verifier} {
			p.limits[agent] = obstacle{Wait: p.limits[agent].Wait}
		}
	case worker.Skipped:
		p.starts = p.starts[:max(0, len(p.starts)-1)] // no agent ran after all
	case worker.Interrupted, worker.Refused, worker.Overage, worker.OverBudget:
	}
	p.Saw(result.Windows, now)
}

// Saw learns how full a subscription's windows are.
func (p *StartLimiter) Saw(windows []worker.Window, now time.Time) {
	for _, w := range windows {
		if p.MaxUsage > 0 && w.Used >= p.MaxUsage && w.ResetAt.After(now) {
			reason := fmt.Sprintf("%s's %s window is %.0f%% full, and --max-usage is %.0f", w.Agent, w.Name, 100*w.Used, 100*p.MaxUsage)
			p.limits[w.Agent] = p.limits[w.Agent].extend(reason, w.ResetAt.Add(pastReset), now)
		}
	}
}

func (o obstacle) extend(reason string, until, now time.Time) obstacle {
	if o.since.IsZero() {
		o.since = now
	}
	if until.After(o.Until) {
		o.Wait = state.Wait{Reason: reason, Until: until}
	}
	return o
}

// An Allowance is how many agents may start now, and which.
type Allowance struct {
	Agent  string
	Starts int
	// Wait is why there are none, if that is worth telling, and Pause is set when it is not worth waiting.
	Wait  state.Wait
	Pause *state.Stop
}

// Allow says what may start while so many attempts are running.
func (p *StartLimiter) Allow(running int, now time.Time) Allowance {
	a := Allowance{Agent: p.Agents[0]}
	for _, name := range p.Agents[1:] {
		if until := p.limits[a.Agent].Until; until.After(now) && p.limits[name].Until.Before(until) {
			a.Agent = name
		}
	}
	for _, limit := range []obstacle{p.limits[a.Agent], p.limits[p.Verifier]} {
		if limit.Until.After(now) {
			if a.Wait = limit.Wait; limit.Until.Sub(now) > p.MaxWait || !limit.since.IsZero() && limit.Until.Sub(limit.since) > p.MaxWait+blindWait {
				a.Pause = paused(state.PauseLimit, fmt.Sprintf("%s\nThe wait, until %s, is longer than --max-wait (%s).",
					limit.Reason, limit.Until.Local().Format(time.DateTime), text.Duration(p.MaxWait)))
			}
			return a
		}
	}
	if b := p.backoff; b.Until.After(now) {
		if a.Wait = b.Wait; !b.since.IsZero() && now.Sub(b.since) > maxThrottled {
			a.Pause = paused(state.PauseThrottled, fmt.Sprintf("%s\nThat has gone on for %s.", b.Reason, text.Duration(now.Sub(b.since))))
		}
		return a
	}
	a.Starts = max(0, p.Jobs-p.lowered-running)
	if p.Rate > 0 {
		first, _ := slices.BinarySearchFunc(p.starts, now.Add(-p.Period+1), time.Time.Compare)
		if a.Starts = min(a.Starts, max(0, p.Rate-len(p.starts[first:]))); len(p.starts[first:]) >= p.Rate {
			a.Wait = state.Wait{Reason: fmt.Sprintf("--rate allows %s in %s", text.Count(p.Rate, "start"), text.Duration(p.Period)), Until: p.starts[len(p.starts)-p.Rate].Add(p.Period)}
		}
	}
	return a
}

// limit drops the units that would start too many agents, and reports whether there were any.
func (a *Allowance) limit(p Policy, units []*state.Unit) (allowed []*state.Unit, waiting bool) {
	if a == nil {
		return units, false
	}
	left := a.Starts
	allowed = slices.DeleteFunc(units, func(u *state.Unit) bool {
		// Once the codemod is done, what is left is the verifier, which is a model.
		if ByCodemod(u, p) && !u.AgentDone {
			return false
		}
		left--
		return left < 0
	})
	return allowed, left < 0
}
