package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// workers is what the loop knows of the attempts in flight.
type workers struct {
	jobs chan worker.Job
	// open has the running attempts, by key.
	open map[string]openAttempt
	// agentStarted says that a fault of the set-up is no longer a refusal.
	agentStarted bool
	// prepared is how many worktrees have been asked for ahead of need.
	prepared int
	// lineEnds are the kinds that we have given the remedy for.
	lineEnds []string
	errors   sched.ErrorStreak
	// stages are those that open attempts have entered, and the journal lacks.
	stages []state.Stage
}

type openAttempt struct {
	unit   *state.Unit
	cancel context.CancelFunc
}

// track notes that u's latest attempt is in flight, and returns its context and request.
func (l *loop) track(u *state.Unit, since time.Time) (context.Context, worker.Request) {
	ctx, cancel := context.WithCancel(l.work)
	l.workers.open[u.Last().Key] = openAttempt{u, cancel}
	l.live.Workers[u.ID] = view.Activity{Stage: string(worker.StagePrepare), Since: since}
	request := l.request(u)
	request.Known = l.known(u)
	return ctx, request
}

// runBeside runs an attempt that takes no worker's place.
func (l *loop) runBeside(ctx context.Context, request worker.Request, run func(context.Context, worker.Request, func(worker.Progress)) (worker.Result, error)) {
	l.background.Go(func() {
		result, err := run(ctx, request, func(p worker.Progress) { l.post(func() { l.progress(request.Key, p) }) })
		l.post(func() { l.ended(request.Key, result, err) })
	})
}

// beginAll records new attempts and returns them for the workers. The prompts come last, since each names the others' units.
func (l *loop) beginAll(units []*state.Unit, share float64) (jobs []worker.Job) {
	for _, u := range units {
		jobs = append(jobs, l.begin(u, share))
	}
	for i, u := range units {
		l.writePrompts(u, &jobs[i].Request)
	}
	return jobs
}

// begin records a new attempt at u and returns it, without its prompts.
func (l *loop) begin(u *state.Unit, share float64) worker.Job {
	// The time keeps keys apart from those of a run that `clean` has removed.
	key := fmt.Sprintf("%d-%x", l.Run.Keys+1, time.Now().Unix())
	a, role, rung := l.Setup.AgentFor(u, l.policy(), l.world.Allowance.Agent)
	var delay time.Duration
	if role != state.ByCodemod {
		delay = l.limiter.Started(a.Name, len(l.Run.Running), wallClock())
	}
	l.record(state.Event{Begin: &state.Begin{Unit: u.ID, Key: key, Base: l.Run.Tip, Agent: a.Name, Role: role, Rung: rung, Site: l.site(), BudgetUSD: sched.Cap(u, l.policy(), share)}})

	ctx, request := l.track(u, time.Now())
	request.Prior, request.SkipAgent, request.SkipIfDone = u.Prior, u.AgentDone, !u.Redo
	if u.AgentDone && u.Unclaimed && request.Iteration != nil {
		request.SkipAgent, request.Iteration.Unclaimed = false, true
	}
	request.Agent, request.BudgetUSD, request.Delay = a, u.Last().BudgetUSD, delay
	return worker.Job{Context: ctx, Request: request}
}

func (l *loop) writePrompts(u *state.Unit, request *worker.Request) {
	parts, warning := l.env.Host.PromptParts(l.Setup, u, *request, l.world.Red)
	l.warn(warning)
	parts.Questions = l.questions(u, request.Agent)
	request.Prompt, request.Shared = prompt.Build(parts)
	request.Verifier = l.Setup.Verifier(u, request.Agent, func() (string, string) { return prompt.Claim(parts) })
}

func (l *loop) progress(key string, p worker.Progress) {
	id := l.workers.open[key].unit.ID
	now := l.live.Workers[id]
	if now.Stage != string(p.Stage) || p.Stage == worker.StageGate && now.Action != p.Action {
		span := worker.Span{Stage: p.Stage, Start: journalTime()}
		if p.Stage == worker.StageGate {
			span.Command = text.Head(p.Action, 200)
		}
		l.workers.stages = append(l.workers.stages, state.StageOf(id, span))
	}
	if now.Stage != string(p.Stage) {
		now.Stage, now.StageSince = string(p.Stage), time.Now()
		if p.Stage == worker.StageAgent {
			l.planProofs(l.workers.open[key].unit)
		}
	}
	now.Action, now.Usage, now.Machine = p.Action, p.Usage, p.Machine
	l.live.Workers[id] = now
	if l.limiter.Saw(p.Windows, wallClock()); len(p.Windows) > 0 {
		l.live.Windows = p.Windows
	}
	l.workers.agentStarted = l.workers.agentStarted || p.Stage == worker.StageAgent
}

