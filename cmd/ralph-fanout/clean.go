package main

import (
	"context"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/manage"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
)

type cleanCmd struct {
	Branch string `placeholder:"NAME" help:"Only the runs on this branch (default: all)."`
	Force  bool   `help:"Also drop work that has not landed."`
}

func (c *cleanCmd) Run(ctx context.Context, flags config.Layer) error {
	w, err := openWorkspace(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	cleaned, err := manage.Clean(ctx, w.Repo, manage.CleanOptions{Branch: c.Branch, Force: c.Force, WorktreeDir: w.settings.WorktreeDir, Remote: w.settings.Remote, Warn: term.Warn})
	if err != nil {
		return err
	}
	fmt.Printf("Removed %s and %s. Branches and progress.txt stay.\n", text.Count(cleaned.Runs, "run"), text.Count(cleaned.Worktrees, "worktree"))
	return nil
}
