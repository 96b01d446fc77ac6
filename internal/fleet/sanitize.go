package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

var (
	outcomes = []worker.Outcome{worker.Passed, worker.Failed, worker.Skipped, worker.Unchanged, worker.Asked, worker.Interrupted,
		worker.Refused, worker.Limited, worker.Throttled, worker.Overage, worker.OverBudget}
	stages = []worker.Stage{worker.StagePrepare, worker.StageAgent, worker.StageGate, worker.StageWait, worker.StageVerify}
)

// sanitizeResult copies a worker's result as plain text of bounded size.
// The commit, its paths and the gates found are for us to work out. skew is our clock less the worker's.
func sanitizeResult(in resultRecord, skew time.Duration) (worker.Result, error) {
	if !slices.Contains(outcomes, in.Outcome) {
		return worker.Result{}, fmt.Errorf("%q is no outcome", line(string(in.Outcome), 40))
	}
	f := in.Failure
	out := worker.Result{Outcome: in.Outcome, AgentDone: in.AgentDone, Unclaimed: in.Unclaimed, Usage: sanitizeUsage(in.usageRecord), Windows: sanitizeWindows(in.Windows),
		Failure:   worker.Failure{Reason: line(f.Reason, 2000), Gate: block(f.Gate, 8000), Output: block(f.Output, 32<<10), Denied: lines(f.Denied, 50), Headway: f.Headway, NoEdits: f.NoEdits},
		Learnings: lines(in.Learnings, 20), Notes: lines(in.Notes, 10), LeftOut: lines(in.LeftOut, 20), Ticked: lines(in.Ticked, 1000),
		Stopped: line(in.Stopped, 40), ResetAt: sanitizeTime(in.ResetAt), Summary: line(in.Summary, 600), Action: line(in.Action, 600)}
	if out.Question = line(in.Question, 2100); in.Outcome == worker.Asked && out.Question == "" {
		return worker.Result{}, errors.New("it asks no question")
	}
	for _, g := range first(in.Gates, 100) {
		out.Gates = append(out.Gates, worker.GateResult{Command: block(g.Command, 8000), Passed: g.Passed})
	}
	for _, f := range first(in.Flakes, 50) {
		out.Flakes = append(out.Flakes, worker.Flake{Gate: block(f.Gate, 8000), Tests: lines(f.Tests, 20), Kind: line(f.Kind, 600), Collides: f.Collides})
	}
	for _, c := range first(in.LostTests, 100) {
		out.LostTests = append(out.LostTests, worker.TestCount{Gate: block(c.Gate, 8000), Before: c.Before, After: c.After})
	}
	for _, span := range first(in.Spans, 200) {
		if start := sanitizeTime(span.Start.Add(skew)); slices.Contains(stages, span.Stage) && !start.IsZero() {
			out.Spans = append(out.Spans, worker.Span{Stage: span.Stage, Start: start.Truncate(time.Millisecond), Command: text.Head(text.Line(span.Command), 200)})
		}
	}
	return out, nil
}

func sanitizeProgress(in progressRecord) worker.Progress {
	if !slices.Contains(stages, in.Stage) {
		in.Stage = worker.StagePrepare
	}
	return worker.Progress{Stage: in.Stage, Action: line(in.Action, 600), Machine: machineName(in.Machine), Usage: sanitizeUsage(in.usageRecord), Windows: sanitizeWindows(in.Windows)}
}

// sanitizeUsage keeps a worker from refunding the budget, or overflowing its sums.
func sanitizeUsage(u usageRecord) worker.Usage {
	u.InputTokens, u.OutputTokens = min(max(0, u.InputTokens), 1e12), min(max(0, u.OutputTokens), 1e12)
	u.CachedTokens = min(max(0, u.CachedTokens), u.InputTokens)
	if u.CostUSD != nil {
		u.CostUSD = new(min(max(0, *u.CostUSD), 1e6))
	}
	return worker.Usage(u)
}

func sanitizeWindows(in []windowRecord) (out []worker.Window) {
	for _, w := range first(in, 10) {
		out = append(out, worker.Window{Agent: line(w.Agent, 40), Name: line(w.Name, 40), Used: min(max(0, w.Used), 1), ResetAt: sanitizeTime(w.ResetAt)})
	}
	return out
}

// sanitizeTime drops a time that is too far off to be meant; the journal could not hold them all.
func sanitizeTime(t time.Time) time.Time {
	if time.Until(t).Abs() > 366*24*time.Hour {
		return time.Time{}
	}
	return t.UTC()
}

func machineName(s string) string { return cmp.Or(line(s, 64), "unnamed") }

func line(s string, limit int) string { return text.Head(secret.Mask(text.Line(s)), limit) }

func block(s string, limit int) string { return text.Head(secret.Mask(text.Clean(s)), limit) }

// lines keeps nil and empty apart.
func lines(in []string, most int) []string {
	out := slices.Clone(first(in, most))
	for i := range out {
		out[i] = line(out[i], 2000)
	}
	return out
}

func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }
