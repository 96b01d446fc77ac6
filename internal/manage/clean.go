package manage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// CleanOptions say what Clean removes.
type CleanOptions struct {
	// Branch limits it to the runs on one branch.
	Branch string
	// Force allows dropping work that has not landed.
	Force       bool
	WorktreeDir string
	// Remote is a fleet's remote with its login, if the run's own record of it is not enough.
	Remote string
	Warn   func(message string)
}

// Cleaned counts what Clean removed.
type Cleaned struct{ Runs, Worktrees int }

// Clean removes runs' journals, logs and refs, and the worktrees that are not in
// use. Branches and progress.txt stay. If it refuses one run, it removes nothing.
func Clean(ctx context.Context, repo *git.Repo, o CleanOptions) (Cleaned, error) {
	cleaned, err := removeRuns(ctx, repo, o)
	if err != nil || o.Branch != "" {
		return cleaned, err
	}
	return cleaned, sweepState(ctx, repo, o.Force)
}

func removeRuns(ctx context.Context, repo *git.Repo, o CleanOptions) (Cleaned, error) {
	repo.RemoveStale()
	store := state.Store(repo.StateDir())
	runs, err := store.List()
	if err != nil {
		return Cleaned{}, err
	}
	if o.Branch != "" {
		if _, err := store.Find(o.Branch); err != nil {
			return Cleaned{}, err
		}
		runs = slices.DeleteFunc(runs, func(run state.Open) bool { return run.Branch != o.Branch })
	}
	pool, err := worktree.Open(ctx, worktree.Options{Repo: repo.Root, Dir: o.WorktreeDir})
	if err != nil {
		return Cleaned{}, err
	}
	defer pool.Close()

	locked := map[string]bool{}
	var refs []string
	var manuals []worktree.Manual
	for _, run := range runs {
		if !locked[run.Branch] {
			lock, err := store.Lock(state.Open{Branch: run.Branch})
			if err != nil {
				return Cleaned{}, err
			}
			defer lock.Close()
			locked[run.Branch] = true
		}
		prefix := git.RefPrefix + run.ID + "/"
		if err := pool.Recover(ctx, prefix); err != nil {
			return Cleaned{}, err
		}
		own, err := repo.Refs(ctx, prefix)
		if err != nil {
			return Cleaned{}, err
		}
		open := pool.ListManual(run.ID)
		manuals = append(manuals, open...)
		if !o.Force {
			r, err := store.Read(run)
			if err != nil {
				return Cleaned{}, fmt.Errorf("%w; `ralph-fanout clean --force` removes it", err)
			}
			if err := checkOpenWorktrees(ctx, repo, pool, r, open); err != nil {
				return Cleaned{}, err
			}
			if err := checkLanded(ctx, repo, r, own); err != nil {
				return Cleaned{}, err
			}
		}
		refs = slices.AppendSeq(refs, maps.Keys(own))
	}
	if err := cleanSites(ctx, repo, runs, o); err != nil {
		return Cleaned{}, err
	}
	if o.Force && o.Branch == "" {
		manuals = pool.ListManual("") // also those whose run's journal is lost
	}
	for _, d := range manuals {
		if err := pool.RemoveManual(d); err != nil {
			return Cleaned{}, err
		}
	}
	if err := repo.DeleteRefs(ctx, refs); err != nil {
		return Cleaned{}, err
	}
	for _, run := range runs {
		if err := os.RemoveAll(store.Dir(run.ID)); err != nil {
			return Cleaned{}, err
		}
	}
	removed, err := pool.Remove()
	return Cleaned{Runs: len(runs), Worktrees: removed + len(manuals)}, err
}

// checkLanded fails if one of refs holds changes of a unit that has not landed.
func checkLanded(ctx context.Context, repo *git.Repo, run *state.Run, refs map[string]string) error {
	if err := run.CheckSynced(); err != nil {
		return fmt.Errorf("%w, or drop it with `ralph-fanout clean --force`", err)
	}
	var unlanded []string
	for _, u := range slices.AppendSeq(slices.Clone(run.Units), run.Former()) {
		if u.State != state.Landed && slices.ContainsFunc(u.History, func(a state.Attempt) bool {
			commit := refs[git.RefPrefix+run.ID+"/"+a.Key]
			if commit == "" {
				return false
			}
			changes, err := repo.Changes(ctx, a.Base, commit)
			return err != nil || len(changes) > 0 || refs[worktree.StrandedRef(git.RefPrefix+run.ID+"/"+a.Key)] != ""
		}) {
			unlanded = append(unlanded, u.ID)
		}
	}
	if len(unlanded) > 0 {
		return fmt.Errorf("the run on %s has work that has not landed (%s); read it with `ralph-fanout diff UNIT`, or drop it with `ralph-fanout clean --force`",
			run.Branch, text.List(unlanded))
	}
	return nil
}

// checkOpenWorktrees fails if one of manuals holds edits that are nowhere else.
func checkOpenWorktrees(ctx context.Context, repo *git.Repo, pool *worktree.Pool, r *state.Run, manuals []worktree.Manual) error {
	for _, d := range manuals {
		if _, err := os.Stat(d.Dir); err != nil {
			continue
		}
		tip, err := repo.Tip(ctx, d.Branch)
		if err != nil {
			return err
		}
		work, err := pool.ReadManual(ctx, d, cmp.Or(tip, d.Base))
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
