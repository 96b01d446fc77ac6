package run

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// toComment returns the landed units that the command line picks, and the files of all as the tip names them.
func (s *Session) toComment(ctx context.Context, comment string) (chosen []*state.Unit, files map[string][]string, err error) {
	r, dir := s.Run, s.Setup.Repo.Prefix
	landed := sched.Revertible(r, state.IDs(r.Units))
	if len(landed) == 0 {
		return nil, nil, fmt.Errorf("nothing has landed on %s, so there is nothing to apply a comment to", r.Branch)
	}
	var works []Work
	for _, u := range landed {
		works = append(works, workOf(u))
	}
	if files, err = s.env.Reviewer.Files(ctx, r.Since(), r.Tip, works); err != nil {
		return nil, nil, err
	}
	picked, named := map[*state.Unit]bool{}, map[*state.Unit]bool{}
	for _, name := range s.options.Units {
		// A reviewer knows the files by their new names.
		units, err := r.Choose([]string{name}, dir)
		if len(units) != 1 || !units[0].Called(name, dir) {
			units = append(units, slices.DeleteFunc(slices.Clone(landed), func(u *state.Unit) bool {
				return !slices.ContainsFunc(files[u.ID], func(file string) bool {
					return file == path.Join(dir, name) || doublestar.MatchUnvalidated(path.Join(dir, name), file)
				})
			})...)
		}
		if len(units) == 0 {
			return nil, nil, err
		}
		if units = slices.DeleteFunc(units, func(u *state.Unit) bool { return u.Landing == "" || r.Unit(u.ID) == nil }); len(units) == 0 {
			return nil, nil, fmt.Errorf("no landed unit matches %s; without --landed, `retry` takes those that have not landed", text.Name(name))
		}
		for _, u := range units {
			picked[u], named[u] = true, named[u] || u.Called(name, dir)
		}
	}
	chosen = slices.DeleteFunc(landed, func(u *state.Unit) bool {
		return len(picked) > 0 && !picked[u] || !sched.TakesComment(u, comment, named[u])
	})
	if len(chosen) == 0 {
		return nil, nil, ErrCommented
	}
	if limit := s.options.Retry.Limit; limit > 0 {
		chosen = chosen[:min(limit, len(chosen))]
	}
	return chosen, files, nil
}
