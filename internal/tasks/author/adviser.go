package author

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

const (
	maxPromptBytes  = 1 << 20
	maxProblemBytes = 4 << 10
)

// An AgentError says that the agent was started and gave nothing usable.
type AgentError struct{ error }

// An Adviser is an agent that may read the project and change nothing.
type Adviser struct {
	project  Project
	settings config.Resolved
	progress io.Writer
	// One of these is set.
	name, command string

	// These are set by the first question.
	scratch, dir string
	run          proc.RunFunc
	fence        []string
	stop         func()

	// CostUSD is what its answers have cost, and nil when that is unknown.
	CostUSD *float64
	// Incomplete says that it leaves out an answer which was cut short.
	Incomplete bool
}

// NewAdviser chooses the agent as a run does. The caller must Close it.
func NewAdviser(project Project, settings config.Resolved, progress io.Writer) (*Adviser, error) {
	a := &Adviser{project: project, settings: settings, progress: progress, stop: func() {}}
	var key string
	switch a.command, key = settings.Command(); {
	case placeholder.Has(a.command):
		return nil, fmt.Errorf("%s holds a placeholder, and there is no unit here to fill it; give another --%s, or --agent", settings.Origin(key), key)
	case a.command != "":
		return a, nil
	}
	var err error
	a.name, err = agent.Choose(settings.Agent)
	return a, err
}

// Close ends the agent's processes and frees its folder.
func (a *Adviser) Close() {
	a.stop()
	if a.scratch != "" {
		_ = os.RemoveAll(a.scratch) // what a command made unremovable is left to the system
	}
}

// prepare finds the agent a folder that is not the user's: ReadOnly cannot bind a command.
func (a *Adviser) prepare(ctx context.Context) (err error) {
	if a.scratch, err = os.MkdirTemp("", "ralph-fanout-prd-"); err != nil {
		return err
	}
	if a.project.head == "" {
		fmt.Fprintln(a.progress, "There is no commit here, so the agent sees no files.")
		supervisor := proc.NewSupervisor(nil)
		a.dir, a.run, a.stop = filepath.Join(a.scratch, "project"), supervisor.Run, func() { _ = supervisor.Close() }
		return os.Mkdir(a.dir, 0o700)
	}
	// Provisioned as for a run, which then reuses the worktree.
	set := a.settings
	pool, err := worktree.Open(ctx, worktree.Options{Repo: a.project.Root, Dir: set.WorktreeDir, Setup: set.Setup, SetupTimeout: set.GateTimeout, Copy: set.Copy, Keep: set.Keep})
	if err != nil {
		return err
	}
	a.stop = pool.Close
	slot, err := pool.Acquire(ctx, worktree.Work)
	if err != nil {
		return err
	}
	a.dir, a.run = slot.Dir(), agent.InSlot(slot)
	if a.fence, err = slot.Fence(ctx); err != nil {
		return err
	}
	err = slot.Checkout(ctx, a.project.head)
	if failed, ok := errors.AsType[*worktree.SetupError](err); ok && ctx.Err() == nil {
		fmt.Fprintf(a.progress, "warning: %s; the agent only reads, so we go on\n", failed)
		return nil
	}
	return err
}

// ask puts a question until accept takes the answer. Each attempt is a fresh
// process, so it is given the last answer and what was wrong with it.
func (a *Adviser) ask(ctx context.Context, purpose, question string, accept func(answer string) error) error {
	if len(question) > maxPromptBytes {
		return errors.New("that is over 1 MB of text, more than an agent can read; split the work into several PRDs")
	}
	fmt.Fprintf(a.progress, "Asking the agent for %s.\n", purpose)
	if a.run == nil {
		if err := a.prepare(ctx); err != nil {
			return err
		}
	}
	prompt := question
	for attempt := 1; ; attempt++ {
		answer, err := a.once(ctx, prompt, attempt)
		if err != nil {
			return err
		}
		if err = accept(answer); err == nil {
			return nil
		}
		problem := text.Head(text.Clean(err.Error()), maxProblemBytes)
		if attempt >= a.settings.Attempts {
			return AgentError{fmt.Errorf("no usable answer after %s, so nothing was written: %s\nThe last answer ended:\n%s\nTry again, with more --attempts or another --agent",
				text.Count(attempt, "attempt"), problem, text.Indent(text.Tail(text.Clean(answer), 10, 1<<10), "  "))}
		}
		fmt.Fprintf(a.progress, "Asking again (%d/%d): %s\n", attempt+1, a.settings.Attempts, text.Head(text.Line(problem), 300))
		prompt = fmt.Sprintf("%s\n## Your last answer\n\n%s\n\n## Why it was refused\n\n%s\n\nGive the whole answer again, corrected.\n",
			question, text.Head(answer, 256<<10), problem)
	}
}

func (a *Adviser) once(ctx context.Context, prompt string, attempt int) (answer string, err error) {
	promptFile := filepath.Join(a.scratch, "prompt.md")
	if err := os.WriteFile(promptFile, []byte(prompt), 0o600); err != nil {
		return "", err
	}
	report, err := agent.Run(ctx, a.run, agent.Options{
		Name: a.name, Model: a.model(), Args: a.settings.AgentArg, Command: a.command, Prompt: prompt, Dir: a.dir, Timeout: a.settings.Timeout, ReadOnly: true,
		Env:      append([]string{"RALPH_PROMPT_FILE=" + promptFile, fmt.Sprintf("RALPH_ATTEMPT=%d", attempt)}, a.fence...),
		OnAction: func(action string) { fmt.Fprintln(a.progress, " ", text.Line(action)) },
	})
	if err != nil {
		return "", err
	}
	a.Incomplete = a.Incomplete || report.Incomplete
	if report.CostUSD != nil {
		if a.CostUSD != nil {
			*report.CostUSD += *a.CostUSD
		}
		a.CostUSD = report.CostUSD
	}
	switch report.Ending {
	case agent.Finished:
		return report.Answer, nil
	case agent.TimedOut:
		return "", AgentError{fmt.Errorf("%s; allow it longer with --timeout", report.Reason)}
	case agent.Failed, agent.OverBudget, agent.Interrupted, agent.Limited, agent.Throttled, agent.Overage, agent.Refused:
	}
	return "", AgentError{fmt.Errorf("%s; nothing was written", report.Reason)}
}

// model is the strongest that --model names: advice is asked for once.
func (a *Adviser) model() string {
	if models := a.settings.Models(); len(models) > 0 && a.name != "" {
		return models[len(models)-1]
	}
	return ""
}
