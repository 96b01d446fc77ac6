package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
)

type openCmd struct {
	Unit string `arg:"" help:"The unit's id."`
	whichRun
}

func (c *openCmd) Run(ctx context.Context, flags config.Layer) error {
	opened, err := manage.Open(ctx, flags, c.Unit)
	if err != nil {
		return err
	}
	for _, warning := range opened.Warnings {
		term.Warn(warning)
	}
	for _, note := range opened.Notes {
		fmt.Fprintln(os.Stderr, text.Clean(note))
	}
	fmt.Println(opened.Dir)
	return nil
}
