package worker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/guard"
	"github.com/ralph-fanout/ralph-fanout/internal/git/conflict"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// applyPrior makes the work the earlier edits, carried over to the base.
func (a *attempt) applyPrior(ctx context.Context) error {
	r := a.request
	rebased, err := r.Checks.rules().Rebase(ctx, a.repo, r.Prior, r.Base, func() (string, error) { return a.slot.Dir(), a.slot.Checkout(ctx, r.Base) })
	switch {
	case err != nil:
		return err
	case len(rebased.Conflicts) == 0:
	case r.NoAgent:
		return reject(Conflicting+text.List(rebased.Conflicts), "")
	case !r.Agent.IsModel():
		a.priorDropped = true
		return nil
	default:
		if rebased.Tree, a.conflictsWith, err = conflict.Label(ctx, a.repo, rebased.Rebased, r.Unit, r.Prior, r.Base); err != nil {
			return err
		}
	}
	if err := a.setWork(ctx, rebased.Tree); err != nil {
		return err
	}
	if !r.NoAgent {
		// An attempt that was cut short has saved its markers, and git now takes them for ordinary lines.
		marked, err := guard.Conflicted(ctx, a.repo, a.changes, r.Checks.Protect)
		if err != nil {
			return err
		}
		a.conflicts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(rebased.Conflicts, marked))))
	}
	return a.regenerateStaleLockfiles(ctx, rebased)
}

// keepConflicts forgets the commit of an agent that was stopped before its first edit. The next
// attempt then meets the same conflicts, those without markers too, such as a file that one side deleted.
func (a *attempt) keepConflicts(ctx context.Context, prepared string) error {
	if len(a.conflicts) == 0 || a.result.Commit == "" {
		return nil
	}
	edits, err := a.repo.Changes(context.WithoutCancel(ctx), prepared, a.work)
	if err == nil && len(edits) == 0 {
		a.result.dropWork()
	}
	return err
}

// dropWork takes back the edits, and what the agent said of them.
func (r *Result) dropWork() { r.Commit, r.Paths, r.Summary, r.Ticked = "", nil, "", nil }

// earlierEdits is the part of the prompt that says what the worktree holds, which only the attempt knows.
func (a *attempt) earlierEdits() string {
	const title = "\n## Your worktree\n\n"
	r := a.request
	if a.priorDropped {
		return title + "The earlier edits conflict with work that has landed since, so none of them is here, whatever is said or ticked above. Start over.\n"
	}
	var s string
	if r.Iteration != nil && r.Iteration.Summary != "" {
		s = "The last iteration ended with a message. Its agent said: " + r.Iteration.Summary + "\n\n"
	}
	switch {
	case len(a.changes) > 0:
		s = title + s + "The edits made so far are in your worktree; `git diff HEAD` shows them. Carry on from there.\n"
	case s != "" || r.Attempt > 1:
		s = title + s + "It holds no earlier edits: it is the same as the branch.\n"
	}
	if len(a.conflicts) > 0 {
		s += "\n## Conflicts\n\nOther work has landed since your earlier edits, and git could not merge the two. " +
			"Resolve the conflicts first, keep the intent of both sides, and leave no conflict markers:\n\n"
		for _, name := range a.conflicts {
			s += fmt.Sprintf("- %s\n", text.Name(name))
		}
	}
	if len(a.conflictsWith) > 0 {
		s += "\nThe other side is this work, which must go on working:\n\n- " + strings.Join(a.conflictsWith, "\n- ") + "\n"
	}
	return s + a.lockfileNotes()
}
