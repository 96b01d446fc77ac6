package manage

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// sweepState removes what belongs to no one run, unless a run is live. Without
// force it keeps the PRDs that are still to be archived, and whatever is left
// of a run whose journal is lost.
func sweepState(ctx context.Context, repo *git.Repo, force bool) error {
	root := repo.StateDir()
	err := state.Store(root).WhenIdle(func() error {
		kept := []string{"locks", "prds", "runs"}
		if force {
			kept = kept[:1]
			refs, err := repo.Refs(ctx, git.RefPrefix)
			if err != nil {
				return err
			}
			if err := repo.DeleteRefs(ctx, slices.Collect(maps.Keys(refs))); err != nil {
				return err
			}
		}
		entries, _ := os.ReadDir(root) // absent before the first run
		for _, entry := range entries {
			if !slices.Contains(kept, entry.Name()) {
				if err := git.RemoveAll(filepath.Join(root, entry.Name())); err != nil {
					return err
				}
			}
		}
		removeEmpty(filepath.Join(root, "runs"))
		removeEmpty(filepath.Join(repo.CommonDir, git.RefPrefix))
		return nil
	})
	// These go only if they are empty.
	_ = os.Remove(filepath.Join(root, "locks"))
	_ = os.Remove(root)
	return err
}

// removeEmpty removes the folders at and below root that hold no file.
func removeEmpty(root string) {
	var dirs []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return nil
	})
	for _, dir := range slices.Backward(dirs) {
		_ = os.Remove(dir)
	}
}
