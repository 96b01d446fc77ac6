package main

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
)

type prdCheckCmd struct {
	PRD string `arg:"" optional:"" name:"prd" help:"The PRD (default: the one that run finds)."`
	Tag string `placeholder:"NAME" help:"The tag of a Task Master file (default: master, or the only one)."`
}

func (c *prdCheckCmd) Run(ctx context.Context, flags config.Layer) error {
	a, err := openAuthoring(ctx, flags)
	if err != nil {
		return err
	}
	path, p, err := a.readPRD(c.PRD, c.Tag)
	if err != nil {
		return err
	}
	a.describe(path, p)
	return nil
}
