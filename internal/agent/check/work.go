package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// work is the worktree as a snapshot would take it, and how that differs from the base.
type work struct {
	tree    string
	changes []git.Change
}

func (c *checker) currentWork(ctx context.Context) (w work, err error) {
	if w.tree, err = c.tree(ctx); err == nil {
		w.changes, err = c.scratch().Changes(ctx, c.Base, w.tree)
	}
	return w, err
}

func (c *checker) tree(ctx context.Context) (string, error) {
	provided := map[string]bool{}
	for _, name := range c.Provided {
		provided[strings.TrimSuffix(name, "/")] = true
	}
	isTracked := map[string]bool{}
	tracked := func(folder string) bool {
		if _, known := isTracked[folder]; !known {
			isTracked[folder] = c.scratch().Has(ctx, c.Base, folder)
		}
		return isTracked[folder]
	}
	caches := deps.Caches{Keep: c.Keep}
	return c.scratch().Tree(ctx, c.Base, func(name string, untracked bool) bool {
		if untracked && (deps.FolderOf(c.Worktree, name, tracked) != "" || caches.Holding(c.Worktree, name, tracked) != "") {
			return false
		}
		for above := strings.TrimSuffix(name, "/"); untracked && above != "."; above = filepath.Dir(above) {
			if provided[above] {
				return false
			}
		}
		return !slices.Contains(c.Drop, name) && !c.isPlaceholder(name, untracked)
	})
}

func (c *checker) isPlaceholder(name string, untracked bool) bool {
	info, err := os.Lstat(filepath.Join(c.Worktree, name))
	if err != nil {
		return false
	}
	return info.Mode()&os.ModeDevice != 0 ||
		untracked && info.Mode().IsRegular() && info.Size() == 0 && agent.SandboxCovers(name)
}
