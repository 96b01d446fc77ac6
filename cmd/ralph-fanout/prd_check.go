package main

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
)

type prdCheckCmd struct {
	PRD string `arg:"" optional:"" name:"prd" help:"The PRD (default: the prd.json that run finds)."`
}

func (c *prdCheckCmd) Run(ctx context.Context, flags config.Layer) error {
	a, err := openAuthoring(ctx, flags)
	if err != nil {
		return err
	}
	path, p, err := a.readPRD(c.PRD)
	if err != nil {
		return err
	}
	a.describe(path, p)
	return nil
}
