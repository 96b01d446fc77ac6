package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
)

type logsCmd struct {
	Unit string `arg:"" help:"The unit's id."`
	whichRun
	Follow bool `short:"f" help:"Keep printing, across attempts, until the unit or the run ends."`
	Raw    bool `help:"Print the agent's own stream, without prompts."`
}

func (c *logsCmd) Run(ctx context.Context, flags config.Layer) error {
	w, f, err := followRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	u, err := w.unit(f.run, c.Unit)
	if err != nil {
		return err
	}
	if c.Follow && f.run.State == state.Active && u.State == state.Pending {
		fmt.Fprintf(os.Stderr, "Waiting for %s to start.\n", text.Name(u.ID))
	}
	transcript := term.NewTranscript(w.store.Logs(f.run.ID), c.Raw)
	for {
		last := !c.Follow || f.run.State != state.Active || u.State.Done() || u.State.Stuck() || f.run.Unit(u.ID) == nil
		err := transcript.Print(u, last)
		if errors.Is(err, syscall.EPIPE) || transcript.Unread() {
			return nil // as under `head`
		} else if err != nil || last {
			return err
		}
		if _, err := f.next(ctx); err != nil {
			return err
		}
	}
}
