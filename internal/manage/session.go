// Package manage holds the commands that look after a run from outside it: open, land, skip, answer, revert, check, clean and the retry of a live run.
package manage

import (
	"cmp"
	"context"

	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A session is the latest run as another process sees it: with its settings and its worktrees, and without its lock.
type session struct {
	setup.Target
	Run  *state.Run
	pool *worktree.Pool
	// head is where its next work lands.
	head string
}

func look(ctx context.Context, flags config.Layer) (*session, error) {
	t, err := setup.Identify(ctx, setup.Request{Flags: flags})
	if err != nil {
		return nil, err
	}
	s := &session{Target: t}
	if s.Run, err = t.Store.Read(t.ID); err == nil {
		s.head, err = t.Repo.Tip(ctx, t.ID.Branch)
		s.head = cmp.Or(s.head, s.Run.Tip, s.Run.Base)
		if s.Run.Sync != nil {
			s.head = s.Run.Tip
		}
	}
	if err == nil {
		s.pool, err = worktree.Open(ctx, t.PoolOptions())
	}
	if err != nil {
		t.Repo.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) Close() {
	s.pool.Close()
	s.Repo.Close()
}

func (s *session) chooseOne(name string) (*state.Unit, error) {
	units, err := s.Run.Choose([]string{name}, s.Repo.Prefix)
	if err != nil {
		return nil, err
	}
	return state.One(name, units)
}

func (s *session) worktreeOf(u *state.Unit) (worktree.Manual, bool) {
	for _, d := range s.pool.ListManual(s.Run.ID) {
		if d.Unit == u.ID {
			return d, true
		}
	}
	return worktree.Manual{}, false
}
