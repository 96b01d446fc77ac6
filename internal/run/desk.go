package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// Here opens the repository around the current folder. Inside a worktree that
// `open` made it opens the user's checkout, and returns that desk too.
func Here(ctx context.Context) (*git.Repo, worktree.Desk, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, worktree.Desk{}, err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, worktree.Desk{}, err
	}
	desk, ok := worktree.DeskAt(repo.Root)
	if !ok {
		return repo, desk, nil
	}
	checkout, err := git.Open(ctx, desk.Checkout)
	if err != nil {
		return nil, desk, fmt.Errorf("this worktree was opened from %s: %w; run the command in your checkout", desk.Checkout, err)
	}
	checkout.Prefix = repo.Prefix
	return checkout, desk, nil
}

// look opens the latest run with its settings and its pool, and takes no lock.
func look(ctx context.Context, flags config.Layer) (*Session, error) {
	repo, desk, err := Here(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{options: Options{Mode: byHand, Flags: flags}, repo: repo, inside: desk, Store: state.Store(repo.StateDir())}
	id, err := s.identify()
	if err == nil {
		s.Run, err = s.Store.Read(id)
	}
	if err == nil {
		s.head, err = repo.Tip(ctx, id.Branch)
		s.head = cmp.Or(s.head, s.Run.Tip, s.Run.Base)
	}
	if err == nil && s.Settings.Hooks {
		err = s.findHooks(ctx)
	}
	if err == nil {
		err = s.openPool(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) chooseOne(name string) (*state.Unit, error) {
	units, err := s.choose([]string{name})
	if err != nil {
		return nil, err
	}
	return state.One(name, units)
}

func (s *Session) deskOf(u *state.Unit) (worktree.Desk, bool) {
	for _, d := range s.pool.Desks(s.Run.ID) {
		if d.Unit == u.ID {
			return d, true
		}
	}
	return worktree.Desk{}, false
}

// Opened is a unit's worktree for the user, and what they should know of it.
type Opened struct {
	Dir             string
	Notes, Warnings []string
}

// OpenUnit gives the user a worktree with a unit's last attempt on the branch's
// tip. One in which they have made edits is returned as it is.
func OpenUnit(ctx context.Context, flags config.Layer, name string) (Opened, error) {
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
	desk, exists := s.deskOf(u)
	if _, err := os.Stat(desk.Dir); exists && err == nil {
		held, err := s.pool.ReadDesk(ctx, desk, s.head)
		switch {
		case err != nil:
			return Opened{}, err
		case u.State == state.Landed:
			return Opened{Dir: desk.Dir, Notes: []string{text.Name(u.ID) + " has landed."}}, nil
		case held.Tree != desk.Kept:
			return Opened{Dir: desk.Dir, Notes: []string{text.Name(u.ID) + " is open already, with your edits.", next}}, nil
		}
	} else {
		desk.Kept = ""
	}
	if u.State == state.Landed {
		return Opened{}, obstacle(s.Run, u)
	}

	tip, err := s.repo.ReadCommit(ctx, s.head)
	if err != nil {
		return Opened{}, err
	}
	rebased, holds := git.Rebased{Tree: tip.Tree}, "has no edits yet, so this is the tip"
	if last := LastWork(ctx, s.repo, s.Run, u); last != "" {
		holds = "has its last attempt here, uncommitted, on the tip"
		if rebased, err = s.repo.Rebase(ctx, last, s.head, func() (string, error) { return s.mergeDir(ctx, s.head) }); err != nil {
			return Opened{}, err
		}
	}
	o := Opened{Dir: desk.Dir, Notes: []string{fmt.Sprintf("%s %s of %s.", text.Name(u.ID), holds, s.Run.Branch), next}}
	if len(rebased.Conflicts) > 0 {
		o.Warnings = append(o.Warnings, "the branch has changed the same lines; resolve the conflict markers in "+text.List(rebased.Conflicts))
	}
	if u.State == state.Running || u.State == state.Queued {
		o.Warnings = append(o.Warnings, fmt.Sprintf("%s is %s; `land` puts your work in the place of that attempt", text.Name(u.ID), u.State))
	}
	if rebased.Tree == desk.Kept {
		return o, nil
	}
	work, err := s.repo.WriteCommit(ctx, git.Commit{Tree: rebased.Tree, Parent: s.head, Message: git.WorkMessage})
	if err != nil {
		return o, err
	}
	_, drop := s.ownFiles(u)
	if u.Kind == state.Loop {
		drop = append(drop, u.ID)
	}
	slug := planner.Slug(u.ID)
	desk, err = s.pool.SetDesk(ctx, worktree.Desk{Dir: desk.Dir, Run: s.Run.ID, Unit: u.ID, Branch: s.Run.Branch, Checkout: s.repo.Root, Base: s.head, Drop: drop},
		cmp.Or(strings.ToValidUTF8(slug[:min(len(slug), 40)], ""), "unit"), work)
	if setup, ok := errors.AsType[*worktree.SetupError](err); ok {
		o.Warnings, err = append(o.Warnings, setup.Error()+"\n"+text.Tail(setup.Output, 20, 2000)), nil
	}
	o.Dir = desk.Dir
	return o, err
}

// checkDesks fails if one of desks holds edits that are nowhere else.
func checkDesks(ctx context.Context, repo *git.Repo, pool *worktree.Pool, r *state.Run, desks []worktree.Desk) error {
	for _, d := range desks {
		if _, err := os.Stat(d.Dir); err != nil {
			continue
		}
		tip, err := repo.Tip(ctx, d.Branch)
		if err != nil {
			return err
		}
		work, err := pool.ReadDesk(ctx, d, cmp.Or(tip, d.Base))
		if err != nil {
			return fmt.Errorf("%w; `ralph-fanout clean --force` removes it", err)
		}
		if work.Tree == d.Kept || work.Tree == landedByHand(r.Unit(d.Unit)) {
			continue
		}
		if changes, err := repo.Changes(ctx, work.Parent, work.Commit); err != nil || len(changes) > 0 {
			return fmt.Errorf("your edits to %s in %s have not landed; land them with `ralph-fanout land` there, or drop them with `ralph-fanout clean --force`", text.Name(d.Unit), d.Dir)
		}
	}
	return nil
}
