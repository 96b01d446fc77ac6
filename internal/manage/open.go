package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/conflict"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// Opened is a unit's worktree for the user, and what they should know of it.
type Opened struct {
	Dir             string
	Notes, Warnings []string
}

// Open gives the user a worktree with a unit's last attempt on the branch's
// tip. One in which they have made edits is returned as it is.
func Open(ctx context.Context, flags config.Layer, name string) (Opened, error) {
	s, err := look(ctx, flags)
	if err != nil {
		return Opened{}, err
	}
	defer s.Close()
	u, err := s.chooseOne(name)
	if err != nil {
		return Opened{}, err
	}
	next := "When it is ready: " + view.Command(s.Run, "land", u.ID)
	manual, exists := s.worktreeOf(u)
	if _, err := os.Stat(manual.Dir); exists && err == nil {
		held, err := s.pool.ReadManual(ctx, manual, s.head)
		switch {
		case err != nil:
			return Opened{}, err
		case u.State == state.Landed:
			return Opened{Dir: manual.Dir, Notes: []string{text.Name(u.ID) + " has landed."}}, nil
		case held.Tree != manual.Kept:
			return Opened{Dir: manual.Dir, Notes: []string{text.Name(u.ID) + " is open already, with your edits.", next}}, nil
		}
	} else {
		manual.Kept = ""
	}
	if u.State == state.Landed {
		return Opened{}, sched.Obstacle(s.Run, u)
	}

	tip, err := s.Repo.ReadCommit(ctx, s.head)
	if err != nil {
		return Opened{}, err
	}
	rebased, holds := git.Rebased{Tree: tip.Tree}, "has no edits yet, so this is the tip"
	if last := LastWork(ctx, s.Repo, s.Run, u); last != "" {
		holds = "has its last attempt here, uncommitted, on the tip"
		if rebased, err = s.Repo.Rebase(ctx, last, s.head, func() (string, error) { return run.MergeDir(ctx, s.pool, s.head) }); err != nil {
			return Opened{}, err
		}
		if rebased.Tree, _, err = conflict.Label(ctx, s.Repo, rebased, u.ID, last, s.head); err != nil {
			return Opened{}, err
		}
	}
	o := Opened{Dir: manual.Dir, Notes: []string{fmt.Sprintf("%s %s of %s.", text.Name(u.ID), holds, s.Run.Branch), next}}
	if len(rebased.Conflicts) > 0 {
		o.Warnings = append(o.Warnings, "the branch has changed the same lines; resolve the conflict markers in "+text.List(rebased.Conflicts))
	}
	if u.State == state.Running || u.State == state.Queued {
		o.Warnings = append(o.Warnings, fmt.Sprintf("%s is %s; `land` puts your work in the place of that attempt", text.Name(u.ID), u.State))
	}
	if rebased.Tree == manual.Kept {
		return o, nil
	}
	work, err := s.Repo.WriteCommit(ctx, git.Commit{Tree: rebased.Tree, Parent: s.head, Message: git.WorkMessage})
	if err != nil {
		return o, err
	}
	_, drop := s.OwnFiles()
	if u.Kind == state.Loop {
		drop = append(drop, u.ID)
	}
	slug := planner.Slug(u.ID)
	manual, err = s.pool.SetManual(ctx, worktree.Manual{Dir: manual.Dir, Run: s.Run.ID, Unit: u.ID, Branch: s.Run.Branch, Checkout: s.Repo.Root, Base: s.head, Drop: drop},
		cmp.Or(strings.ToValidUTF8(slug[:min(len(slug), 40)], ""), "unit"), work)
	if setup, ok := errors.AsType[*worktree.SetupError](err); ok {
		o.Warnings, err = append(o.Warnings, setup.Error()+"\n"+text.Tail(setup.Output, 20, 2000)), nil
	}
	o.Dir = manual.Dir
	return o, err
}

// LastWork returns the commit of a unit's latest edits, or "". The journal does
// not name those of a command that was cut short, which no attempt builds on.
func LastWork(ctx context.Context, repo *git.Repo, r *state.Run, u *state.Unit) string {
	if u.State == state.Landed || u.State == state.Unchanged {
		return u.Commit
	}
	for _, a := range slices.Backward(u.History) {
		commit, err := repo.Resolve(ctx, git.RefPrefix+r.ID+"/"+a.Key)
		if err != nil {
			continue // it saved nothing
		}
		if changes, _ := repo.Changes(ctx, a.Base, commit); len(changes) > 0 || commit == u.Commit {
			return commit
		}
	}
	return u.Commit
}
