package main

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

type runCmd struct {
	PRD  string   `arg:"" optional:"" name:"prd" help:"The PRD or task list (default: the one that is found)."`
	Tag  string   `placeholder:"NAME" help:"The tag of a Task Master file (default: master, or the only one)."`
	Only []string `placeholder:"ID" help:"Only these stories, with what they need. Repeatable."`
	config.Stories
	config.Common
	switches
}

func (c *runCmd) Run(ctx context.Context, flags config.Layer) error {
	return c.drive(ctx, run.Options{Request: setup.Request{Source: state.Source{Command: source.Stories, Path: c.PRD, Tag: c.Tag}, Flags: flags}, Only: c.Only})
}
