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

type diffCmd struct {
	Unit string `arg:"" help:"The unit's id."`
	whichRun
}

func (c *diffCmd) Run(ctx context.Context, flags config.Layer) error {
	w, r, err := openRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	u, err := w.unit(r, c.Unit)
	if err != nil {
		return err
	}
	patch := ""
	if commit := manage.LastWork(ctx, w.Repo, r, u); commit != "" {
		if patch, err = w.Patch(ctx, commit); err != nil {
			return err
		}
	}
	if patch == "" {
		fmt.Fprintf(os.Stderr, "%s is %s and has no changes.\n", text.Name(u.ID), u.State)
		return nil
	}
	term.Patch(os.Stdout, patch)
	return nil
}
