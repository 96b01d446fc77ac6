package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// environ is what every command in the slot has added to our environment. Of two values, the later counts.
func (s *Slot) environ() []string {
	env := append(slices.Clone(s.pool.env), fmt.Sprintf("RALPH_SLOT=%d", s.lease.number))
	from, _ := s.pool.sources() // Checkout has reported the error
	env = append(env, deps.Remap(from.variables, s.pool.repo.Root, s.dir, func(name string) bool {
		// A tracked path that the commit has deleted must not be found in the checkout.
		return disk.Exists(s.dir, name) || disk.Exists(s.pool.repo.Root, name) && !within(from.untracked, name)
	})...)
	for _, name := range from.cargo {
		env = append(env, name+"="+filepath.Join(s.dir, "target"))
	}
	return s.withPrivateGit(append(env, from.python.Environ(s.envDir(), searchPath(env))...))
}

// pointingAt returns our variables that name a path in the checkout.
func pointingAt(root string) []string {
	// In a repository of dotfiles they name the user's tools and settings, not a project.
	if home, err := filepath.EvalSymlinks(os.Getenv("HOME")); err == nil && home == root {
		return nil
	}
	return slices.DeleteFunc(proc.Environ(), func(entry string) bool {
		return deps.Remap([]string{entry}, root, "/elsewhere", func(string) bool { return true }) == nil
	})
}

// searchPath is PATH, once env is added to our environment.
func searchPath(env []string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			return value
		}
	}
	return os.Getenv("PATH")
}

// envDir holds the slot's overlays on the user's Python environments. In the worktree, linters would read them.
func (s *Slot) envDir() string { return s.dir + ".env" }

// Overlays lists the folders outside the worktree that commands in it install packages into.
func (s *Slot) Overlays() []string {
	if s.lease == nil || !disk.Exists(s.envDir()) {
		return nil
	}
	return []string{s.envDir()}
}

// envName is envDir as seen from the worktree.
func (s *Slot) envName() string { return "../" + filepath.Base(s.envDir()) + "/" }

// envState changes when the slot's overlays do, or the environments below them.
func (s *Slot) envState(from sources) []byte {
	return fmt.Appendf(nil, "%x %x\n", from.pythonState, s.fingerprint(s.envName()))
}

// restoreEnv makes the overlays again, unless they are as keepEnv found them.
// It reports whether it did, and so dropped what the set-up had installed there.
func (s *Slot) restoreEnv() (remade bool, err error) {
	from, err := s.pool.sources()
	if err != nil || !from.python.NeedsFolder() {
		return false, err
	}
	if kept, _ := os.ReadFile(s.envDir() + ".state"); slices.Equal(kept, s.envState(from)) { // absent in a new slot
		return false, nil
	}
	if err := git.RemoveAll(s.envDir()); err != nil {
		return true, err
	}
	if err := from.python.Build(s.envDir(), s.dir); err != nil {
		return true, err
	}
	return true, s.keepEnv()
}

// keepEnv accepts the overlays as they are, with what the set-up has installed.
func (s *Slot) keepEnv() error {
	from, err := s.pool.sources()
	if err != nil || !from.python.NeedsFolder() {
		return err
	}
	return os.WriteFile(s.envDir()+".state", s.envState(from), 0o600)
}

// ChangedEnvironments names the user's folders of installed packages and
// programs that have changed since the pool gave out its first worktree.
func (p *Pool) ChangedEnvironments() []string {
	if installs := p.installs.Load(); installs != nil {
		return installs.Changed()
	}
	return nil
}

// lineEndEnv keeps an agent's own git from writing line ends that ours would then commit.
func (p *Pool) lineEndEnv(ctx context.Context) []string {
	if value, _ := p.repo.Config(ctx, "bool", "core.autocrlf"); value == "true" { // "input" is no bool, and writes none
		return []string{"GIT_CONFIG_PARAMETERS='core.autocrlf=false'"}
	}
	return nil
}

// Fence returns the variables that keep an agent's git commands off the
// repository's branches, tags and stash.
func (s *Slot) Fence(ctx context.Context) ([]string, error) {
	if err := s.pool.enter(); err != nil {
		return nil, err
	}
	defer s.pool.calls.Done()
	return s.pool.repo.Fence(ctx, filepath.Join(s.pool.dir, "hooks"))
}

// withPrivateGit adds to env what keeps a command from the user's git hooks and configuration.
func (s *Slot) withPrivateGit(env []string) []string {
	bin := filepath.Join(s.pool.dir, "hooks", "bin")
	private, err := s.tree.Private(context.Background(), bin)
	if err != nil {
		return env // a broken worktree or a full disk, which the next step reports
	}
	return slices.Concat(env, private, []string{"PATH=" + bin + ":" + searchPath(env)})
}
