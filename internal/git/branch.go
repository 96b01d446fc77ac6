package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrMoved says that a branch was not where the caller last saw it.
var ErrMoved = errors.New("the branch has moved")

// Tip returns the branch's commit, or "" when there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	id, err := r.Resolve(ctx, "refs/heads/"+branch)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return id, err
}

// CheckBranchName fails unless a branch of this name exists or could be made.
func (r *Repo) CheckBranchName(ctx context.Context, branch string) error {
	_, err := r.run(ctx, "check-ref-format", "refs/heads/"+branch)
	if err != nil || strings.HasPrefix(branch, "-") || branch == "HEAD" || branch == "@" {
		return fmt.Errorf("%q is not a valid branch name; choose another with --branch, such as ralph/my-change", branch)
	}
	if target := r.Target(ctx, "refs/heads/"+branch); target != "" {
		return fmt.Errorf("%s is another name for %s, which would move with it; choose another with --branch", branch, strings.TrimPrefix(target, "refs/heads/"))
	}
	refs, err := r.Refs(ctx, "refs/heads/")
	for ref := range refs {
		other := strings.TrimPrefix(ref, "refs/heads/")
		if strings.HasPrefix(other, branch+"/") || strings.HasPrefix(branch, other+"/") {
			return fmt.Errorf("git cannot have a branch %s beside the branch %s; choose another name with --branch", branch, other)
		}
	}
	return err
}

// IsDefaultBranch reports whether branch is the one that the project's work ends up on.
func (r *Repo) IsDefaultBranch(ctx context.Context, branch string) bool {
	remote := r.Target(ctx, "refs/remotes/origin/HEAD") // only a clone has it
	initial, _ := r.Config(ctx, "", "init.defaultBranch")
	return branch == "main" || branch == "master" || branch == initial || remote == "refs/remotes/origin/"+branch
}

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
