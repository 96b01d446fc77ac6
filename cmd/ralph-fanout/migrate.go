package main

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

type migrateCmd struct {
	Patterns []string `arg:"" optional:"" sep:"none" name:"pattern" help:"Globs of tracked files, from the current folder. Quote them."`
	config.Selection
	config.Common
	switches
}

func (c *migrateCmd) Run(ctx context.Context, flags config.Layer) error {
	return c.drive(ctx, run.Options{Request: setup.Request{Source: state.Source{Command: source.Migrate, Patterns: c.Patterns}, Flags: flags}})
}
