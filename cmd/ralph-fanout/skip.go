package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

type skipCmd struct {
	Units []string `arg:"" sep:"none" name:"unit" help:"Units to give up: ids or globs."`
	whichRun
}

func (c *skipCmd) Run(ctx context.Context, flags config.Layer) error {
	r, abandoned, err := manage.Skip(ctx, manageOptions(flags), c.Units)
	if err != nil {
		return err
	}
	if len(abandoned) == 0 {
		return exitFailed
	}
	stays := func(id string) bool { return r.Unit(id).State == state.Landed }
	if landed := slices.DeleteFunc(slices.Clone(abandoned), func(id string) bool { return !stays(id) }); len(landed) > 0 {
		fmt.Printf("Gave up the comment on %s; what had landed stays.\n", text.List(landed))
	}
	if abandoned = slices.DeleteFunc(abandoned, stays); len(abandoned) > 0 {
		fmt.Printf("Abandoned %s. To take one up again: %s\n", text.List(abandoned), view.Command(r, "retry", abandoned[0]))
	}
	printNextStep(r)
	return nil
}
