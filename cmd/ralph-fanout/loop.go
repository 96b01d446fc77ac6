package main

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

type loopCmd struct {
	Task string `arg:"" optional:"" help:"The task's Markdown file (default: PROMPT.md, .claude/PROMPT.md)."`
	config.Iterating
	config.Common
	switches
}

func (c *loopCmd) Run(ctx context.Context, flags config.Layer) error {
	return c.drive(ctx, run.Options{Request: setup.Request{Source: state.Source{Command: source.Loop, Path: c.Task}, Flags: flags}})
}
