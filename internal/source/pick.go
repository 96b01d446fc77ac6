package source

import (
	"context"

	"github.com/ralph-fanout/ralph-fanout/planner"
)

// Pick returns all the units that a migration's patterns and filters choose at a commit, which may be none.
// It knows of no run, limit, order or step. only, unless it is nil, keeps just those files.
func Pick(ctx context.Context, s Source, commit string, only []string) (planner.Plan, error) {
	o := s.(interface{ selection() planner.GlobOptions }).selection()
	o.Base, o.Only, o.Limit, o.AllowEmpty = commit, only, 0, true
	return planner.Glob(ctx, o)
}

func (m migration) selection() planner.GlobOptions { return m.glob }
