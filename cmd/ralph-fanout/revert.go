package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type revertCmd struct {
	Units []string `arg:"" sep:"none" name:"unit" help:"Landed units to take off: ids or globs."`
	whichRun
}

func (c *revertCmd) Run(ctx context.Context, flags config.Layer) error {
	r, reverted, refusal, err := manage.Revert(ctx, manageOptions(flags), c.Units)
	if err != nil {
		return err
	}
	if refusal != "" {
		fmt.Fprintf(os.Stderr, "Nothing was reverted, and %s is as it was.\n%s\n", r.Branch, text.Clean(refusal))
		return exitFailed
	}
	fmt.Printf("Reverted %s on %s. To do one again: %s\n", text.List(state.IDs(reverted)), r.Branch, view.Command(r, "retry", reverted[0].ID))
	for _, warning := range sched.RevertWarnings(reverted) {
		term.Warn(warning)
	}
	printNextStep(r)
	return nil
}
