package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// ErrBroken says that a command destroyed the worktree or its link to the
// repository. The next Checkout rebuilds it.
var ErrBroken = errors.New("the worktree, its .git link or a file in it was removed or replaced")

// An Owner says where the edits in a worktree belong.
type Owner struct {
	// Ref is where snapshots are kept, below refs/ralph-fanout/.
	Ref string `json:"ref"`
	// Base is the commit that the edits start on.
	Base string `json:"base"`
	// Drop are paths whose changes no snapshot takes.
	Drop []string `json:"drop,omitempty"`
}

// Begin gives the checked-out worktree to owner. Until the next Snapshot, its
// edits survive us: whoever takes the slot next saves them to owner.Ref first.
// HEAD moves to owner.Base, so that earlier edits show as uncommitted.
func (s *Slot) Begin(ctx context.Context, owner Owner) (err error) {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.pool.calls.Done()
	if !strings.HasPrefix(owner.Ref, git.RefPrefix) {
		return fmt.Errorf("cannot save work to %q; name a ref below %s", owner.Ref, git.RefPrefix)
	}
	if owner.Base, err = s.pool.repo.Resolve(ctx, owner.Base); err != nil {
		return fmt.Errorf("no commit to begin on: %w", err)
	}
	if err := s.tree.Detach(ctx, owner.Base); err != nil {
		return err
	}
	if err := s.tree.ClearReflog(ctx); err != nil {
		return err
	}
	s.pool.prestarted.Do(func() { s.pool.background.Go(s.pool.repo.Prestart) })
	s.expectWrites()
	s.lease.Owner = &owner
	return s.lease.save()
}

// A Snapshot is a worktree's edits as one commit.
type Snapshot struct {
	Commit string
	// Parent is the owner's base, unless HEAD was taken to other people's commits
	// since Begin: then it is the one that the files are edits to.
	Parent string
	// Escaped maps each branch that holds a commit made since Begin to that commit.
	Escaped map[string]string
	// Caches are the caches that are new since the last checkout or snapshot, and stay.
	Caches []string
	// Discarded are the ignored files and dependency folders that were made or
	// edited since Begin. No commit holds them, so they are gone from the worktree too.
	Discarded []string
	Stranded  Stranded
}

// Snapshot commits whatever was done since Begin, committed there or not, and
// saves it to the owner's ref.
func (s *Slot) Snapshot(ctx context.Context) (Snapshot, error) {
	if err := s.enter(); err != nil {
		return Snapshot{}, err
	}
	defer s.pool.calls.Done()
	if s.lease.Owner == nil {
		return Snapshot{}, errNotBegun
	}
	return s.saveEdits(ctx)
}

// saveEdits takes the owner's snapshot. The owner stays only if another try could save more.
func (s *Slot) saveEdits(ctx context.Context) (Snapshot, error) {
	snapshot, err := s.snapshot(ctx, *s.lease.Owner)
	if err != nil {
		s.at = ""
		s.forgetFiles()
	}
	if !errors.Is(err, ErrBroken) {
		return snapshot, err
	}
	s.lease.Owner = nil
	return snapshot, errors.Join(err, s.lease.save())
}

func (s *Slot) snapshot(ctx context.Context, owner Owner) (Snapshot, error) {
	if s.open() != nil {
		return Snapshot{}, ErrBroken
	}
	found, err := s.findEdits(ctx, owner)
	if err != nil {
		return Snapshot{}, err
	}
	tree, exact, err := s.stage(ctx, found.paths)
	if err != nil {
		return Snapshot{}, s.brokenIfUnreadable(found.paths, err)
	}
	history, err := s.tree.HeadHistory(ctx, owner.Base)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Caches: found.caches, Stranded: found.stranded}
	if snapshot.Parent, err = s.pool.repo.Nearest(ctx, history.Origins, tree); err != nil {
		return Snapshot{}, err
	}
	if snapshot.Parent != owner.Base {
		// What was left out is still as the base has it, and must not count as an edit.
		if tree, err = s.tree.ResetPaths(ctx, snapshot.Parent, owner.Drop); err != nil {
			return Snapshot{}, err
		}
		s.forgetFiles()
	}
	if snapshot.Commit, err = s.pool.repo.WriteCommit(ctx, git.Commit{Tree: tree, Parent: snapshot.Parent, Message: git.WorkMessage}); err != nil {
		return Snapshot{}, err
	}
	if err := s.pool.repo.SetRef(ctx, owner.Ref, snapshot.Commit); err != nil {
		return Snapshot{}, err
	}
	if snapshot.Escaped, err = s.pool.repo.BranchesHolding(ctx, history.Commits); err != nil {
		return Snapshot{}, err
	}
	s.dirty = found.more || len(exact) < len(found.paths)
	if err := s.staged(ctx, snapshot.Commit, exact); err != nil {
		return Snapshot{}, err
	}
	touched, err := s.checkProvided()
	if err != nil {
		return Snapshot{}, err
	}
	snapshot.Discarded = slices.Compact(slices.Sorted(slices.Values(append(touched, found.discarded...))))
	// Restoring removes files before it writes them again. After a crash there, that must not be saved as an edit.
	s.lease.Owner = nil
	if err := s.lease.save(); err != nil {
		return Snapshot{}, err
	}
	if s.files != nil && s.restore(ctx) != nil {
		s.forgetFiles() // the next Checkout starts over
	}
	return snapshot, s.tree.Detach(ctx, snapshot.Commit)
}

// stage records paths in our index. It returns the tree, and those of them that are as a checkout would write them.
func (s *Slot) stage(ctx context.Context, paths []string) (tree string, exact []string, err error) {
	known := s.at
	if s.files == nil || s.tree.HasSubmodules() {
		known = ""
	}
	tree, verbatim, err := s.tree.Stage(ctx, known, paths)
	for _, name := range paths {
		if info, _ := os.Lstat(filepath.Join(s.dir, name)); verbatim && info != nil {
			if mode := uint32(info.Mode()); mode == folderMode || mode == folderMode&0o666 {
				exact = append(exact, name)
			}
		}
	}
	return tree, exact, err
}

// staged notes that stage has made our index hold commit.
func (s *Slot) staged(ctx context.Context, commit string, exact []string) error {
	if s.files == nil {
		s.at = commit
		return nil
	}
	changes, err := s.pool.repo.Changes(ctx, s.at, commit)
	if err != nil {
		return err
	}
	return s.advance(commit, changes, exact)
}

// brokenIfUnreadable returns ErrBroken in place of err when a path cannot be read, which is
// the doing of whatever ran in the worktree.
func (s *Slot) brokenIfUnreadable(paths []string, err error) error {
	for _, name := range paths {
		full := filepath.Join(s.dir, name)
		info, statErr := os.Lstat(full)
		if statErr != nil || info.IsDir() || info.Mode()&os.ModeSymlink != 0 {
			continue
		}
		if !info.Mode().IsRegular() || info.Mode().Perm()&0o400 == 0 {
			return errors.Join(ErrBroken, err)
		}
	}
	return err
}

// RemoveUnstaged removes the untracked files that the commands since Begin made and did not stage.
func (s *Slot) RemoveUnstaged(ctx context.Context) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.pool.calls.Done()
	return s.tree.CleanUnstaged(ctx, s.lease.Provided)
}
