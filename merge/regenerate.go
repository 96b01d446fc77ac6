package merge

import (
	"context"
	"slices"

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

// place rebases c, merging files with the attributes of the commit tip, and regenerates its lockfiles.
func (q *Queue) place(ctx context.Context, c Candidate, onto, tip string) (placement, error) {
	rebased, err := q.rebase(ctx, c.Commit, onto, tip)
	p := placement{Candidate: c, onto: onto, tree: rebased.Tree, conflicts: rebased.Conflicts}
	if err == nil && c.KeepBoth && len(c.Gates) > 0 && rebased.OnlyText() {
		var tree string
		if tree, err = conflict.KeepBoth(ctx, q.repo, rebased.Rebased, c.Commit); tree != "" {
			p.tree, p.keptBoth, p.conflicts = tree, p.conflicts, nil
		}
	}
	if err != nil || len(rebased.Stale) == 0 || len(p.conflicts) > 0 {
		return p, err
	}
	if q.options.Regenerate == nil {
		p.conflicts = slices.Clone(rebased.Stale)
		return p, nil
	}
	commit, err := q.repo.WriteCommit(ctx, git.Commit{Tree: p.tree, Parent: onto, Message: git.WorkMessage})
	if err != nil {
		return p, err
	}
	p.tree, p.failure, err = q.options.Regenerate(ctx, Stale{Unit: c.Unit, Commit: commit, Files: rebased.Stale})
	return p, err
}
