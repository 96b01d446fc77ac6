package run

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// An openAttempt is one that a worker has.
type openAttempt struct {
	unit   *state.Unit
	cancel context.CancelFunc
}

// begin records a new attempt at u and returns it for a worker.
func (l *loop) begin(u *state.Unit, share float64) worker.Job {
	// The time keeps keys apart from those of a run that `clean` has removed.
	key := fmt.Sprintf("%d-%x", l.Run.Keys+1, time.Now().Unix())
	a, rung := l.staff(u, l.policy, l.world.Allowance.Agent)
	var delay time.Duration
	if rung != state.Codemod {
		delay = l.pace.Started(a.Name, len(l.Run.Running), wallClock())
	}
	l.record(state.Event{Begin: &state.Begin{Unit: u.ID, Key: key, Base: l.Run.Tip, Agent: a.Name, Rung: rung, Site: l.site(), BudgetUSD: sched.Cap(u, l.policy, share)}})
	ctx, cancel := context.WithCancel(l.work)
	l.open[key] = openAttempt{u, cancel}
	l.live.Workers[u.ID] = view.Activity{Stage: string(worker.StagePrepare), Since: time.Now()}

	request := l.request(u)
	request.Prior, request.SkipAgent, request.SkipIfDone = u.Prior, u.AgentDone, !u.Redo
	if u.AgentDone && u.Unclaimed && request.Iteration != nil {
		request.SkipAgent, request.Iteration.Unclaimed = false, true
	}
	request.Agent, request.BudgetUSD, request.Delay = a, u.Last().BudgetUSD, delay
	parts := l.promptParts(u, request)
	request.Prompt = prompt.Build(parts)
	if l.verifies(u, a) {
		request.Verifier = &worker.Verifier{Agent: l.verifierFor(a), Task: prompt.Claim(parts), Criteria: l.units[u.ID].Criteria}
	}
	return worker.Job{Context: ctx, Request: request}
}

// request describes u's latest attempt, without what only starting it needs.
func (s *Session) request(u *state.Unit) worker.Request {
	last, planned := u.Last(), s.units[u.ID]
	r := worker.Request{Key: last.Key, Ref: s.refs() + last.Key, Base: last.Base, Unit: u.ID, Files: u.Files, Attempt: u.Attempts,
		Checks: s.checks(planned), MustChange: u.Kind != state.Files && u.Landing == ""}
	r.Checks.Inherited = u.Inherited
	if s.Settings.Hooks {
		r.Subject, r.Checks.Hooks, r.Checks.Protect = s.subject(u), true, append(s.hookGuards(), r.Checks.Protect...)
	}
	r.Notes, r.Drop = s.ownFiles(u)
	if u.Kind == state.Loop {
		r.Iteration = &worker.Iteration{Promise: s.Settings.Promise, Path: u.ID, Task: planned.Task}
		if u.Ticked != nil {
			r.Iteration.Task = checklist.Set(planned.Task, u.Ticked)
		}
	}
	return r
}

// ownFiles returns where a worktree has progress.txt, and the paths whose changes are no part of u's work.
func (s *Session) ownFiles(u *state.Unit) (notes string, drop []string) {
	notes = ralph.ProgressName
	if filepath.IsLocal(s.source.progress()) {
		notes = s.source.progress()
	}
	drop = []string{notes, ralph.ProgressName, config.FileName}
	if u.Kind == state.Story {
		drop = append(drop, s.spec.Path, filepath.Join(filepath.Dir(s.spec.Path), ralph.LastBranchName))
	}
	return notes, drop
}

func (l *loop) progress(key string, p worker.Progress) {
	id := l.open[key].unit.ID
	now := l.live.Workers[id]
	if now.Stage != string(p.Stage) {
		now.Stage, now.StageSince = string(p.Stage), time.Now()
		if p.Stage == worker.StageAgent {
			l.planProofs(l.open[key].unit)
		}
	}
	now.Action, now.Usage, now.Machine = p.Action, p.Usage, p.Machine
	l.live.Workers[id] = now
	if l.pace.Saw(p.Windows, wallClock()); len(p.Windows) > 0 {
		l.live.Windows = p.Windows
	}
	l.agentStarted = l.agentStarted || p.Stage == worker.StageAgent
}

