package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// Checkout makes the worktree hold what a fresh clone of commit would after
// set-up, whatever state it was left in. Only caches stay besides. If just the
// set-up command fails, the error is a *SetupError and the files are in place.
func (s *Slot) Checkout(ctx context.Context, commit string) error {
	if err := s.pool.enter(); err != nil {
		return err
	}
	defer s.pool.calls.Done()
	if err := s.checkoutFiles(ctx, commit); err != nil {
		return err
	}
	if err := s.syncSubmodules(ctx); err != nil {
		return err
	}
	return s.provision(ctx)
}

// Discard removes caches that Pool.ReusedCaches has named. With none, the next Checkout makes the worktree anew.
func (s *Slot) Discard(caches ...string) error {
	if err := s.pool.enter(); err != nil {
		return err
	}
	defer s.pool.calls.Done()
	s.discarded = s.discarded || len(caches) == 0
	s.lease.Derived = ""
	return s.remove(caches...)
}

func (s *Slot) checkoutFiles(ctx context.Context, commit string) (err error) {
	defer func() { s.checkedOut = err == nil }()
	if err := s.saveLeftovers(ctx); err != nil {
		return err
	}
	if commit, err = s.pool.repo.Resolve(ctx, commit); err != nil {
		return fmt.Errorf("no commit to check out: %w", err)
	}
	// Another set-up may find in the caches what it would otherwise be seen to make.
	if l := s.lease; !s.discarded && (l.Installed == "" || l.Setup == s.pool.options.Setup) && s.reuse(ctx, commit) == nil {
		return nil
	}
	s.forgetFiles()
	if s.at = ""; ctx.Err() != nil {
		return ctx.Err()
	}
	if err := s.rebuild(ctx, commit); err != nil {
		return fmt.Errorf("make the worktree %s: %w", s.dir, err)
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
		s.tree, s.dirty, s.ran = tree, true, true
	}
	return err
}

func (s *Slot) reuse(ctx context.Context, commit string) error {
	if err := s.open(); err != nil {
		return err
	}
	if s.files == nil {
		s.loadListing(ctx)
	}
	if s.at == commit && s.files != nil && !s.dirty {
		return s.tree.Detach(ctx, commit)
	}
	// Git leaves the files of a submodule that has gone or moved.
	if since := s.lease.Installed; s.tree.HasSubmodules() && (s.at != "" && s.changes(ctx, s.at, commit, isSubmoduleList) ||
		s.at == "" && s.changes(ctx, since, commit, isSubmoduleList)) {
		return git.ErrBroken
	}
	if s.files == nil {
		// Nothing is known of the files, so every one is written again.
		if err := s.tree.Detach(ctx, commit); err != nil {
			return err
		}
		if err := s.tree.Unstage(ctx, commit); err != nil {
			return err
		}
		if _, err := s.list(ctx, commit); err != nil {
			return err
		}
		s.dirty = true
		if err := s.invalidate(slices.DeleteFunc(s.Provided(), func(name string) bool { return s.files.find(name) == nil })); err != nil {
			return err
		}
	}
	if err := s.restore(ctx); err != nil {
		return err
	}
	if err := s.switchTo(ctx, commit); err != nil {
		return err
	}
	return s.tree.Detach(ctx, commit)
}

// list starts a listing of commit, which our index holds, and returns its files.
func (s *Slot) list(ctx context.Context, commit string) ([]string, error) {
	files, submodules, err := s.tree.Tracked(ctx)
	if err != nil {
		return nil, err
	}
	s.at, s.files = commit, newListing(s.dir)
	for _, name := range files {
		s.files.add(name, false)
	}
	for _, name := range submodules {
		s.files.add(name, true)
	}
	return files, nil
}

