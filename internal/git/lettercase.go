package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Recased returns the renames in letter case that commands have staged since base, from
// the old name to the new, where the file system takes both for one. Call it before Detach.
func (w *Worktree) Recased(ctx context.Context, base string) (map[string]string, error) {
	if !exists(filepath.Join(w.Dir, ".GIT")) {
		return nil, nil
	}
	theirs := filepath.Join(w.gitDir, "index")
	if info, err := os.Lstat(theirs); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	c := w.command("")
	c.env = append(c.env, "GIT_INDEX_FILE="+theirs)
	out, _ := c.run(ctx, "diff-index", "--cached", "-z", "--no-renames", "--name-status", "--diff-filter=AD", base, "--") // a broken index records none
	names := map[string]map[string]string{"A": {}, "D": {}}
	for rest := fields(out); len(rest) >= 2; rest = rest[2:] {
		names[rest[0]][strings.ToLower(rest[1])] = rest[1]
	}
	renames := map[string]string{}
	for folded, old := range names["D"] {
		if name, ok := names["A"][folded]; ok && exists(filepath.Join(w.Dir, name)) {
			renames[old] = name
		}
	}
	return renames, ctx.Err()
}

// Respell makes the renames in our index, and takes out the other files whose names changed case on disk.
// Git then finds those under their new names.
func (w *Worktree) Respell(ctx context.Context, renames map[string]string, others []string) error {
	old, names := slices.Clone(others), []string(nil)
	for from, to := range renames {
		old, names = append(old, from), append(names, to)
	}
	if _, err := w.command(terminated(old)).run(ctx, "-c", "core.ignoreCase=false", "update-index", "--force-remove", "-z", "--stdin"); err != nil || len(names) == 0 {
		return err
	}
	_, err := w.command(terminated(names)).run(ctx, "-c", "core.ignoreCase=false", "update-index", "--add", "-z", "--stdin")
	return err
}
