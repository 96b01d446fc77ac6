package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type landCmd struct {
	Unit string `arg:"" optional:"" help:"The unit's id (default: the one whose worktree you are in)."`
	whichRun
}

func (c *landCmd) Run(ctx context.Context, flags config.Layer) error {
	r, u, err := manage.Land(ctx, manageOptions(flags), c.Unit)
	if err != nil {
		return err
	}
	name := text.Name(u.ID)
	switch u.State {
	case state.Landed:
		if r.Sync != nil {
			fmt.Printf("%s landed as %.10s, and reaches %s when the sync is over.\n", name, u.Commit, r.Branch)
		} else {
			fmt.Printf("%s landed on %s as %.10s.\n", name, r.Branch, u.Commit)
		}
		printNextStep(r)
		return nil
	case state.Queued:
		fmt.Fprintf(os.Stderr, "%s passed its gates and waits in the queue, since the run has paused: %s\nOnce that is put right: %s\n", name, text.Clean(r.Detail), view.Command(r, "land", u.ID))
		return exitPaused
	case state.Pending, state.Running, state.Asking, state.Skipped, state.Unchanged, state.Failed, state.Blocked, state.Abandoned:
	}
	fmt.Fprintf(os.Stderr, "%s did not land: %s\n", name, text.Line(u.Reason))
	if f := u.Failure; f != nil && f.Output != "" && u.State == state.Failed {
		fmt.Fprintln(os.Stderr, text.Indent(text.Tail(text.Clean(f.Output), 200, 20000), "    "))
	}
	if r.Reason == state.PauseError {
		fmt.Fprintln(os.Stderr, text.Clean(r.Detail))
	}
	if u.Cause == state.CauseConflict || u.Failure != nil && u.Failure.Merged {
		fmt.Fprintf(os.Stderr, "To bring the branch's work into your worktree, run there: git add -A && git commit -m wip; git rebase %s\n", placeholder.Quote(r.Branch))
	}
	fmt.Fprintf(os.Stderr, "Your edits are as you left them. When they are ready: %s\n", view.Command(r, "land", u.ID))
	return exitFailed
}

func manageOptions(flags config.Layer) manage.Options {
	return manage.Options{Flags: flags, Warn: term.Warn, Note: func(message string) { fmt.Fprintln(os.Stderr, text.Clean(message)) }}
}

// printNextStep says how a run stands after a unit was dealt with by hand.
func printNextStep(r *state.Run) {
	fmt.Printf("%s: %s.\n", view.Headline(r), view.Counts(r))
	if r.State == state.Active {
		return
	}
	if r.State != state.Finished {
		fmt.Println("Carry on:", view.Command(r, "resume"))
	}
	if r.Count(state.Failed) > 0 {
		fmt.Println("Retry what failed:", view.Command(r, "retry"))
	} else if r.State == state.Finished && r.Count(state.Landed) > 0 {
		fmt.Println("Open a pull request:", view.Command(r, "pr"))
	}
}