// recordInFlight comes with a tick, so that stages share a record, and a quick attempt needs none.
func (l *loop) recordInFlight() {
	if len(l.workers.stages) > 0 || sched.InFlightDue(l.Run.Running, wallClock()) {
		l.record(state.Event{InFlight: &state.InFlight{Stages: l.workers.stages}})
		l.workers.stages = nil
	}
}

// ended records an attempt's result and moves its unit on.
func (l *loop) ended(key string, result worker.Result, err error) {
	u := l.workers.open[key].unit
	l.workers.open[key].cancel()
	delete(l.workers.open, key)
	delete(l.live.Workers, u.ID)
	l.workers.stages = slices.DeleteFunc(l.workers.stages, func(s state.Stage) bool { return s.Unit == u.ID })
	l.world.Took.Attempt = (l.world.Took.Attempt + time.Since(u.Last().Started)) / 2
	if result.Outcome == worker.Failed && !result.Failure.Headway {
		if full := l.env.Host.DiskFull(result.Failure); full != nil {
			l.stopStarting(sched.OnError(full))
			result = sched.Blameless(u, result)
		}
	}
	warnings, pause := sched.Escaped(l.Run, u.ID, result.Escaped)
	l.Warnings = append(l.Warnings, warnings...)
	l.stopLanding(pause)
	l.warnOfLineEnds(u.ID, result)
	l.nameFlakes(u.ID, result.Flakes)
	if result.Outcome == worker.Passed {
		l.planProofs(u) // a fleet may not have told of its agent's start
	}
	if u.Role() == state.ByAgent || result.Stopped != "" {
		l.limiter.Ended(u.Last().Agent, result, wallClock(), rand.Float64())
	}
	var refunds []state.Event
	l.workers.errors, result, refunds = l.workers.errors.After(l.Run, u, sched.WithEstimate(l.Run, u, result))
	l.record(refunds...)
	ending := sched.AfterResult(u, l.policy(), result, signed(result.Failure).Signature)
	if err != nil {
		ending = sched.Ending{Move: sched.AfterAttempt(u, result), Pause: sched.OnError(err)}
		if failed, ok := errors.AsType[*worktree.SetupError](err); ok && !l.workers.agentStarted && l.refusal == nil {
			l.refusal = Refusal{fmt.Errorf("%w%s", err, l.env.Host.Differences(l.ctx, worktree.Work, failed.Command+"\n"+failed.Output))}
		}
	}
	l.stopStarting(ending.Pause)
	result.Failure = worker.Failure{} // the move has it
	e := state.Event{End: state.EndOf(u.ID, result), Move: &ending.Move}
	if result.Outcome == worker.Passed && len(result.Found) > 0 {
		e.Found, l.Setup = result.Found, l.Setup.WithFoundGates(result.Found)
		l.note(fmt.Sprintf("Gates detected from the result of %s, which passed them; they hold for the rest of the run: %s",
			text.Name(u.ID), text.Line(strings.Join(result.Found, "; "))))
	}
	l.record(e)
	l.followFindings(u)
}

// signed gives a failure what tells it from other errors.
func signed(f worker.Failure) state.Failure {
	if f.Headway {
		return state.FailureOf(f, "")
	}
	return state.FailureOf(f, finding.Signature(f.Reason+"\n"+f.Output))
}

// warnOfLineEnds warns that every line of some files has changed. Only the first such unit gets the remedy.
func (l *loop) warnOfLineEnds(unit string, result worker.Result) {
	for _, to := range []string{"CRLF", "LF"} {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(result.LineEnds)), func(name string) bool { return result.LineEnds[name] != to })
		if len(names) == 0 {
			continue
		}
		warning := fmt.Sprintf("%s changed every line end to %s in %s.", text.Name(unit), to, text.List(names))
		if !slices.Contains(l.workers.lineEnds, to) {
			l.workers.lineEnds = append(l.workers.lineEnds, to)
			warning += " If that was not meant, " + lineEndRemedies[to]
		}
		l.Warnings = append(l.Warnings, warning)
	}
}

var lineEndRemedies = map[string]string{
	"CRLF": "commit `* text=auto` in .gitattributes (core.autocrlf does not count here), or convert them back with --fix 'dos2unix {files}'.",
	"LF":   "have the agent keep them, or convert them back with --fix 'unix2dos {files}'.",
}

// longestAgent is the longest that an agent in flight has been running.
func (l *loop) longestAgent() (longest time.Duration) {
	for _, activity := range l.live.Workers {
		if activity.Stage == string(worker.StageAgent) {
			longest = max(longest, time.Since(activity.StageSince))
		}
	}
	return longest
}

// prepareWorktrees has n worktrees made in the background.
func (l *loop) prepareWorktrees(n int) {
	if tip := l.Run.Tip; n > l.workers.prepared && l.env.Fleet == nil {
		l.workers.prepared = n
		l.background.Go(func() { l.env.Local.Prepare(l.work, tip, n) })
	}
}
