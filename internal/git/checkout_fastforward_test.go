package git_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// landing makes a repository on the branch b, which is one commit ahead of main, and b's next move.
func landing(t *testing.T) (*gittest.Repo, *git.Repo, git.Move) {
	t.Helper()
	dir := gittest.New(t, map[string]string{"a": "old", "b": "old", "gone": "old"})
	dir.Git("switch", "-qc", "b")
	m := git.Move{Branch: "b", From: dir.Commit(map[string]string{"a": "first"})}
	m.To = dir.Commit(map[string]string{"b": "second", "new/file": "second", "gone": ""})
	dir.Git("reset", "-q", "--hard", m.From)
	repo, err := git.Open(t.Context(), dir.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	return dir, repo, m
}

// interpose runs the user's command once, just before our git runs subcommand.
func interpose(t *testing.T, subcommand, command string) {
	t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
case " $* " in *" %s "*) mkdir "$0.ran" 2>/dev/null && (unset GIT_INDEX_FILE; %s) >/dev/null 2>&1 ;; esac
exec '%s' "$@"
`, subcommand, command, program)
	if err := os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Cleanup(func() {
		if _, err := os.Stat(filepath.Join(bin, "git.ran")); err != nil {
			t.Errorf("git %s never ran", subcommand)
		}
	})
}

func TestSwitchDuringLanding(t *testing.T) {
	// A switch writes the files and the index first, and then HEAD.
	const halfway, finish = "read-tree -m -u b main", "git symbolic-ref HEAD refs/heads/main"
	for _, c := range []struct{ name, first, user string }{
		{"to main", "", "git switch main"},
		{"to a new branch", "", "git switch -c new"},
		{"detaching", "", "git switch --detach"},
		{"half-way to main", halfway, finish},
	} {
		for _, before := range []string{"symbolic-ref", "update-index", "read-tree", "update-ref", "rev-parse HEAD"} {
			t.Run(c.name+" before "+before, func(t *testing.T) {
				dir, repo, m := landing(t)
				main := dir.Git("rev-parse", "main")
				if c.first != "" {
					dir.Git(strings.Fields(c.first)...)
				}
				interpose(t, before, c.user)
				if err := repo.MoveBranch(t.Context(), m); err != nil {
					t.Fatal(err)
				}
				if got := dir.Git("rev-parse", "main", "b"); got != main+"\n"+m.To {
					t.Errorf("main and b are at\n%s", got)
				}
				if log := dir.Git("log", "--walk-reflogs", "--branches", "--format=%gD", "--grep-reflog=ralph-fanout"); log != "b@{0}" {
					t.Errorf("we moved %s", log)
				}
				if status := dir.Git("status", "--porcelain"); status != "" {
					t.Errorf("the checkout is dirty:\n%s", status)
				}
			})
		}
	}
}

func TestSwitchOntoLanding(t *testing.T) {
	for name, user := range map[string]string{
		"finished": "git switch b",
		"still writing files": `git read-tree -m -u main b; : >.git/index.lock; old=$(git rev-parse b)
			(while [ $(git rev-parse b) = $old ]; do :; done; git symbolic-ref HEAD refs/heads/b; rm .git/index.lock) &`,
	} {
		t.Run(name, func(t *testing.T) {
			dir, repo, m := landing(t)
			dir.Git("switch", "-q", "main")
			interpose(t, "update-ref", user)
			if err := repo.MoveBranch(t.Context(), m); err != nil {
				t.Fatal(err)
			}
			if status := dir.Git("status", "--porcelain", "--branch"); status != "## b" || dir.Head() != m.To {
				t.Errorf("the checkout is at %s:\n%s", dir.Head(), status)
			}
		})
	}
}

func TestBranchMovesDuringLanding(t *testing.T) {
	dir, repo, m := landing(t)
	dir.Write(map[string]string{"staged": "mine", "a": "mine"})
	dir.Git("add", "staged")
	interpose(t, "update-ref", "git update-ref refs/heads/b $(git commit-tree -p b -m mine b^{tree})")
	if err := repo.MoveBranch(t.Context(), m); !errors.Is(err, git.ErrMoved) {
		t.Fatal(err)
	}
	if status := dir.Git("status", "--porcelain", "--branch"); status != "## b\n M a\nA  staged" {
		t.Errorf("the user's edits are now:\n%s", status)
	}
}

func TestLandingOverwritesNothing(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"an edit":                      {"b": "mine"},
		"an untracked file":            {"new/file": "mine"},
		"an ignored file":              {"new/file": "mine", ".git/info/exclude": "new"},
		"an ignored file for a folder": {"new": "mine", ".git/info/exclude": "new"},
		"an ignored folder for a file": {"new/file/deep": "mine", ".git/info/exclude": "deep"},
		"an unfinished merge":          {".git/MERGE_HEAD": "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, repo, m := landing(t)
			dir.Write(files)
			if err := repo.MoveBranch(t.Context(), m); err == nil || !strings.Contains(err.Error(), "out of the way") || dir.Head() != m.From {
				t.Fatalf("at %s: %v", dir.Head(), err)
			}
			for name, want := range files {
				if got, _ := os.ReadFile(filepath.Join(dir.Dir, name)); string(got) != want {
					t.Errorf("%s holds %q", name, got)
				}
			}
			dir.Git("add", "a") // the index is not left locked
		})
	}
}

// A switch that writes HEAD only after the landing has ended cannot be seen in time.
func TestLeftovers(t *testing.T) {
	for _, c := range []struct{ on, other string }{{"b", "main"}, {"main", "b"}} {
		dir, repo, m := landing(t)
		dir.Git("switch", "-q", c.on)
		dir.Git("read-tree", "-m", "-u", c.on, c.other)
		if err := repo.MoveBranch(t.Context(), m); err != nil {
			t.Fatal(err)
		}
		dir.Git("symbolic-ref", "HEAD", "refs/heads/"+c.other)
		dir.Write(map[string]string{"a": "mine"})
		dir.Git("add", "a")
		found, err := repo.Leftovers(t.Context(), dir.Git("rev-parse", "main"), m.To, time.Time{})
		if err != nil || !slices.Equal(found[dir.Dir], []string{"b", "gone", "new/file"}) {
			t.Errorf("from %s to %s: %v, %v", c.on, c.other, found, err)
		}
	}
}

func TestLandingInSparseCheckout(t *testing.T) {
	dir, repo, m := landing(t)
	dir.Git("sparse-checkout", "set", "--cone", "--sparse-index", "elsewhere")
	if err := repo.MoveBranch(t.Context(), m); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(filepath.Join(dir.Dir, "b"))
	_, err := os.Stat(filepath.Join(dir.Dir, "new"))
	if status := dir.Git("status", "--porcelain"); status != "" || string(content) != "second" || err == nil {
		t.Errorf("b holds %q, new is %v, and the status is:\n%s", content, err, status)
	}
}
