package main

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
)

type resumeCmd struct {
	config.Common
	config.Stories
	config.Iterating
	switches
}

func (c *resumeCmd) Run(ctx context.Context, flags config.Layer) error {
	return c.drive(ctx, run.Options{Command: sched.Resume, Request: setup.Request{Flags: flags}})
}
