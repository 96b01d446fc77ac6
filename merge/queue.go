// Package merge lands units on a branch: it stacks them on the tip without a
// checkout, has the result verified, and moves the branch only to commits that
// passed. When a batch fails, it finds the unit at fault.
package merge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// ErrMoved says that someone else moved the branch. Nothing was overwritten.
var ErrMoved = git.ErrMoved

// A Candidate is a unit's work, waiting to land.
type Candidate struct {
	Unit string
	// Commit holds the work; its parent is the base that it was made on.
	Commit  string
	Subject string
	// Message, if set, stands in for Subject and may have a body.
	Message string
	// Original, if set, is a commit whose author and message the landing keeps as they are.
	Original string
	// Blamed is the failure for which the unit's previous work was turned down here, if it was.
	Blamed *Failure
	// Gates must pass on the merged result.
	Gates []Gate
	// KeepBoth lets it land where it and the branch only insert at the same place, with the branch's
	// lines first, unless both define one name. It needs Gates; if they fail on the result, that is a Conflict.
	KeepBoth bool
}

// A Gate is a check of a commit. The queue never runs one itself.
type Gate struct {
	// ID is the same for gates that do the same, which run once per verification.
	ID string
	// Late gates run after the others, and only on merged results.
	Late bool
}

// A Failure is the gate that ended a verification.
type Failure struct {
	Gate           Gate
	Reason, Output string
}

// Options configure a Queue.
type Options struct {
	// Repo is a folder of the repository.
	Repo   string
	Branch string
	// Run is the value of the Ralph-Run trailer.
	Run string
	// Verify runs gates on commit, in order, and returns the first failure. The branch does not move during a call.
	Verify func(ctx context.Context, commit string, gates []Gate) (*Failure, error)
	// Generated ("GLOB=CMD") adds to the lockfiles that are regenerated when both
	// sides changed them. Files that a glob of Union names keep the lines of both.
	Generated, Union []string
	// Regenerate returns the commit's tree with its stale files made again.
	// Without it, they are conflicts.
	Regenerate func(context.Context, Stale) (tree string, failure *Failure, err error)
	// Workdir returns a checkout of commit in which git may run merge drivers.
	// The default is the repository's own.
	Workdir func(ctx context.Context, commit string) (string, error)
	// ReleaseWorkdir, if set, is called once git is done with a folder that Workdir returned.
	ReleaseWorkdir func(dir string)
	// Lock, if set, is a locked file that stays locked while the branch is moving,
	// even if the caller is killed.
	Lock *os.File
}

// A Queue lands batches on one branch, one at a time.
type Queue struct {
	open    atomic.Bool
	options Options
	repo    *git.Repo
	// signWait is zero unless commits are signed.
	signWait time.Duration
}

var errNotOpen = errors.New("the queue is closed; get one from merge.Open")

// Open returns a queue, which the caller must Close.
func Open(ctx context.Context, o Options) (*Queue, error) {
	repo, err := git.Open(ctx, o.Repo)
	if err != nil {
		return nil, err
	}
	q := &Queue{options: o, repo: repo}
	q.open.Store(true)
	return q, nil
}

// Close ends the queue's helper processes. A second Close does nothing.
func (q *Queue) Close() {
	if q.open.Swap(false) {
		q.repo.Close()
	}
}

// A Batch is one round of landing.
type Batch struct {
	// Tip is where the branch is.
	Tip        string
	Candidates []Candidate
	// Ref, if set, is a ref of the caller's alone, which is moved in place of the branch.
	Ref string
	// Jobs is how many calls of Options.Verify may run at once, each of which needs a checkout of its own.
	// They are for prefixes of a batch that failed, or for different gates on one commit. Zero means one.
	Jobs int
	// Green reports whether a gate is known to have passed on the branch before.
	Green func(Gate) bool
	// OnStacked is told, before any verification, of the commits with which the units would land, in order.
	OnStacked func([]Landing)
	// OnLanded is told of each move of the branch, as it happens.
	OnLanded func([]Landing)
}

// A Landing is a unit and its commit on the branch.
type Landing struct {
	Unit, Commit string
	// KeptBoth says that it conflicted, and that both sides' insertions were kept. Only OnLanded is told.
	KeptBoth bool
}

// A Conflict is a unit that git cannot merge with the branch.
type Conflict struct {
	Unit  string
	Paths []string
	// Failure, if set, is how the gates failed with both sides' insertions kept.
	Failure *Failure
}

// A Round is what became of the candidates that did not land. Any that it does
// not name belong in the next batch.
type Round struct {
	Conflicts  []Conflict
	Rejections []Rejection
	// Failure, if set, is the fault of the unit Culprit or, without one, of the tip.
	Failure *Failure
	Culprit string
	// Before are the gates that come before the culprit's failure in their list, and may have built what it needs.
	Before []Gate
	// Flaky is a gate that failed and then passed on the same commit.
	Flaky *Gate
}

// Land lands as much of a batch as passes, and stops at the first unit that is at fault.
func (q *Queue) Land(ctx context.Context, b Batch) (Round, error) {
	if !q.open.Load() {
		return Round{}, errNotOpen
	}
	if q.options.Verify == nil || q.options.Branch == "" {
		return Round{}, errors.New("cannot land without both Options.Branch and Options.Verify")
	}
	if len(b.Candidates) == 0 {
		return Round{}, nil
	}
	tip, err := q.repo.Resolve(ctx, b.Tip)
	if err != nil {
		return Round{}, fmt.Errorf("no commit to land on: %w", err)
	}
	s, aside, err := q.stack(ctx, tip, b.Candidates)
	if err != nil {
		return Round{}, err
	}
	if b.OnStacked != nil {
		b.OnStacked(s.landings())
	}
	round, height, err := q.search(ctx, b, s)
	if err != nil {
		return round, err
	}
	// Conflicts are judged last and against what did land: the unit that one
	// clashed with may have been the culprit.
	for _, p := range aside {
		if landed := s.commit(height); p.onto != landed {
			if p, err = q.place(ctx, p.Candidate, landed, landed); err != nil {
				return round, err
			}
		}
		if len(p.conflicts) > 0 {
			round.Conflicts = append(round.Conflicts, Conflict{Unit: p.Unit, Paths: p.conflicts})
		} else if p.failure != nil {
			round.Rejections = append(round.Rejections, Rejection{Unit: p.Unit, Failure: *p.failure})
		}
	}
	return round, nil
}
