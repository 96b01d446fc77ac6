package worktree_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

func TestRenameInLetterCase(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	x := &experiment{t: t, pools: caseInsensitiveDir(t),
		repo: gittest.New(t, map[string]string{"Button.js": "button\n", "Lib/a.js": "a\n", "Lib/b.js": "b\n"})}
	x.repo.Git("config", "core.ignoreCase", "true")
	x.open()
	defer x.pool.Close()
	slot, base := x.slots[worktree.Work], x.repo.Head()
	for script, want := range map[string]string{
		"git mv Button.js button.js":                       "Lib/a.js Lib/b.js button.js",
		"git mv Button.js button.js; git commit -qm Mv":    "Lib/a.js Lib/b.js button.js",
		"mv Button.js t; mv t button.js":                   "Lib/a.js Lib/b.js button.js",
		"mv Lib t; mv t lib":                               "Button.js lib/a.js lib/b.js",
		"echo edited >> button.JS; echo new > LIB/c.js; :": "Button.js Lib/a.js Lib/b.js Lib/c.js",
		// Only the index knows of this one.
		"git rm -q --cached Button.js; git update-index --add button.js": "Lib/a.js Lib/b.js button.js",
	} {
		x.must(slot.Checkout(t.Context(), base))
		x.must(slot.Begin(t.Context(), worktree.Owner{Ref: "refs/ralph-fanout/test", Base: base}))
		if exit, err := slot.Run(t.Context(), worktree.Command{Args: []string{"sh", "-ec", script}, Stdout: t.Output()}); err != nil || exit.Code != 0 {
			t.Fatalf("%s: %v, %v", script, exit, err)
		}
		snapshot, err := slot.Snapshot(t.Context())
		x.must(err)
		if got := strings.Join(strings.Fields(x.repo.Git("ls-tree", "-r", "--name-only", snapshot.Commit)), " "); got != want {
			t.Errorf("%s: the snapshot has %s, want %s", script, got, want)
		}
		for role, s := range x.slots {
			x.must(s.Checkout(t.Context(), snapshot.Commit))
			if got := x.sh(s.Dir(), "export LC_ALL=C; echo $(find * -type f | sort)", false); got != want {
				t.Errorf("%s: the %s worktree has %s, want %s", script, role, got, want)
			}
		}
	}
}
