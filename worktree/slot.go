package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// A Slot is one worktree of a pool, for one goroutine at a time.
type Slot struct {
	pool       *Pool
	role       Role
	lease      *lease
	dir        string
	supervisor *proc.Supervisor

	tree *git.Worktree // nil until Checkout has opened or made it
	// at is the commit that our index holds, or "" when that is not known.
	at string
	// soiled says that a command has run since the files were last known to equal at.
	soiled bool
	// synced is the commit whose submodules are known to be in place, or "".
	synced string
	// ignored are the ignored paths, as of the last scan.
	ignored []string
	// marks are the fingerprints of the ignored and provided paths at Begin.
	marks map[string]uint64
	// folders are those in which the last snapshot found nothing special.
	folders map[string]folder
	// copied says that this process has brought in the checkout's untracked files.
	copied  bool
	watcher watcher
}

func (p *Pool) newSlot(l *lease) *Slot {
	return &Slot{pool: p, role: l.Role, lease: l, supervisor: proc.NewSupervisor(l.file),
		dir: filepath.Join(p.dir, fmt.Sprintf("%s-%d", l.Role, l.number))}
}

func (s *Slot) close() {
	_ = s.supervisor.Close() // it has nothing left to end
	s.forgetTree()
	s.lease.close()
}

func (s *Slot) forgetTree() {
	if s.watcher.forget(); s.tree != nil {
		s.tree.Close()
	}
	s.tree = nil
}

// Dir is the worktree's root.
func (s *Slot) Dir() string { return s.dir }

// A Command is a process to run at a worktree's root.
type Command struct {
	Args []string
	// Env adds to our environment, and Unset takes from it.
	Env, Unset []string
	Stdin      string
	// Without Stderr, both streams go to Stdout.
	Stdout, Stderr io.Writer
	// Timeout is no limit when zero.
	Timeout time.Duration
}

// Exit is how a Command ended.
type Exit struct {
	// Code is 128 plus the number of the signal, if one ended it.
	Code               int
	TimedOut, Canceled bool
}

// Run runs c with RALPH_SLOT set. When it returns, every process that c started is dead.
func (s *Slot) Run(ctx context.Context, c Command) (Exit, error) {
	s.soiled, s.synced = true, ""
	defer func(began time.Time) { s.watcher.running += time.Since(began) }(time.Now())
	exit, err := s.supervisor.Run(ctx, proc.Spec{
		Args: c.Args, Dir: s.dir, Unset: c.Unset, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, Timeout: c.Timeout,
		Env: slices.Concat(s.environ(), c.Env),
	})
	return Exit{Code: exit.Code, TimedOut: exit.TimedOut, Canceled: exit.Canceled}, err
}

// Checkout makes the worktree hold exactly commit, provisioned, whatever state
// it was left in. Ignored files, such as build caches, stay. If only the set-up
// command fails, the error is a *SetupError and the files are in place.
func (s *Slot) Checkout(ctx context.Context, commit string) error {
	if err := s.checkoutFiles(ctx, commit); err != nil {
		return err
	}
	if err := s.syncSubmodules(ctx); err != nil {
		return err
	}
	return s.provision(ctx)
}

func (s *Slot) checkoutFiles(ctx context.Context, commit string) error {
	if err := s.saveLeftovers(ctx); err != nil {
		return err
	}
	if err := s.reuse(ctx, commit); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := s.rebuild(ctx, commit); err != nil {
			return fmt.Errorf("make the worktree %s: %w", s.dir, err)
		}
	}
	return nil
}

// open attaches to the worktree that an earlier process left.
func (s *Slot) open() (err error) {
	if s.tree != nil {
		return s.tree.Check()
	}
	tree, err := s.pool.repo.OpenWorktree(s.dir, s.lease.file)
	if err == nil {
		s.tree = tree
	}
	return err
}

