package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A checkout is one of the user's working trees.
type checkout struct{ dir, gitDir string }

func readTrimmed(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(content))
}

// userGitDirs lists the git directories of the user's checkouts.
func (r *Repo) userGitDirs() []string {
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // absent without linked worktrees
	dirs := []string{r.CommonDir}
	for _, entry := range linked {
		if dir := filepath.Join(r.CommonDir, "worktrees", entry.Name()); readTrimmed(dir, ownMarker) == "" {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// checkoutOf returns the user's checkout that has branch checked out, if any.
func (r *Repo) checkoutOf(branch string) (checkout, error) {
	ref := "refs/heads/" + branch
	for _, gitDir := range r.userGitDirs() {
		read := func(name string) string { return readTrimmed(gitDir, name) }
		if read("rebase-merge/head-name") == ref || read("rebase-apply/head-name") == ref || read("BISECT_START") == branch {
			return checkout{}, fmt.Errorf("a rebase or bisect of %s is unfinished; finish or abort it", branch)
		}
		head := read("HEAD")
		if head == "ref: "+reftableStub {
			head, _ = command{dir: gitDir}.run(context.Background(), "symbolic-ref", "--quiet", "HEAD")
		}
		if strings.TrimPrefix(head, "ref: ") != ref {
			continue
		}
		dir := r.checkoutAt(gitDir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); dir != "" && err == nil {
			return checkout{dir, gitDir}, nil
		}
	}
	return checkout{}, nil
}

// checkoutAt returns the folder that belongs to a git directory.
func (r *Repo) checkoutAt(gitDir string) string {
	link := readTrimmed(gitDir, "gitdir")
	switch {
	case filepath.IsAbs(link):
		return filepath.Dir(link)
	case link != "":
		return filepath.Dir(filepath.Join(gitDir, link))
	case filepath.Base(gitDir) == ".git":
		return filepath.Dir(gitDir)
	}
	// A submodule or a separate git directory: only the checkout knows the link.
	own, _ := r.run(context.Background(), "rev-parse", "--absolute-git-dir")
	if own == gitDir && !r.Bare {
		return r.Root
	}
	named, _ := r.run(context.Background(), "config", "--file", filepath.Join(gitDir, "config"), "core.worktree") // set in a submodule
	if named == "" || filepath.IsAbs(named) {
		return named
	}
	return filepath.Join(gitDir, named)
}

// Uncommitted lists the tracked paths that differ from HEAD in the user's checkout.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	var paths []string
	for _, record := range fields(out) {
		paths = append(paths, record[3:])
	}
	return paths, err
}

// Untracked lists what is in the user's checkout and not in git, ignored or
// not. A folder with no tracked file is one entry, ending in a slash.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--directory")
	return fields(out), err
}

// UntrackedMatching lists the untracked files of the user's checkout that match
// patterns in .gitignore syntax.
func (r *Repo) UntrackedMatching(ctx context.Context, patterns []string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for _, p := range patterns {
		if p = strings.TrimSpace(p); p != "" && !strings.HasPrefix(p, "#") {
			args = append(args, "--exclude="+p)
		}
	}
	if len(args) == 4 {
		return nil, nil
	}
	out, err := r.run(ctx, args...)
	return fields(out), err
}

// Differing lists the files of the user's checkout that differ from HEAD or are
// not in git. Ignored files count, and those in ignored folders do not.
func (r *Repo) Differing(ctx context.Context) ([]string, error) {
	// One thread: this runs beside the work, and nothing waits for it.
	out, err := r.run(ctx, "-c", "core.preloadIndex=false", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	var paths []string
	for _, record := range fields(out) {
		if record[0] != '!' || !strings.HasSuffix(record, "/") {
			paths = append(paths, record[3:])
		}
	}
	return paths, err
}

// Ignored lists what git ignores in the user's checkout. A folder that is ignored whole is one entry, ending in a slash.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return fields(out), err
}

// Tracked lists the files of the user's checkout that are in its index, and those of them that are symbolic links.
func (r *Repo) Tracked(ctx context.Context) (files, links []string, err error) {
	files, links, err = listIndex(ctx, command{dir: r.Root}, "120000")
	return append(files, links...), links, err
}
