package main

import (
	"context"
	"os"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type statusCmd struct {
	whichRun
	All    bool `help:"List every unit."`
	Failed bool `xor:"view" help:"Group the failures by cause."`
	Watch  bool `xor:"view" help:"Follow a live run until it stops."`
	JSON   bool `name:"json" help:"Print JSON."`
}

func (c *statusCmd) Run(ctx context.Context, flags config.Layer) error {
	if c.Watch {
		return watch(ctx, flags, c.All)
	}
	w, r, err := openRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	live := view.ReadLive(w.store, r)
	live.Behind = setup.Behind(ctx, w.Repo, r)
	if w.settings.JSON {
		status := view.NewStatus(r, live)
		status.Shards = w.shards(r)
		if c.Failed {
			status.Units = slices.DeleteFunc(status.Units, func(u view.UnitStatus) bool { return u.Cause == 0 })
		}
		return printJSON(status)
	}
	if c.Failed {
		term.Causes(os.Stdout, r, c.All)
		return nil
	}
	term.Summary(os.Stdout, r, live, c.All)
	term.Shards(os.Stdout, r, w.shards(r))
	return nil
}
