package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// tryDoneWhen runs DoneWhen on the work as it is, and keeps its failure for the prompt.
func (a *attempt) tryDoneWhen(ctx context.Context) error {
	gates, err := a.fillForWork(ctx, a.request.Checks.DoneWhen)
	if err == nil {
		a.notDone, err = a.runGate(ctx, gates[0])
	}
	return err
}

// leftToDo is the prompt's section on what DoneWhen prints as the agent starts, which is often the task itself.
func (a *attempt) leftToDo(ctx context.Context) (string, error) {
	r := a.request
	// An attempt that goes on from earlier edits, or does a unit again, has not run it yet.
	if a.notDone == nil && r.Checks.DoneWhen != "" && r.Agent.IsModel() && r.Iteration == nil && len(a.conflicts) == 0 {
		err := a.tryDoneWhen(ctx)
		if _, unfit := errors.AsType[*rejection](err); err != nil && !unfit {
			return "", err
		}
		err = a.slot.Checkout(ctx, a.work)
		if _, broken := errors.AsType[*worktree.SetupError](err); err != nil && !broken {
			return "", err
		}
	}
	// The prompt has the output already if this is how the last attempt failed.
	if a.notDone == nil || strings.TrimSpace(a.notDone.Output) == "" || strings.Contains(r.Prompt, a.notDone.Reason) {
		return "", nil
	}
	return fmt.Sprintf("\n## What is left to do\n\nYour unit is not done yet. In your worktree just now, %s and printed:\n\n%s",
		a.notDone.Reason, text.Fenced("", a.notDone.Output)), nil
}
