package manage

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Skip gives units up, which frees their dependents. It returns those that it gave up.
func Skip(ctx context.Context, o Options, names []string) (*state.Run, []string, error) {
	s, err := look(ctx, o.Flags)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	units, err := s.Run.Choose(names, s.Repo.Prefix)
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
		if u != nil && u.Cause == state.CauseUncommented {
			return false
		}
		if u != nil && needless(u) {
			o.Warn(fmt.Sprintf("%s was %s before it could be given up", text.Name(id), u.State))
		}
		return needless(u)
	}), nil
}
