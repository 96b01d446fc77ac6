package worktree

import (
	"context"
	"path/filepath"
	"slices"
)

// withPrivateGit adds to env what keeps a command from the user's git hooks and configuration.
func (s *Slot) withPrivateGit(env []string) []string {
	if s.tree == nil {
		return env
	}
	bin := filepath.Join(s.pool.dir, "hooks", "bin")
	private, err := s.tree.Private(context.Background(), bin)
	if err != nil {
		return env // a broken worktree or a full disk, which the next step reports
	}
	return slices.Concat(env, private, []string{"PATH=" + bin + ":" + searchPath(env)})
}
