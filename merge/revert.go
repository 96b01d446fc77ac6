package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Reversal is a landed unit to take off.
type Reversal struct {
	Unit, Subject string
	// Commits hold its work, oldest first.
	Commits []string
}

// Revert writes a commit on tip for each of the units, which takes all its work back. It verifies
// nothing and moves no branch. The units go in the given order, but for those whose work another's
// is in the way of. If any cannot be taken back, there are no commits, and the Round says why.
func (q *Queue) Revert(ctx context.Context, tip string, units []Reversal) (reverts []Landing, round Round, err error) {
	if !q.open.Load() {
		return nil, round, errNotOpen
	}
	for top := tip; len(units) > 0; {
		var left []Reversal
		round = Round{}
		for _, u := range units {
			p, err := q.takeBack(ctx, u, top, tip)
			switch {
			case err != nil:
				return nil, Round{}, err
			case len(p.conflicts) > 0:
				left, round.Conflicts = append(left, u), append(round.Conflicts, Conflict{Unit: u.Unit, Paths: p.conflicts})
			case p.failure != nil:
				return nil, Round{Rejections: []Rejection{{Unit: u.Unit, Failure: *p.failure}}}, nil
			default:
				if top, err = q.write(ctx, git.Commit{Tree: p.tree, Parent: top, Message: revertMessage(u, q.options.Run)}); err != nil {
					return nil, Round{}, err
				}
				reverts = append(reverts, Landing{Unit: u.Unit, Commit: top})
			}
		}
		if len(left) == len(units) {
			return nil, round, nil
		}
		units = left
	}
	return reverts, Round{}, nil
}

// takeBack places the opposite of each of a unit's commits, newest first.
func (q *Queue) takeBack(ctx context.Context, u Reversal, onto, tip string) (p placement, err error) {
	if len(u.Commits) == 0 {
		return p, fmt.Errorf("cannot revert %s without its commits", text.Name(u.Unit))
	}
	for _, id := range slices.Backward(u.Commits) {
		before, err := q.repo.ReadCommit(ctx, id+"^")
		if err != nil {
			return p, err
		}
		opposite, err := q.repo.WriteCommit(ctx, git.Commit{Tree: before.Tree, Parent: id, Message: git.WorkMessage})
		if err != nil {
			return p, err
		}
		if p, err = q.place(ctx, Candidate{Unit: u.Unit, Commit: opposite}, onto, tip); err != nil || len(p.conflicts) > 0 || p.failure != nil {
			return p, err
		}
		if onto, err = q.repo.WriteCommit(ctx, git.Commit{Tree: p.tree, Parent: onto, Message: git.WorkMessage}); err != nil {
			return p, err
		}
	}
	return p, nil
}

// revertMessage has git's own wording, which forges and commit linters know.
func revertMessage(u Reversal, run string) string {
	var s strings.Builder
	s.WriteString(`Revert "` + text.Line(u.Subject) + "\"\n\n")
	for _, id := range slices.Backward(u.Commits) {
		s.WriteString("This reverts commit " + id + ".\n")
	}
	return s.String() + "\n" + history.RevertTrailers(u.Unit, run)
}
