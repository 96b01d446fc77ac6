package worktree

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// Generate checks out commit, calls run, and returns commit's tree with those of
// run's changes that keep accepts. It installs nothing first, since the commit's
// lockfile may be what is to be mended. Call Checkout before using the slot again.
func (s *Slot) Generate(ctx context.Context, commit string, run func() error, keep func(path string) bool) (tree string, err error) {
	if err := s.pool.enter(); err != nil {
		return "", err
	}
	defer s.pool.calls.Done()
	if run == nil || keep == nil {
		return "", errors.New("cannot generate without both a run and a keep function")
	}
	if err := s.checkoutFiles(ctx, commit); err != nil {
		return "", err
	}
	commit = s.at
	defer func() { s.checkedOut = false }()
	from, err := s.pool.sources()
	if err != nil {
		return "", err
	}
	if _, err := s.checkProvided(); err != nil {
		return "", err
	}
	copied, err := s.copyOnce(ctx, from) // .npmrc, say
	if err == nil && copied {
		err = s.fingerprintProvided()
	}
	if err != nil {
		return "", err
	}
	s.expectWrites()
	if err := run(); err != nil {
		return "", err
	}
	defer func() {
		if err != nil {
			s.at = ""
			s.forgetFiles()
		}
	}()
	found, err := s.findEdits(ctx, Owner{Base: commit})
	if err != nil {
		return "", err
	}
	if tree, _, err = s.stage(ctx, slices.DeleteFunc(found.paths, func(name string) bool { return !keep(name) })); err != nil {
		return "", err
	}
	made, err := s.pool.repo.WriteCommit(ctx, git.Commit{Tree: tree, Parent: commit, Message: git.WorkMessage})
	if err != nil {
		return "", err
	}
	return tree, s.staged(ctx, made, nil)
}
