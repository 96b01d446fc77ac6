package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// HandOptions are for Land and Skip.
type HandOptions struct {
	Flags config.Layer
	// Note and Warn tell the user what is happening.
	Note, Warn func(message string)
}

// Land sends the work in a unit's open worktree through the guards, the gates
// and the queue. The unit, as it then is, says how that went. Without a name it
// is the unit whose worktree holds the current folder.
func Land(ctx context.Context, o HandOptions, name string) (*state.Run, *state.Unit, error) {
	s, err := look(ctx, o.Flags)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	var u *state.Unit
	if name != "" {
		u, err = s.chooseOne(name)
	} else if u = s.Run.Unit(s.inside.Unit); u == nil || s.inside.Run != s.Run.ID {
		err = errors.New("name the unit to land, or change to the worktree that `ralph-fanout open UNIT` made")
	}
	if err != nil {
		return nil, nil, err
	}
	desk, ok := s.deskOf(u)
	if tree := landedByHand(u); ok && tree != "" && tree != desk.Kept {
		if work, err := s.pool.ReadDesk(ctx, desk, s.head); err == nil && work.Tree == tree {
			return s.finishLand(ctx, o, desk, tree)
		}
	}
	if err := obstacle(s.Run, u); err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(desk.Dir); !ok || err != nil {
		return nil, nil, fmt.Errorf("%s is not open; get a worktree with its last attempt from `%s`", text.Name(u.ID), view.Command(s.Run, "open", u.ID))
	}
	work, err := s.pool.ReadDesk(ctx, desk, s.head)
	if err != nil {
		return nil, nil, err
	}
	if changes, err := s.repo.Changes(ctx, work.Parent, work.Commit); err != nil {
		return nil, nil, err
	} else if len(changes) == 0 {
		return nil, nil, fmt.Errorf("%s holds no change to land; make one there, or give the unit up with `%s`", desk.Dir, view.Command(s.Run, "skip", u.ID))
	}

	o.Note(fmt.Sprintf("Checking %s, from %s", text.Name(u.ID), desk.Dir))
	id, key := u.ID, fmt.Sprintf("hand-%x", time.Now().UnixNano())
	taken := func(u *state.Unit) bool {
		return slices.ContainsFunc(u.History, func(a state.Attempt) bool { return strings.HasPrefix(a.Key, key) })
	}
	r, err := s.deliver(ctx, o, state.Order{Land: &state.HandWork{Unit: id, Key: key, Commit: work.Commit, Tree: work.Tree}}, func(r *state.Run) bool {
		switch u := r.Unit(id); {
		case u == nil:
			return true
		case !taken(u):
			return obstacle(r, u) != nil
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
	case landedByHand(u) == work.Tree, u.State == state.Landed && u.Rung() == state.Hand && taken(u):
		return r, u, desk.MarkKept(work.Tree)
	case u.State == state.Landed || !taken(u) && obstacle(r, u) != nil:
		return nil, nil, obstacle(r, u)
	case !taken(u):
		return nil, nil, fmt.Errorf("the run cannot land anything now: %s\nOnce that is put right: %s", r.Detail, view.Command(r, "resume"))
	}
	return r, u, nil
}

// finishLand does the rest of a `land` that was killed before it saw the desk's tree land.
func (s *Session) finishLand(ctx context.Context, o HandOptions, desk worktree.Desk, tree string) (*state.Run, *state.Unit, error) {
	r, u := s.Run, s.Run.Unit(desk.Unit)
	if r.State == state.Interrupted {
		var err error
		if r, err = s.deliverSelf(ctx, o, state.Order{}); err != nil {
			return nil, nil, err
		}
	}
	return r, u, desk.MarkKept(tree)
}

// landedByHand returns the tree of the user's worktree from which u has landed, or "".
func landedByHand(u *state.Unit) string {
	if u == nil || u.State != state.Landed || u.Last() == nil {
		return ""
	}
	return u.Last().Tree
}

// Skip gives units up, which frees their dependents. It returns those that it gave up.
func Skip(ctx context.Context, o HandOptions, names []string) (*state.Run, []string, error) {
	s, err := look(ctx, o.Flags)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	units, err := s.choose(names)
	if err != nil {
		return nil, nil, err
	}
	needless := func(u *state.Unit) bool { return u == nil || u.State.Done() && u.State != state.Abandoned }
	first := units[0]
	ids := state.IDs(slices.DeleteFunc(units, needless))
	if len(ids) == 0 {
		return nil, nil, fmt.Errorf("%s is %s, so there is nothing to give up", text.Name(first.ID), first.State)
	}
	r, err := s.deliver(ctx, o, state.Order{Skip: ids}, func(r *state.Run) bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return r.Unit(id) != nil && !r.Unit(id).State.Done() })
	})
	if err != nil {
		return nil, nil, err
	}
	return r, slices.DeleteFunc(ids, func(id string) bool {
		u := r.Unit(id)
		if u != nil && needless(u) {
			o.Warn(fmt.Sprintf("%s was %s before it could be given up", text.Name(id), u.State))
		}
		return needless(u)
	}), nil
}

// deliver has the run's process carry out an order, until settled says so. Where
// there is no such process, or it ends first, this one drives the run for the order alone.
func (s *Session) deliver(ctx context.Context, o HandOptions, order state.Order, settled func(*state.Run) bool) (*state.Run, error) {
	id := s.Run.Open
	if s.Store.Driven(id) {
		if err := s.Store.Send(id, order); err != nil {
			return nil, err
		}
		for size, live := int64(-1), true; live; {
			select {
			case <-ctx.Done():
				o.Warn("the live run has the order, and carries it out all the same")
				return nil, context.Cause(ctx)
			case <-time.After(100 * time.Millisecond):
			}
			live = s.Store.Driven(id)
			if info, err := os.Stat(s.Store.Journal(id.ID)); err == nil && (info.Size() != size || !live) {
				size = info.Size()
				if r, err := s.Store.Read(id); err != nil || settled(r) {
					return r, err
				}
			}
		}
		if order.Land != nil {
			order.Land.Key += "-again" // the first may have been begun
		}
	}
	return s.deliverSelf(ctx, o, order)
}

func (s *Session) deliverSelf(ctx context.Context, o HandOptions, order state.Order) (*state.Run, error) {
	flags := config.Layer{Origin: config.Flag}
	flags.Add("branch", s.Run.Branch)
	own, err := Open(ctx, Options{Mode: byHand, Flags: flags})
	if err != nil {
		return nil, err
	}
	defer own.Close()
	own.orders = []state.Order{order}
	if err := own.Commit(); err != nil {
		return nil, err
	}
	if err := errors.Join(own.Drive(ctx, quiet{o}), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return own.Run, own.WriteSummary()
}

// quiet is the Observer of a run that is driven for one order.
type quiet struct{ o HandOptions }

func (q quiet) Note(message string)              { q.o.Note(message) }
func (q quiet) Warn(message string)              { q.o.Warn(message) }
func (quiet) Changed(*state.Run, []state.Change) {}
func (quiet) Tick(*state.Run, view.Live)         {}
func (quiet) Render(context.Context) error       { return nil }
