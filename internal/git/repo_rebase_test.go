package git_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func open(t *testing.T, files map[string]string) (*gittest.Repo, *git.Repo) {
	t.Helper()
	dir := gittest.New(t, files)
	repo, err := git.Open(t.Context(), dir.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	return dir, repo
}

func rebase(t *testing.T, repo *git.Repo, commit, onto string) git.Rebased {
	t.Helper()
	rebased, err := repo.Rebase(t.Context(), commit, onto, func() (string, error) { return repo.Root, nil })
	if err != nil {
		t.Fatal(err)
	}
	return rebased
}

// The names sort differently as files and as folders.
func TestRebaseOfDisjointChangesAgreesWithGit(t *testing.T) {
	names := []string{"a.b", "a/b", "a/c/d", "a-", "a0", "b/x", "b/y", "é f", "new/x", "new/y"}
	files := map[string]string{"a/keep": "keep\n", "b/keep": "keep too\n"}
	for _, name := range names[:7] {
		files[name] = name + "\n"
	}
	dir, repo := open(t, files)
	base, random := dir.Head(), rand.New(rand.NewPCG(1, 1))
	for range 12 {
		var sides [2]string
		order := random.Perm(len(names))
		for side := range sides {
			dir.Git("checkout", "-q", "--detach", base)
			edits := map[string]string{}
			for _, i := range order[3*side : 3*side+3] {
				edits[names[i]] = []string{"", "changed " + names[i]}[random.IntN(2)]
			}
			sides[side] = dir.Commit(edits)
		}
		if got, want := rebase(t, repo, sides[1], sides[0]), dir.Git("merge-tree", "--write-tree", sides[0], sides[1]); got.Tree != want || len(got.Conflicts) > 0 {
			t.Fatalf("got %+v, want the tree %s", got, want)
		}
	}
}

func TestRebaseReportsAFileAgainstAFolder(t *testing.T) {
	dir, repo := open(t, map[string]string{"keep": "keep"})
	base, ours := dir.Head(), dir.Commit(map[string]string{"x": "file"})
	dir.Git("checkout", "-q", "--detach", base)
	if got := rebase(t, repo, dir.Commit(map[string]string{"x/y": "in a folder"}), ours); len(got.Conflicts) == 0 {
		t.Errorf("no conflict: %+v", got)
	}
}

func TestRebaseDoesNotBringBackDroppedCommits(t *testing.T) {
	dir, repo := open(t, map[string]string{"f": "1\n2\n3\n4\n5\n6\n7\n"})
	root := dir.Head()
	dir.Commit(map[string]string{"dropped": "x"})
	unit := dir.Commit(map[string]string{"f": "one\n2\n3\n4\n5\n6\n7\n"})
	dir.Git("checkout", "-q", "--detach", root)
	got := rebase(t, repo, unit, dir.Commit(map[string]string{"f": "1\n2\n3\n4\n5\n6\nseven\n"}))
	if names, f := dir.Git("ls-tree", "--name-only", got.Tree), dir.Git("show", got.Tree+":f"); names != "f" || f != "one\n2\n3\n4\n5\n6\nseven" {
		t.Errorf("the tree holds %q, and f is %q", names, f)
	}
}

func TestLongLivedProcessesStayInStepOverOddNames(t *testing.T) {
	dir, repo := open(t, map[string]string{"a b 3\nc": "odd", "plain": "plain"})
	for _, name := range []string{"HEAD:no\nsuch", "HEAD:x y 3\nz", "HEAD:x blob 3"} {
		if _, err := repo.Read(t.Context(), name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Read(%q): %v", name, err)
		}
	}
	if content, err := repo.Read(t.Context(), "HEAD:a b 3\nc"); string(content) != "odd" {
		t.Errorf("got %q, %v", content, err)
	}
	from, to := dir.Head(), dir.Commit(map[string]string{"a b 3\nc": "", ":\n.": "odd"})
	for range 2 {
		changes, err := repo.Changes(t.Context(), from, to)
		if got := git.Paths(changes); err != nil || !slices.Equal(got, []string{"a b 3\nc", ":\n."}) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestMoveBranchComparesBeforeItSwaps(t *testing.T) {
	dir, repo := open(t, nil)
	first, second, third := dir.Head(), dir.Commit(nil), dir.Commit(nil)
	dir.Git("branch", "b", second)
	if err := repo.MoveBranch(t.Context(), git.Move{Branch: "b", From: first, To: third}); !errors.Is(err, git.ErrMoved) || dir.Git("rev-parse", "b") != second {
		t.Errorf("got %v", err)
	}
}
