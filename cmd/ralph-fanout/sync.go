package main

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
)

type syncCmd struct {
	Onto string `placeholder:"REF" help:"The new base (default: the tip of the branch that the run began on). A branch is remembered."`
	config.Common
	config.Stories
	config.Iterating
	switches
}

func (c *syncCmd) Run(ctx context.Context, flags config.Layer) error {
	return c.drive(ctx, run.Options{Command: sched.Sync, Onto: c.Onto, Request: setup.Request{Flags: flags}})
}
