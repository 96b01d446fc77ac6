package source

import (
	"cmp"
	"context"
	"math"
	"path"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// planAgain plans a run that has left its first base. The patterns no longer tell which units it has, since that base
// may hold their work. So its units stay, with their ids, and the files that are picked and that none has are added.
func (m migration) planAgain(ctx context.Context, run *state.Run, base string) (plan planner.Plan, err error) {
	repo, err := git.Open(ctx, m.glob.Repo)
	if err != nil {
		return plan, err
	}
	defer repo.Close()
	var files []string
	for _, u := range run.Units {
		if !u.Deleted {
			files = append(files, u.Files...)
		}
	}
	became, err := followFiles(ctx, repo, files, run.Base, base)
	if err != nil {
		return plan, err
	}
	all := m.glob
	all.Base, all.GroupBy, all.Batch, all.Limit, all.AllowEmpty = base, "", math.MaxInt32, 0, true
	picked, err := planner.Glob(ctx, all) // its warnings are of paths that are gone, which is now to be expected
	if err != nil {
		return plan, err
	}
	units, added := carry(run, became, slices.Concat(filesOf(picked)...), m.glob)
	if plan, err = planner.Glob(ctx, planner.GlobOptions{Repo: m.glob.Repo, Base: base, Patterns: []string{"**"}, Only: added,
		GroupBy: m.glob.GroupBy, Batch: m.glob.Batch, AllowEmpty: true}); err != nil {
		return plan, err
	}
	plan.Units = append(units, withNewIDs(plan.Units, run)...)
	if m.spec.ErrorsFrom != "" {
		plan.Findings = findingsBefore(run, became)
	}
	entries, err := repo.Files(ctx, base)
	sizes := make(map[string]int64, len(entries))
	for _, entry := range entries {
		sizes[entry.Path] = entry.Size
	}
	for i := range units {
		for _, file := range units[i].Files {
			plan.Units[i].Size += sizes[file]
		}
	}
	return plan, err
}

// carry returns the run's units of files as became leaves them, and the files that need new units. A unit that has
// lost all its files keeps their names, and is Done.
func carry(run *state.Run, became map[string]string, picked []string, o planner.GlobOptions) (units []planner.Unit, added []string) {
	added = []string{}
	taken := map[string]bool{}
	// open are the units that may still take in a new file of their folder.
	open := map[string]int{}
	for _, known := range run.Units {
		if known.Kind != state.Files {
			continue
		}
		var files []string
		for _, file := range known.Files {
			if now, changed := became[file]; !known.Deleted && (!changed || now != "") {
				files = append(files, cmp.Or(now, file))
			}
		}
		if len(files) == 0 {
			units = append(units, planner.Unit{ID: known.ID, Files: known.Files, Done: true})
			continue
		}
		if o.GroupBy != "" {
			// {dir} must keep a single value.
			dir := mainFolder(files)
			for _, file := range files {
				if path.Dir(file) != dir && known.State == state.Pending {
					picked = append(slices.Clip(picked), file)
				}
			}
			files = slices.DeleteFunc(files, func(file string) bool { return path.Dir(file) != dir })
			if o.Batch == 0 && known.Landing == "" && (known.State == state.Pending && !known.AgentDone || known.State.Stuck()) {
				open[dir] = len(units)
			}
		}
		for _, file := range files {
			taken[file] = true
		}
		units = append(units, planner.Unit{ID: known.ID, Files: files})
	}
	for _, file := range picked {
		switch i, joins := open[path.Dir(file)]; {
		case taken[file]:
		case joins:
			units[i].Files = append(units[i].Files, file)
		default:
			added = append(added, file)
		}
		taken[file] = true
	}
	return units, added
}

// mainFolder is the one that has most of files.
func mainFolder(files []string) (main string) {
	counts := map[string]int{}
	for _, file := range files {
		dir := path.Dir(file)
		if counts[dir]++; counts[dir] > counts[main] {
			main = dir
		}
	}
	return main
}

// withNewIDs changes the ids that the run has used, since trailers and people know other units by them.
func withNewIDs(units []planner.Unit, run *state.Run) []planner.Unit {
	used, fresh := map[string]bool{}, map[string]bool{}
	for _, u := range slices.Concat(run.Units, slices.DeleteFunc(slices.Collect(run.Former()), func(u *state.Unit) bool { return !started(u) })) {
		used[u.ID] = true
	}
	for _, u := range units {
		fresh[u.ID] = true
	}
	for i := range units {
		u := &units[i]
		for id := u.ID; used[u.ID] || u.ID != id && fresh[u.ID]; {
			u.ID += "+0"
		}
		used[u.ID] = true
	}
	return units
}

// findingsBefore are those that the files of a burn-down's units were planned with, under their new names.
func findingsBefore(run *state.Run, became map[string]string) map[string]int {
	counts := map[string]int{}
	for file, n := range run.BaseFindings {
		if now, changed := became[file]; run.UnitOf(file) != nil && (!changed || now != "") {
			counts[cmp.Or(now, file)] = n
		}
	}
	return counts
}