// ended records an attempt's result and moves its unit on.
func (l *loop) ended(key string, result worker.Result, err error) {
	u := l.open[key].unit
	l.open[key].cancel()
	delete(l.open, key)
	l.world.Took.Attempt = (l.world.Took.Attempt + time.Since(u.Last().Started)) / 2
	delete(l.live.Workers, u.ID)
	l.spareUnit(&result, u.Last().Agent == "")
	l.escaped(u.ID, result)
	l.warnOfLineEnds(u.ID, result)
	if result.Outcome == worker.Passed {
		l.planProofs(u) // a fleet may not have told of its agent's start
	}
	move := sched.AfterAttempt(u, result)
	if u.Rung() != state.Codemod && u.Rung() != state.Hand || result.Stopped != "" {
		l.pace.Ended(u.Last().Agent, result, wallClock(), rand.Float64())
	}
	switch {
	case err != nil:
		l.halt(failure(err))
		if setup, ok := errors.AsType[*worktree.SetupError](err); ok && !l.agentStarted && l.refusal == nil {
			l.refusal = Refusal{fmt.Errorf("%w%s", err, l.differences(l.ctx, worktree.Work, setup.Command+"\n"+setup.Output))}
		}
	case result.Outcome == worker.Refused:
		l.halt(&state.Stop{State: state.Paused, Reason: state.PauseAgent, Detail: result.Failure.Reason})
	case result.Outcome == worker.Overage:
		l.halt(&state.Stop{State: state.Paused, Reason: state.PauseOverage, Detail: result.Failure.Reason})
	case result.Outcome == worker.Passed && u.Last().BudgetUSD > 0 && result.CostUSD == nil && result.InputTokens > 0:
		// opencode knows the price of some models only, which shows no sooner than this.
		l.halt(&state.Stop{State: state.Paused, Reason: state.PauseAgent,
			Detail: "The budget cannot be kept, since the agent reported no cost; give its dollars per million input and output tokens, as in --price 1.25,10."})
	case result.Outcome == worker.Failed:
		move = sched.AfterFailure(u, l.policy, signed(result.Failure), result.Dollars())
	case result.Outcome == worker.OverBudget:
		// Running out of its share of the run's budget is not the unit's fault, unless it bought nothing.
		if l.policy.BudgetUSD == 0 || result.Dollars() == 0 || sched.Exhausted(u, l.policy, result.Dollars()) {
			move = sched.AfterFailure(u, l.policy, state.Failure{Failure: result.Failure}, result.Dollars())
		}
	}
	result.Failure = worker.Failure{} // the move has it
	e := state.Event{End: &state.End{Unit: u.ID, Result: result}, Move: &move}
	if result.Outcome == worker.Passed && len(result.Found) > 0 {
		e.Found, l.approach.gates, l.approach.gatesFrom = result.Found, result.Found, fromFirstUnit
		l.policy = l.Session.policy()
		l.Notes = append(l.Notes, fmt.Sprintf("Gates detected from the result of %s, which passed them; they hold for the rest of the run: %s",
			text.Name(u.ID), text.Line(strings.Join(result.Found, "; "))))
	}
	l.record(e)
}

// signed gives a failure what tells it from other errors.
func signed(f worker.Failure) state.Failure {
	if f.Headway {
		return state.Failure{Failure: f}
	}
	return state.Failure{Failure: f, Signature: gate.Signature(f.Reason + "\n" + f.Output)}
}

// wallClock drops the monotonic reading, which stands still while a laptop sleeps.
func wallClock() time.Time { return time.Now().Round(0) }
