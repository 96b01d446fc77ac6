package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// Work is what the journal knows of a unit that has landed.
type Work struct {
	Unit  string
	Files []string
	// Landings are its commits as they first landed.
	Landings []string
}

func workOf(u *state.Unit) Work {
	return Work{Unit: u.ID, Files: u.Files, Landings: slices.Clone(u.Landings)}
}

// A workFinder finds landed units' commits and files in git.
type workFinder struct {
	history.History
	repo *git.Repo
	tip  string
	// places numbers the commits from 1.
	places map[string]int
}

func findWork(ctx context.Context, repo *git.Repo, run, base, tip string) (workFinder, error) {
	h, err := history.Read(ctx, repo, run, base, tip)
	f := workFinder{History: h, repo: repo, tip: tip, places: map[string]int{}}
	for i, c := range h.Commits {
		f.places[c.ID] = i + 1
	}
	return f, err
}

// commits hold w and nothing else, oldest first. For those that have been merged or squashed since, the
// originals stand in. There are none if git has pruned those.
func (f workFinder) commits(ctx context.Context, w Work) []string {
	var own []string
	if u := f.Units[w.Unit]; u != nil {
		own = slices.DeleteFunc(slices.Clone(u.Commits), func(id string) bool { return len(f.Commits[f.places[id]-1].Units) > 1 })
	}
	originals := w.Landings[:max(0, len(w.Landings)-len(own))]
	for _, id := range originals {
		if _, err := f.repo.Resolve(ctx, id); err != nil {
			if len(own) > 0 && slices.Contains(f.Commits[f.places[own[0]]-1].Marks, history.Mark{Unit: w.Unit, Kind: history.Landing}) {
				return own
			}
			return nil
		}
	}
	return slices.Compact(slices.Concat(originals, own))
}

// files are w's as the tip names them, without those that it has deleted, unless that is all.
func (f workFinder) files(ctx context.Context, w Work) []string {
	exists := f.repo.ExistsIn(ctx, f.tip)
	missing := func(file string) bool { return !exists(file) }
	files := w.Files
	if !slices.ContainsFunc(files, missing) {
		return files
	}
	for _, id := range f.commits(ctx, w) {
		changes, _ := f.repo.Changes(ctx, "", id) // without them the names stay
		files = filename.Renamed(files, changes)
	}
	if left := slices.DeleteFunc(slices.Clone(files), missing); len(left) > 0 {
		return left
	}
	return files
}

func (g gitReviewer) Files(ctx context.Context, base, tip string, works []Work) (map[string][]string, error) {
	found, err := findWork(ctx, g.setup.Repo, g.setup.ID.ID, base, tip)
	files := map[string][]string{}
	for _, w := range works {
		files[w.Unit] = found.files(ctx, w)
	}
	return files, err
}
