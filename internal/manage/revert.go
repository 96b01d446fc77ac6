package manage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// Revert takes landed units off the branch, all or none. It returns those that are off, or else why none is.
func Revert(ctx context.Context, o Options, names []string) (r *state.Run, reverted []*state.Unit, refusal string, err error) {
	s, err := look(ctx, o.Flags)
	if err != nil {
		return nil, nil, "", err
	}
	defer s.Close()
	order := state.Revert{Key: fmt.Sprintf("revert-%x", time.Now().UnixNano())}
	if order.Units, err = s.toRevert(names); err != nil {
		return nil, nil, "", err
	}
	if units := sched.Revertible(s.Run, order.Units); len(units) > 0 {
		o.Note("Checking " + s.Run.Branch + " without " + text.List(state.IDs(units)))
	}
	r, err = s.deliver(ctx, o, state.Order{Revert: &order}, func(r *state.Run) bool {
		return r.Refusals[order.Key] != "" || !slices.ContainsFunc(order.Units, func(id string) bool {
			u := r.Unit(id)
			return u != nil && (u.Landing != "" || u.RevertedBy != "")
		})
	})
	switch {
	case err != nil:
		return nil, nil, "", err
	case r.Refusals[order.Key] != "":
		return r, nil, r.Refusals[order.Key], nil
	case len(sched.Revertible(r, order.Units)) > 0:
		return nil, nil, "", fmt.Errorf("the run cannot move its branch now: %s\nOnce that is put right: %s", r.Detail, view.Command(r, "revert", names...))
	}
	for _, id := range order.Units {
		if u := r.Unit(id); u != nil && u.Reverted() {
			reverted = append(reverted, u)
		}
	}
	if len(reverted) == 0 {
		return nil, nil, "", fmt.Errorf("%s no longer has the work of %s, so there is nothing to revert", r.Branch, text.List(order.Units))
	}
	return r, reverted, "", nil
}

// toRevert takes a unit that is reverted already too, so that the command can be repeated after a kill.
func (s *session) toRevert(names []string) (ids []string, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		units, err := s.Run.Choose([]string{name}, s.Repo.Prefix)
		if err != nil {
			return nil, err
		}
		first := units[0]
		switch units = slices.DeleteFunc(units, func(u *state.Unit) bool { return u.Landing == "" && !u.Reverted() }); {
		case len(units) > 0:
		case !first.Called(name, s.Repo.Prefix):
			return nil, fmt.Errorf("no landed unit matches %s; `%s --all` lists the units", text.Name(name), view.Command(s.Run, "status"))
		case first.State.Done():
			return nil, fmt.Errorf("%s is %s, so it has no work on the branch to revert", text.Name(first.ID), first.State)
		default:
			return nil, fmt.Errorf("%s has not landed, so there is nothing to revert; to give it up: %s", text.Name(first.ID), view.Command(s.Run, "skip", first.ID))
		}
		for _, u := range units {
			if !seen[u.ID] {
				seen[u.ID], ids = true, append(ids, u.ID)
			}
		}
	}
	return ids, nil
}