func (s *Slot) reuse(ctx context.Context, commit string) error {
	if err := s.open(); err != nil {
		return err
	}
	from := s.at
	if from == commit && !s.soiled {
		return nil
	}
	// Git leaves the files of a submodule that has gone or moved.
	if s.tree.HasSubmodules() && s.changes(ctx, cmp.Or(from, s.lease.Installed), commit, isSubmoduleList) {
		return git.ErrBroken
	}
	s.at = ""
	if from == "" {
		s.watcher.forget()
		if err := s.tree.Detach(ctx, commit); err != nil {
			return err
		}
		if err := s.tree.Reset(ctx, commit); err != nil {
			return err
		}
		from, s.soiled = commit, true
	}
	if s.soiled = s.soiled && !s.untouched(); s.soiled {
		if err := s.restore(ctx, from); err != nil {
			return err
		}
	}
	if from != commit {
		if err := s.tree.Switch(ctx, from, commit); err != nil {
			return err
		}
		if unwatched := s.watcher.unwatched; len(unwatched) > 0 &&
			s.changes(ctx, from, commit, func(name string) bool { return within(unwatched, name) || isIgnoreFile(name) }) {
			s.watcher.forget()
		}
		// What one commit ignores, the next may not.
		if len(s.ignored) > 0 && s.changes(ctx, from, commit, isIgnoreFile) {
			s.ignored = nil
			if err := s.restore(ctx, commit); err != nil {
				return err
			}
		}
	}
	if err := s.tree.Detach(ctx, commit); err != nil {
		return err
	}
	s.at = commit
	s.settle(ctx)
	return nil
}

func isIgnoreFile(path string) bool { return filepath.Base(path) == ".gitignore" }

// changes reports whether a path that matters differs between two commits, or might.
func (s *Slot) changes(ctx context.Context, from, to string, matters func(path string) bool) bool {
	if from == to {
		return false
	}
	if _, err := s.pool.repo.Resolve(ctx, from); err != nil {
		return true
	}
	changes, err := s.pool.repo.Changes(ctx, from, to)
	return err != nil || slices.ContainsFunc(git.Paths(changes), matters)
}

// restore undoes what commands did to the files of commit, which our index holds.
func (s *Slot) restore(ctx context.Context, commit string) error {
	if err := s.tree.Detach(ctx, commit); err != nil {
		return err
	}
	modified, others, err := s.tree.Stray(ctx)
	if err != nil {
		return err
	}
	// First, since an edited .gitignore may be hiding litter.
	if err := s.tree.Revert(ctx, modified); err != nil {
		return err
	}
	known := setOf(s.ignored, s.lease.Provided)
	if len(modified) > 0 || slices.ContainsFunc(others, func(path string) bool { return !known[path] }) {
		if err := s.tree.Clean(ctx, s.lease.Provided); err != nil {
			return err
		}
		scan, err := s.tree.Scan(ctx)
		if err != nil {
			return err
		}
		s.ignored = scan.Ignored
	}
	s.soiled = false
	return nil
}

func (s *Slot) rebuild(ctx context.Context, commit string) error {
	s.forgetTree()
	s.at, s.synced, s.ignored, s.copied = "", "", nil, false
	s.lease.record = record{Role: s.role}
	if err := s.lease.save(); err != nil {
		return err
	}
	// What is there goes first, since its space counts.
	if err := git.RemoveAll(s.dir); err != nil {
		return err
	}
	if err := s.pool.checkRoom(ctx, commit); err != nil {
		return err
	}
	tree, err := s.pool.repo.AddWorktree(ctx, s.dir, commit, s.lease.file)
	if err != nil {
		return err
	}
	if err := tree.Reset(ctx, commit); err != nil {
		return err
	}
	if err := tree.Detach(ctx, commit); err != nil {
		return err
	}
	s.tree, s.at, s.soiled = tree, commit, false
	s.settle(ctx)
	return nil
}

// Provided lists the untracked paths that provisioning made. No snapshot takes them.
func (s *Slot) Provided() []string { return slices.Clone(s.lease.Provided) }
