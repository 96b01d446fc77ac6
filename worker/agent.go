package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// runAgent runs the agent and takes the snapshot of whatever it left.
func (a *attempt) runAgent(ctx context.Context) error {
	if a.request.Delay > 0 {
		a.worktreeLimiter.setStage(a.admission, StageAgent, 0)
		select {
		case <-time.After(time.Until(a.result.Spans[0].Start.Add(a.request.Delay))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	options, err := a.agentOptions(ctx)
	if err != nil {
		return err
	}
	if a.check != nil {
		defer a.check.Close()
	}
	if err := os.WriteFile(a.logs.Prompt(a.request.Key), []byte(options.Shared+options.Prompt), 0o600); err != nil {
		return err
	}
	if err := errors.Join(a.beginEdits(ctx), a.beginIteration()); err != nil {
		return err
	}
	start := a.work
	report, output, err := a.invokeAgent(ctx, StageAgent, options)
	a.worktreeLimiter.setStage(a.admission, StagePrepare, 0) // the snapshot computes, so another worktree would not help
	scriptErr := a.closeCheckScript()
	if err == nil {
		a.denied = report.Denied
		a.result.Learnings = a.learnings(ctx, report.Answer)
		if options.IsModel() {
			a.result.Notes = notes(report.Answer, options.Shared+options.Prompt)
		}
		if options.IsModel() || a.request.MustChange {
			a.result.Summary = summary(report.Answer)
		}
		a.endIteration(report.Answer)
		if report.Ending == agent.Finished && options.IsModel() {
			a.result.Question = agent.Question(report.Answer)
		}
		a.finished = report.Ending == agent.Finished && !agent.GaveUp(report.Answer) && a.result.Question == ""
		a.result.AgentDone, a.result.Unclaimed = a.finished && !a.unclaimed, a.finished && a.unclaimed
		err = a.writeCheckpoint()
	}
	found := a.changes
	if err := errors.Join(a.snapshot(ctx), err, scriptErr); err != nil {
		return err
	}
	a.noEdits = slices.Equal(found, a.changes)

	switch {
	case a.finished:
		return nil
	case a.result.Question != "":
		a.result.Outcome = Asked
		return nil
	case a.agentStopped(options.Name, report):
		if !a.request.Agent.IsModel() {
			a.result.dropWork()
		}
		return nil
	case report.Ending == agent.Finished:
		return reject("the agent gave up: "+text.Head(text.Line(agent.LastLine(report.Answer)), 300), excerpt(report.Answer))
	}
	if report.MayBeAgentFault && options.IsModel() {
		if edits, err := a.repo.Changes(ctx, start, a.work); err == nil && len(edits) == 0 {
			a.result.Stopped = options.Name
		}
	}
	return reject(report.Reason, finding.Extract(output))
}

var stopOutcomes = map[agent.Ending]Outcome{agent.Interrupted: Interrupted, agent.Refused: Refused, agent.Limited: Limited,
	agent.Throttled: Throttled, agent.Overage: Overage, agent.OverBudget: OverBudget}

// agentStopped reports whether an agent ended for a reason that says nothing of the work, and makes that the result.
func (a *attempt) agentStopped(name string, report agent.Report) bool {
	outcome, ok := stopOutcomes[report.Ending]
	if !ok {
		return false
	}
	if a.result.Outcome = outcome; outcome != Interrupted {
		a.result.Failure, a.result.Stopped, a.result.ResetAt = Failure{Reason: report.Reason}, name, report.ResetAt
	}
	return true
}

// invokeAgent runs an agent with its output going to the logs, and its usage into the result.
func (a *attempt) invokeAgent(ctx context.Context, stage Stage, options agent.Options) (report agent.Report, output string, err error) {
	title := "$ " + options.Command
	if options.IsModel() {
		title = strings.TrimSpace(fmt.Sprintf("%s: %s %s", stage, options.Name, cmp.Or(options.Model, options.Command)))
		raw, err := logfile.Create(a.logs.Raw(a.request.Key))
		if err != nil {
			return report, "", err
		}
		defer raw.Close()
		stream := raw.Section("")
		defer stream.End()
		options.Raw = stream
	}
	fence, err := a.slot.Fence(ctx)
	if err != nil {
		return report, "", err
	}
	a.enterStage(stage, "")
	section, before := a.log.Section(title), a.result.Usage
	options.Log, options.Dir, options.Env = section, a.slot.Dir(), slices.Concat(a.unit(a.request).Env(), fence, options.Env)
	if a.request.BudgetUSD > 0 {
		options.BudgetUSD = a.request.BudgetUSD - before.Dollars()
	}
	var mu sync.Mutex
	action := ""
	options.OnAction = func(now string) {
		mu.Lock()
		defer mu.Unlock()
		if action = secret.Mask(now); a.request.Iteration != nil && stage == StageAgent {
			a.result.Action = action
		}
		a.reportProgress(stage, action)
	}
	model := options.IsModel()
	options.OnUsage = func(usage agent.Usage) {
		mu.Lock()
		defer mu.Unlock()
		a.addUsage(before, options.Name, usage, model)
		_ = a.writeCheckpoint() // so that a crash loses as little of the count as it can; the last one is checked
		a.reportProgress(stage, action)
	}
	if model {
		options.OnUsage(agent.Usage{}) // From here on, a crash leaves the count incomplete.
	}
	report, err = agent.Run(ctx, agent.InSlot(a.slot), options)
	a.addUsage(before, options.Name, report.Usage, model && report.Incomplete)
	if stage == StageVerify && err == nil {
		err = a.writeCheckpoint()
	}
	report.Answer, report.Reason = secret.Mask(report.Answer), secret.Mask(report.Reason)
	return report, section.End(), err
}

// addUsage makes the result's usage what it was before an agent ran, plus that agent's.
func (a *attempt) addUsage(before Usage, name string, usage agent.Usage, incomplete bool) {
	a.result.Usage = before.Plus(Usage{InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, CachedTokens: usage.CachedTokens,
		CostUSD: usage.CostUSD, Estimated: usage.Estimated, Incomplete: incomplete})
	if len(usage.Windows) > 0 {
		a.result.Windows = nil
	}
	for _, w := range usage.Windows {
		a.result.Windows = append(a.result.Windows, Window{Agent: name, Name: w.Name, Used: w.Used, ResetAt: w.ResetAt})
	}
}

// withDenials adds to a failure what the agent was not permitted, which may be its cause.
func (a *attempt) withDenials(f Failure) Failure {
	f.NoEdits = a.noEdits
	for i, denial := range a.denied {
		f.Denied = append(f.Denied, secret.Mask(denial.Action))
		if i >= 3 {
			continue
		}
		if f.Reason += "; denied " + text.Head(f.Denied[i], 120); denial.Flag != "" {
			f.Reason += " (allow it with " + denial.Flag + ")"
		}
	}
	f.Reason = secret.Mask(f.Reason)
	return f
}

// excerpt cuts a model's answer to what a prompt and the journal carry.
func excerpt(answer string) string { return text.Ends(text.Clean(answer), 1500, 4500) }
