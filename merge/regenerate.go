package merge

import (
	"context"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/lockfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/conflict"
)

// A Stale is a unit's merged commit, with files that both sides changed and that
// are to be made again.
type Stale struct {
	Unit, Commit string
	Files        []string
}

// A Rejection is a unit whose files could not be regenerated.
type Rejection struct {
	Unit    string
	Failure Failure
}

// A placement is a candidate on top of a commit: a tree, or what is in the way.
type placement struct {
	Candidate
	onto, tree string
	conflicts  []string
	failure    *Failure
	// keptBoth are the files that would be conflicts, had both sides' insertions not been kept.
	keptBoth []string
}

// rebase puts c on onto, merging files with the attributes of the commit tip. stale are those to regenerate.
func (q *Queue) rebase(ctx context.Context, c Candidate, onto, tip string) (p placement, stale []string, err error) {
	var borrowed string
	defer func() {
		if borrowed != "" && q.options.ReleaseWorkdir != nil {
			q.options.ReleaseWorkdir(borrowed)
		}
	}()
	rules := lockfile.Rules{Regenerate: q.options.Generated, Union: q.options.Union}
	rebased, err := rules.Rebase(ctx, q.repo, c.Commit, onto, sync.OnceValues(func() (_ string, err error) {
		if q.options.Workdir == nil {
			return q.repo.Root, nil
		}
		borrowed, err = q.options.Workdir(ctx, tip)
		return borrowed, err
	}))
	p = placement{Candidate: c, onto: onto, tree: rebased.Tree, conflicts: rebased.Conflicts}
	if err == nil && c.KeepBoth && len(c.Gates) > 0 && rebased.OnlyText() {
		var tree string
		if tree, err = conflict.KeepBoth(ctx, q.repo, rebased.Rebased, c.Commit); tree != "" {
			p.tree, p.keptBoth, p.conflicts = tree, p.conflicts, nil
		}
	}
	return p, rebased.Stale, err
}

// place rebases c, and regenerates its lockfiles.
func (q *Queue) place(ctx context.Context, c Candidate, onto, tip string) (placement, error) {
	p, stale, err := q.rebase(ctx, c, onto, tip)
	if err != nil || len(stale) == 0 || len(p.conflicts) > 0 {
		return p, err
	}
	if q.options.Regenerate == nil {
		p.conflicts = slices.Clone(stale)
		return p, nil
	}
	commit, err := q.repo.WriteCommit(ctx, git.Commit{Tree: p.tree, Parent: onto, Message: git.WorkMessage})
	if err != nil {
		return p, err
	}
	p.tree, p.failure, err = q.options.Regenerate(ctx, Stale{Unit: c.Unit, Commit: commit, Files: stale})
	return p, err
}
