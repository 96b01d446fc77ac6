package main

import (
	"context"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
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
	fmt.Printf("Abandoned %s. To take one up again: %s\n", text.List(abandoned), view.Command(r, "retry", abandoned[0]))
	printNextStep(r)
	return nil
}
