package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// Reset makes every tracked file equal to commit's, whatever state they are in.
func (w *Worktree) Reset(ctx context.Context, commit string) error {
	_, err := w.command("").run(ctx, "read-tree", "--reset", "-u", commit)
	return err
}

// Switch takes a clean worktree from one commit to another, and looks only at
// the changes between them.
func (w *Worktree) Switch(ctx context.Context, from, to string, changes []Change) error {
	if len(changes) == 0 || w.switchFast(ctx, to, changes) == nil {
		return nil
	}
	if _, err := w.command("").run(ctx, "read-tree", "-m", "-u", from, to); err != nil {
		// An ignored file is in the way, or a file was touched without being changed.
		return w.Reset(ctx, to)
	}
	return nil
}

// A Scan is how a worktree's files differ from our index.
type Scan struct {
	// Modified includes the deleted.
	Modified []string
	// Untracked entries that end in a slash are repositories of their own.
	Untracked []string
	// Ignored entries that end in a slash are folders that a pattern names.
	Ignored []string
}

// Scan looks at the given paths, or else at every file. HEAD must be valid: call Detach first.
func (w *Worktree) Scan(ctx context.Context, paths ...string) (Scan, error) {
	out, err := w.command("").run(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--"}, paths...)...)
	var scan Scan
	for _, record := range fields(out) {
		switch path := record[3:]; record[1] {
		case '?':
			scan.Untracked = append(scan.Untracked, path)
		case '!':
			scan.Ignored = append(scan.Ignored, path)
		case 'M', 'D', 'T':
			scan.Modified = append(scan.Modified, path)
		}
	}
	return scan, err
}

// Stage records paths, as they are on disk, in our index and returns its tree. commit is what the
// index holds, or "" if that is not known. verbatim says that a checkout would write the same bytes.
func (w *Worktree) Stage(ctx context.Context, commit string, paths []string) (tree string, verbatim bool, err error) {
	if tree, err := w.stageFast(ctx, commit, paths); err == nil {
		return tree, true, nil
	}
	if err := updateIndex(ctx, w.command(""), paths); err != nil {
		return "", false, err
	}
	tree, err = w.command("").run(ctx, "write-tree")
	return tree, false, err
}

// updateIndex makes c's index hold paths as they are in its folder.
func updateIndex(ctx context.Context, c command, paths []string) error {
	var present, gone []string
	for _, name := range paths {
		if behindLink(c.dir, name) {
			gone = append(gone, name)
		} else {
			present = append(present, name)
		}
	}
	// The files of a folder that has become a link are gone, but git refuses to look for them.
	if c.stdin = terminated(gone); len(gone) > 0 {
		if _, err := c.run(ctx, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
	}
	c.stdin = terminated(present)
	_, err := c.run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

func behindLink(root, name string) bool {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(root, dir)); err == nil {
			return true
		}
	}
	return false
}

// Unstage makes our index hold commit, and changes no file.
func (w *Worktree) Unstage(ctx context.Context, commit string) error {
	_, err := w.command("").run(ctx, "read-tree", commit)
	return err
}

// ResetPaths makes paths in our index what commit has, and returns its tree.
func (w *Worktree) ResetPaths(ctx context.Context, commit string, paths []string) (tree string, err error) {
	if paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !filepath.IsLocal(name) }); len(paths) > 0 {
		if _, err := w.command("").run(ctx, append([]string{"reset", "--quiet", commit, "--"}, paths...)...); err != nil {
			return "", err
		}
	}
	return w.command("").run(ctx, "write-tree")
}

// Revert returns tracked paths to what our index holds.
func (w *Worktree) Revert(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := w.command(terminated(paths)).run(ctx, "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}

// SubmoduleMode is a submodule's mode in a tree.
const SubmoduleMode = "160000"

// Tracked lists what our index holds.
func (w *Worktree) Tracked(ctx context.Context) (files, submodules []string, err error) {
	return listIndex(ctx, w.command(""), SubmoduleMode)
}

// listIndex divides the paths in c's index by whether they have a mode.
func listIndex(ctx context.Context, c command, mode string) (without, with []string, err error) {
	out, err := c.run(ctx, "ls-files", "-z", "--stage")
	for _, record := range fields(out) {
		if _, name, _ := strings.Cut(record, "\t"); strings.HasPrefix(record, mode) {
			with = append(with, name)
		} else {
			without = append(without, name)
		}
	}
	return without, with, err
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)

// CleanUnstaged removes what is neither ignored nor in the index that commands see, except the paths in keep.
func (w *Worktree) CleanUnstaged(ctx context.Context, keep []string) error {
	c := w.command("")
	c.env = append(c.env, "GIT_INDEX_FILE="+filepath.Join(w.gitDir, "index"))
	args := []string{"clean", "-fdq"}
	for _, path := range keep {
		args = append(args, "--exclude=/"+patternEscaper.Replace(path))
	}
	_, err := c.run(ctx, args...)
	return err
}

// copyIndex keeps the file's time, since git distrusts the entries that are as young as the index itself.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// CaseRenames returns the renames in letter case that commands have staged since base, from
// the old name to the new, where the file system takes both for one. Call it before Detach.
func (w *Worktree) CaseRenames(ctx context.Context, base string) (map[string]string, error) {
	if !disk.Exists(w.Dir, ".GIT") {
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
		if name, ok := names["A"][folded]; ok && disk.Exists(w.Dir, name) {
			renames[old] = name
		}
	}
	return renames, ctx.Err()
}

// StageCaseRenames makes the renames in our index, and takes out the other files whose names changed case on disk.
// Git then finds those under their new names.
func (w *Worktree) StageCaseRenames(ctx context.Context, renames map[string]string, others []string) error {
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

// lfsOptions give our worktrees real content and our commits pointers, even if
// the user never ran `git lfs install`, or ran it with --skip-smudge.
var lfsOptions = options("filter.lfs.process=git-lfs filter-process", "filter.lfs.required=true", "lfs.skipDownloadErrors=false")

// CheckLFS fails if commit keeps files in Git LFS and its program is missing.
func (r *Repo) CheckLFS(ctx context.Context, commit string) error {
	if proc.OnPath("git-lfs") {
		return nil
	}
	c := command{dir: r.Root, env: []string{"GIT_LITERAL_PATHSPECS=0"}}
	_, err := c.run(ctx, "grep", "--quiet", "--extended-regexp", "-e", `^[[:space:]]*[^#[:space:]].*[[:space:]]filter=lfs([[:space:]]|$)`,
		commit, "--", ":(glob)**/.gitattributes")
	if exitCode(err) == 1 {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := r.run(ctx, "lfs", "version"); err == nil {
		return nil // it is among git's own programs
	}
	return errors.New("this repository keeps files in Git LFS, and git-lfs is not on PATH; install it from your package manager or https://git-lfs.com")
}
