package ship

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/lockfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/ship/shard"
)

// A stack is a shard's changes on the base. Those that the base has already are left out.
type stack struct {
	commits []copied
	// tip is unsigned, and tree is its tree.
	tip, tree string
	conflicts []string
}

type copied struct{ original, tree string }

func (p *splitter) build(ctx context.Context, changes []shard.Change) (stack, error) {
	base, err := p.Repo.ReadCommit(ctx, p.base)
	if err != nil {
		return stack{}, err
	}
	s := stack{tip: p.base, tree: base.Tree}
	rules := lockfile.Rules{Regenerate: p.target.Settings.Regenerate, Union: p.target.Settings.Union}
	for _, change := range changes {
		rebased, err := rules.Rebase(ctx, p.Repo, change.Commit, s.tip, p.mergeDir(ctx))
		if s.conflicts = slices.Concat(rebased.Conflicts, rebased.Stale); err != nil || len(s.conflicts) > 0 {
			return s, err
		}
		if rebased.Tree == s.tree {
			continue
		}
		if s.tip, err = p.Repo.CopyCommit(ctx, change.Commit, git.Commit{Tree: rebased.Tree, Parent: s.tip}, 0); err != nil {
			return s, err
		}
		s.tree, s.commits = rebased.Tree, append(s.commits, copied{change.Commit, rebased.Tree})
	}
	if s.tree == base.Tree {
		s.commits = nil
	}
	return s, nil
}

// sign returns the tip to push, which is signed if commit.gpgSign asks.
func (p *splitter) sign(ctx context.Context, s stack) (tip string, err error) {
	if signs, err := p.Repo.Signs(ctx); err != nil || !signs {
		return s.tip, err
	}
	tip = p.base
	for _, c := range s.commits {
		if tip, err = p.Repo.CopyCommit(ctx, c.original, git.Commit{Tree: c.tree, Parent: tip}, git.SignWait); err != nil {
			return "", err
		}
	}
	return tip, nil
}

// mergesTo reports whether merging tip into the base gives tree. If so, a new push would change nothing, however far the base has moved.
func (p *splitter) mergesTo(ctx context.Context, tip, tree string) (bool, error) {
	fork, err := p.Repo.MergeBase(ctx, tip, p.base)
	if err != nil || fork == "" {
		return false, err
	}
	c, err := p.Repo.ReadCommit(ctx, tip)
	if err != nil {
		return false, err
	}
	squashed, err := p.Repo.WriteCommit(ctx, git.Commit{Tree: c.Tree, Parent: fork, Message: git.WorkMessage})
	if err != nil {
		return false, err
	}
	merged, err := p.Repo.Rebase(ctx, squashed, p.base, p.mergeDir(ctx))
	return err == nil && len(merged.Conflicts) == 0 && merged.Tree == tree, err
}

func (p *splitter) mergeDir(ctx context.Context) func() (string, error) {
	return func() (string, error) { return run.MergeDir(ctx, p.pool, p.base) }
}
