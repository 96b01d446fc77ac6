package run

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sort"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
)

// A gitBranch is the real Branch.
type gitBranch struct {
	setup *setup.Setup
	queue *merge.Queue
	lock  *os.File
}

func (g gitBranch) Look(ctx context.Context, r *state.Run) (_ *sched.Branch, exists bool, err error) {
	if r.Sync != nil {
		return nil, true, nil // the sync looks at the branch before it moves that
	}
	repo := g.setup.Repo
	tip, err := repo.Tip(ctx, r.Branch)
	exists, tip = tip != "", cmp.Or(tip, g.setup.Start)
	if err != nil || tip == r.Tip {
		return nil, exists, err
	}
	b := &sched.Branch{Tip: tip, Rewritten: true, Reset: !exists && r.Tip != "",
		Contains: func(commit string) bool {
			present, _ := g.queue.Contains(ctx, tip, commit) // a pruned commit is not
			return present
		},
		Paths: func(id string) []string {
			commit, err := repo.ReadCommit(ctx, id)
			if err != nil {
				return nil
			}
			changes, _ := repo.Changes(ctx, commit.Parent, id)
			return git.Paths(changes)
		}}
	commits := sync.OnceValue(func() []string {
		ids, _ := g.Commits(ctx, r.Since(), tip) // without them, the tip will do
		return append(slices.DeleteFunc(ids, func(id string) bool { return id == tip }), tip)
	})
	b.FirstWith = func(commit string) string {
		return commits()[sort.Search(len(commits())-1, func(i int) bool {
			present, _ := g.queue.Contains(ctx, commits()[i], commit)
			return present
		})]
	}
	since := r.Since()
	if _, unknown := repo.Resolve(ctx, r.Tip); unknown == nil && r.Tip != "" {
		var added bool
		if added, err = repo.IsAncestor(ctx, r.Tip, tip); added {
			since, b.Rewritten = r.Tip, false
		} else if err == nil && !b.Reset {
			b.Reset, err = repo.IsAncestor(ctx, tip, r.Tip)
		}
	}
	if err == nil {
		b.Landings, b.Reverts, err = g.standings(ctx, r.Since(), r.Base, since, tip)
	}
	if err == nil && b.Rewritten {
		err = g.addMerged(ctx, r, b)
	}
	return b, exists, err
}

// addMerged gives b the landings of the units that the run's base has, whose trailers a squash may have lost.
func (g gitBranch) addMerged(ctx context.Context, r *state.Run, b *sched.Branch) error {
	if !slices.ContainsFunc(r.Units, func(u *state.Unit) bool { return u.Merged }) {
		return nil
	}
	ids, err := g.Commits(ctx, r.Since(), r.Base)
	inBase := map[string]bool{}
	for _, id := range ids {
		inBase[id] = true
	}
	for _, u := range r.Units {
		if commit := b.Landings[u.ID]; u.Merged && inBase[u.Landing] && (commit == "" || inBase[commit]) && b.Reverts[u.ID] == "" {
			b.Landings[u.ID] = u.Landing
		}
	}
	return err
}

func (g gitBranch) Base(ctx context.Context, r *state.Run) (string, error) {
	if !r.HasBegun() {
		return r.Base, nil
	}
	return g.setup.FindBase(ctx, r, r.Tip)
}

func (g gitBranch) Create(ctx context.Context, r *state.Run) error {
	if err := g.setup.Repo.SetRef(ctx, g.setup.Refs()+"base", r.Since()); err != nil {
		return err
	}
	return g.setup.Repo.MoveBranch(ctx, git.Move{Branch: r.Branch, To: r.Tip, Hold: g.lock})
}

func (g gitBranch) Landings(ctx context.Context, since, tip string) (map[string]string, error) {
	landings, _, err := g.standings(ctx, since, g.setup.Base, since, tip)
	return landings, err
}

// standings are the latest commit, or else the revert, of each unit that a commit after since is about.
// A revert may be of any commit after first, the base on which the run began.
func (g gitBranch) standings(ctx context.Context, first, base, since, tip string) (landings, reverts map[string]string, err error) {
	h, err := history.ReadAcross(ctx, g.setup.Repo, g.setup.ID.ID, first, base, tip)
	var fresh []string
	if since != first && err == nil {
		fresh, err = g.Commits(ctx, since, tip)
	}
	landings, reverts = map[string]string{}, map[string]string{}
	slices.Sort(fresh)
	for id, u := range h.Units {
		switch _, isFresh := slices.BinarySearch(fresh, u.Latest); {
		case since != first && !isFresh:
		case u.RevertedBy != "":
			reverts[id] = u.RevertedBy
		case len(u.Commits) > 0:
			landings[id] = u.Commits[len(u.Commits)-1]
		}
	}
	return landings, reverts, err
}

func (g gitBranch) Commits(ctx context.Context, since, tip string) (ids []string, err error) {
	log, err := g.setup.Repo.Log(ctx, since, tip, "")
	for _, c := range log {
		ids = append(ids, c.ID)
	}
	return ids, err
}
