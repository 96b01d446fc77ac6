package manage

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// cleanSites ends what fleets still have of the runs, and removes their refs there.
// With Force, one that is out of reach is only a warning.
func cleanSites(ctx context.Context, repo *git.Repo, runs []state.Open, o CleanOptions) error {
	store := state.Store(repo.StateDir())
	var steps []func() error
	for _, run := range runs {
		sites, err := fleet.ReadSites(store, run.ID)
		steps = append(steps, func() error { return err })
		for _, site := range sites {
			keys := openKeys(store, run, site)
			if len(keys) > 0 && !o.Force {
				return fmt.Errorf("the fleet still has %s of the run on %s; collect the work with `ralph-fanout resume`, or drop it with `ralph-fanout clean --force`",
					text.Count(len(keys), "attempt"), run.Branch)
			}
			remote := fleet.FindRemote(ctx, repo, site.Remote)
			if given := fleet.FindRemote(ctx, repo, o.Remote); o.Remote != "" && given.Is(remote) {
				remote = given // it may hold the login
			}
			steps = append(steps, func() error { return errors.Join(site.Terminate(ctx, keys), site.RemoveRefs(ctx, repo, remote)) })
		}
	}
	for _, step := range steps {
		if err := step(); err != nil && !o.Force {
			return fmt.Errorf("%w\n`ralph-fanout clean --force` goes on without it", err)
		} else if err != nil {
			o.Warn("the fleet keeps some of the run: " + err.Error())
		}
	}
	return nil
}

func openKeys(store state.Store, run state.Open, site fleet.Site) (keys []string) {
	r, err := store.Read(run)
	if err != nil {
		return nil // only --force gets here with such a journal
	}
	for _, u := range r.Units {
		if a := u.Last(); fleet.Uncollected(a) && a.Site == site.ID {
			keys = append(keys, a.Key)
		}
	}
	return keys
}
