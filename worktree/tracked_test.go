package worktree

import (
	"os"
	"path/filepath"
	"testing"
)

// These tests are of folders that git tracks under a name that dependency folders have too.

func TestOutputBelowATrackedFolderDoesNotGoStale(t *testing.T) {
	for _, dir := range []string{"packages/deps", "vendor", "lib/venv"} {
		t.Run(dir, func(t *testing.T) {
			u := newUser(t, map[string]string{".gitignore": "dist\n", "build.sh": "cd $1; mkdir -p dist; cp *.src dist",
				dir + "/old.src": "1", dir + "/kept.src": "1"})
			u.setup = "sh build.sh " + dir
			s := u.slot()
			if err := s.Checkout(t.Context(), u.Commit(map[string]string{dir + "/old.src": ""})); err != nil {
				t.Fatal(err)
			}
			u.want(s, "ls "+dir+"/dist", "kept.src")
		})
	}
}

func TestFileBelowATrackedFolderIsCopied(t *testing.T) {
	u := newUser(t, map[string]string{".worktreeinclude": ".env\n", "lib/venv/a.txt": "1"})
	u.Write(map[string]string{"lib/venv/.env": "wanted"})
	u.want(u.slot(), "cat lib/venv/.env", "wanted")
}

func TestManualWorktreeTakesNewFilesBelowATrackedFolder(t *testing.T) {
	ctx := t.Context()
	u := newUser(t, map[string]string{"lib/venv/a.txt": "1"})
	u.setup = "true"
	pool := u.slot().pool
	m := must(pool.SetManual(ctx, Manual{Base: u.Head()}, "unit", u.Head()))
	u.sh("cd '" + m.Dir + "' && mkdir venv env && touch lib/venv/new.txt venv/x env/pyvenv.cfg")
	if got := u.Git("diff", "--name-only", "HEAD", must(pool.ReadManual(ctx, m, u.Head())).Commit); got != "lib/venv/new.txt" {
		t.Errorf("the edits are to %q", got)
	}
	if err := pool.RemoveManual(m); err != nil {
		t.Fatal(err)
	}
	for _, entry := range must(os.ReadDir(pool.Dir())) {
		if left, _ := filepath.Match("open-*", entry.Name()); left {
			t.Errorf("%s is left behind", entry.Name())
		}
	}
}