// switchTo takes a clean worktree to another commit.
func (s *Slot) switchTo(ctx context.Context, commit string) error {
	if s.at == commit {
		return nil
	}
	changes, err := s.pool.repo.Changes(ctx, s.at, commit)
	if err != nil {
		return err
	}
	if err := s.invalidate(overlapping(s.lease.Provided, git.Paths(changes))); err != nil {
		return err
	}
	if err := s.tree.Switch(ctx, s.at, commit, changes); err != nil {
		return err
	}
	var written []string
	for _, c := range changes {
		if c.Status != 'D' {
			written = append(written, c.Path)
		}
	}
	if err := s.advance(commit, changes, written); err != nil {
		return err
	}
	return s.restore(ctx)
}

// advance notes that our index now holds commit, after changes. Of the files
// that changed, only those in exact are as a checkout writes them.
func (s *Slot) advance(commit string, changes []git.Change, exact []string) error {
	if s.at = commit; s.files == nil {
		return nil
	}
	for _, c := range changes {
		if (c.Status == 'D' || c.Status == 'R') && s.files.remove(c.OldPath) {
			s.dirty = true // the folder may be left, for the caches in it
		}
	}
	for _, c := range changes {
		if c.Status != 'D' && s.files.add(c.Path, c.Mode == git.SubmoduleMode) {
			s.dirty = true // a cache may have had the folder's name
		}
	}
	for _, name := range exact {
		s.files.trust(name)
	}
	paths := git.Paths(changes)
	for _, name := range paths {
		// Git does not write the files again that new attributes convert differently.
		if folder := s.files.find(path.Dir(name)); folder != nil && path.Base(name) == ".gitattributes" {
			folder.files(func(e *entry) { e.Stamp = stamp{} })
			s.dirty = true
		}
	}
	return s.dropBytecode(paths)
}

// restore undoes what commands did to the files of s.at, and removes what they added.
func (s *Slot) restore(ctx context.Context) error {
	if !s.dirty {
		return nil
	}
	d, err := s.files.compare()
	if err != nil {
		return err
	}
	// First, since a link may stand where a tracked folder was.
	if err := s.removeUntracked(d.added); err != nil {
		return err
	}
	stale := slices.Concat(d.changed, d.recased)
	if err := s.remove(stale...); err != nil {
		return err
	}
	if err := s.tree.Detach(ctx, s.at); err != nil {
		return err
	}
	if err := s.tree.Revert(ctx, slices.Concat(stale, d.missing)); err != nil {
		return err
	}
	for _, name := range stale {
		s.files.trust(name)
	}
	s.dirty = false
	return s.dropBytecode(stale)
}

// remove deletes paths of the worktree, and nothing that lies behind a link.
func (s *Slot) remove(names ...string) error {
	for _, name := range names {
		if full := filepath.Join(s.dir, name); filepath.IsLocal(name) && inPlace(full) {
			if err := git.RemoveAll(full); err != nil {
				return err
			}
		}
	}
	return nil
}

// inPlace reports whether something is at a path, with no link on the way to it.
func inPlace(full string) bool {
	if _, err := os.Lstat(full); err != nil {
		return false
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(full))
	return parent == filepath.Dir(full)
}

// changes reports whether a path that matters differs between two commits, or might.
func (s *Slot) changes(ctx context.Context, from, to string, matters func(git.Change) bool) bool {
	if from == to {
		return false
	}
	if _, err := s.pool.repo.Resolve(ctx, from); err != nil {
		return true
	}
	changes, err := s.pool.repo.Changes(ctx, from, to)
	return err != nil || slices.ContainsFunc(changes, matters)
}

func (s *Slot) rebuild(ctx context.Context, commit string) error {
	s.forgetTree()
	s.synced, s.copied = "", false
	// What set-up did outside the worktree stays done.
	s.lease.record = record{Role: s.role, Setup: s.lease.Setup, Steps: s.lease.Steps}
	if err := s.lease.save(); err != nil {
		return err
	}
	// What is there goes first, since its space counts.
	if err := git.RemoveAll(s.dir); err != nil {
		return err
	}
	if err := s.pool.checkSpace(ctx, commit); err != nil {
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
	s.tree, s.dirty, s.ran, s.discarded = tree, false, false, false
	files, err := s.list(ctx, commit)
	for _, name := range files {
		s.files.trust(name)
	}
	return err
}
