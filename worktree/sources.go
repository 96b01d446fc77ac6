package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// sources are what the user's checkout has to give to a worktree.
type sources struct {
	// modules are its dependency folders, installed from the manifests of head.
	modules []string
	head    string
	files   []string
	// agentFiles are for the worktrees of agents alone.
	agentFiles []string

	untracked map[string]bool
	// variables are those of our environment that point into it.
	variables []string
	// cargo are the variables that give cargo a folder in the worktree.
	cargo  []string
	python deps.Python
	// pythonState stands for python and what is installed there.
	pythonState [sha256.Size]byte
}

func (p *Pool) findSources(ctx context.Context) (sources, error) {
	var found sources
	if p.repo.Bare {
		return found, nil
	}
	untracked, err := p.repo.Untracked(ctx)
	if err != nil {
		return found, err
	}
	found.untracked, found.modules = setOf(untracked), deps.Installed(p.repo.Root, untracked)
	if found.head, err = p.repo.Resolve(ctx, "HEAD"); errors.Is(err, fs.ErrNotExist) {
		found.modules = nil
	} else if err != nil {
		return found, err
	}
	found.variables = pointingAt(p.repo.Root)
	found.cargo = deps.SharedCargoFolders(p.repo.Root, p.dir, p.tracked)
	found.python = deps.FindPython(ctx, p.repo.Root, p.tracked, found.modules)
	installs := deps.ReadInstalls(found.python.Sites())
	p.installs.Store(&installs)
	found.pythonState = found.python.State(installs)
	if err := p.linkBeside(); err != nil {
		return found, err
	}

	include, err := text.ReadFile(filepath.Join(p.repo.Root, ".worktreeinclude"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	names, err := p.repo.UntrackedMatching(ctx, strings.Split(include, "\n"))
	if err != nil {
		return found, err
	}
	isDependency := func(name string) bool {
		return deps.FolderOf(p.repo.Root, name, func(folder string) bool { return !within(found.untracked, folder) }) != ""
	}
	names = slices.DeleteFunc(names, isDependency)
	for _, glob := range p.options.Copy {
		matches, err := doublestar.Glob(os.DirFS(p.repo.Root), path.Clean(glob), doublestar.WithNoFollow())
		if err != nil {
			return found, fmt.Errorf("--copy %s: %w", glob, err)
		}
		if !isDependency(glob) && !slices.ContainsFunc(strings.Split(glob, "/"), deps.IsFolder) {
			matches = slices.DeleteFunc(matches, isDependency)
		}
		names = append(names, matches...)
	}
	chosen := setOf(found.modules)
	slices.Sort(names)
	for _, name := range names {
		if within(found.untracked, name) && !within(chosen, name) {
			if info, err := os.Stat(filepath.Join(p.repo.Root, name)); err == nil && info.IsDir() {
				name = strings.TrimSuffix(name, "/") + "/"
			}
			chosen[name] = true
			found.files = append(found.files, name)
		}
	}
	found.agentFiles = slices.DeleteFunc(deps.AgentFiles(p.repo.Root, untracked), func(name string) bool { return within(chosen, name) })
	return found, nil
}

// copyFiles brings a worktree that an earlier run left in line with what the checkout now has to give.
func (s *Slot) copyFiles(ctx context.Context, from sources) error {
	lease := s.lease
	if s.role == Work {
		from.files = slices.Concat(from.files, from.agentFiles)
	}
	for _, name := range lease.Copied {
		if i := slices.Index(lease.Provided, name); i >= 0 && !slices.Contains(from.files, name) && !s.tracks(ctx, name) {
			if err := git.RemoveAll(filepath.Join(s.dir, name)); err != nil {
				return err
			}
			lease.Provided = slices.Delete(lease.Provided, i, i+1)
		}
	}
	lease.Copied = from.files
	if slices.ContainsFunc(from.modules, func(name string) bool { return !slices.Contains(lease.Provided, name) }) {
		lease.Installed = ""
	}
	remade, err := s.restoreEnv()
	if err != nil {
		return err
	}
	if remade {
		lease.Installed = ""
	}
	err = s.copyFromCheckout(ctx, from.files)
	s.copied = err == nil
	return err
}

func (s *Slot) tracks(ctx context.Context, name string) bool {
	_, err := s.pool.repo.Read(ctx, s.at+":"+strings.TrimSuffix(name, "/"))
	return err == nil
}

// copyFromCheckout copies untracked paths from the user's checkout, over what is there.
func (s *Slot) copyFromCheckout(ctx context.Context, names []string) error {
	for _, name := range names {
		if s.tracks(ctx, name) {
			continue
		}
		// A link would let writes through to the user's files, so copy what it points to.
		source, err := filepath.EvalSymlinks(filepath.Join(s.pool.repo.Root, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		s.provide(name)
		target := filepath.Join(s.dir, name)
		if err := errors.Join(err, s.lease.save(), git.RemoveAll(target), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
			return err
		}
		if err := deps.Copy(ctx, source, target); err != nil {
			return fmt.Errorf("copy %s into a worktree: %w", name, err)
		}
		if err := deps.Relink(target, s.pool.repo.Root, s.dir); err != nil {
			return err
		}
	}
	return nil
}

func (s *Slot) provide(names ...string) {
	s.lease.Provided = slices.Sorted(maps.Keys(setOf(s.lease.Provided, names)))
}
