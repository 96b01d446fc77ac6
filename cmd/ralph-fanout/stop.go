package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type stopCmd struct {
	whichRun
	Now bool `help:"Interrupt the running attempts. Their edits are kept."`
}

func (c *stopCmd) Run(ctx context.Context, flags config.Layer) error {
	w, r, err := openRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	if !w.store.Driven(r.Open) {
		fmt.Printf("The run on %s is %s, so there is nothing to stop.\n", r.Branch, r.State)
		return nil
	}
	if err := w.store.Send(r.Open, state.Order{Stop: true, Now: c.Now}); err != nil {
		return err
	}
	if !c.Now {
		fmt.Printf("Waiting for %s to finish and land; `stop --now` interrupts them.\n", text.Count(len(r.Running)+len(r.Queue), "attempt"))
	}
	for w.store.Driven(r.Open) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
	if r, err = w.store.Read(r.Open); err != nil {
		return err
	}
	term.Summary(os.Stdout, r, view.Live{}, false)
	fmt.Printf("\nSummary: %s\n", w.store.Summary(r.ID))
	return nil
}
