package manage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// Options are for Land and Skip.
type Options struct {
	Flags config.Layer
	// Note and Warn tell the user what is happening.
	Note, Warn func(message string)
}

// Land sends the work in a unit's open worktree through the guards, the gates
// and the queue. The unit, as it then is, says how that went. Without a name it
// is the unit whose worktree holds the current folder.
func Land(ctx context.Context, o Options, name string) (*state.Run, *state.Unit, error) {
	s, err := look(ctx, o.Flags)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	var u *state.Unit
	if name != "" {
		u, err = s.chooseOne(name)
	} else if u = s.Run.Unit(s.Inside.Unit); u == nil || s.Inside.Run != s.Run.ID {
		err = errors.New("name the unit to land, or change to the worktree that `ralph-fanout open UNIT` made")
	}
	if err != nil {
		return nil, nil, err
	}
	manual, ok := s.worktreeOf(u)
	if tree := landedByHand(u); ok && tree != "" && tree != manual.Kept {
		if work, err := s.pool.ReadManual(ctx, manual, s.head); err == nil && work.Tree == tree {
			return s.finishLand(ctx, o, manual, tree)
		}
	}
	if err := sched.Obstacle(s.Run, u); err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(manual.Dir); !ok || err != nil {
		return nil, nil, fmt.Errorf("%s is not open; get a worktree with its last attempt from `%s`", text.Name(u.ID), view.Command(s.Run, "open", u.ID))
	}
	work, err := s.pool.ReadManual(ctx, manual, s.head)
	if err != nil {
		return nil, nil, err
	}
	if changes, err := s.Repo.Changes(ctx, work.Parent, work.Commit); err != nil {
		return nil, nil, err
	} else if len(changes) == 0 {
		return nil, nil, fmt.Errorf("%s holds no change to land; make one there, or give the unit up with `%s`", manual.Dir, view.Command(s.Run, "skip", u.ID))
	}

	o.Note(fmt.Sprintf("Checking %s, from %s", text.Name(u.ID), manual.Dir))
	id, key := u.ID, fmt.Sprintf("hand-%x", time.Now().UnixNano())
	taken := func(u *state.Unit) bool {
		return slices.ContainsFunc(u.History, func(a state.Attempt) bool { return strings.HasPrefix(a.Key, key) })
	}
	r, err := s.deliver(ctx, o, state.Order{Land: &state.HandWork{Unit: id, Key: key, Commit: work.Commit, Tree: work.Tree}}, func(r *state.Run) bool {
		switch u := r.Unit(id); {
		case u == nil:
			return true
		case !taken(u):
			return sched.Obstacle(r, u) != nil
		default:
			return u.Last().Key != key || u.State != state.Running && u.State != state.Queued && r.State != state.Interrupted
		}
	})
	if err != nil {
		return nil, nil, err
	}
	switch u = r.Unit(id); {
	case u == nil:
		return nil, nil, fmt.Errorf("%s has been removed from the plan; put it back to land it", text.Name(id))
	// A live run of an older release records no tree.
	case landedByHand(u) == work.Tree, u.State == state.Landed && u.Role() == state.ByHand && taken(u):
		return r, u, manual.MarkKept(work.Tree)
	case u.State == state.Landed || !taken(u) && sched.Obstacle(r, u) != nil:
		return nil, nil, sched.Obstacle(r, u)
	case !taken(u):
		return nil, nil, fmt.Errorf("the run cannot land anything now: %s\nOnce that is put right: %s", r.Detail, view.Command(r, "resume"))
	}
	return r, u, nil
}

// finishLand does the rest of a `land` that was killed before it saw the worktree's edits land.
func (s *session) finishLand(ctx context.Context, o Options, manual worktree.Manual, tree string) (*state.Run, *state.Unit, error) {
	r, u := s.Run, s.Run.Unit(manual.Unit)
	if r.State == state.Interrupted {
		var err error
		if r, err = s.deliverSelf(ctx, o, state.Order{}); err != nil {
			return nil, nil, err
		}
	}
	return r, u, manual.MarkKept(tree)
}

// landedByHand returns the tree of the user's worktree from which u has landed, or "".
func landedByHand(u *state.Unit) string {
	if u == nil || u.State != state.Landed || u.Last() == nil {
		return ""
	}
	return u.Last().Tree
}
