package worker

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

func TestVerificationsRunSideBySide(t *testing.T) {
	repo, out := gittest.New(t, map[string]string{"name": "none"}), t.TempDir()
	pool, err := worktree.Open(t.Context(), worktree.Options{Repo: repo.Dir, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	local, err := NewLocal(t.Context(), LocalOptions{Repo: repo.Dir, Pool: pool, LogDir: out, GateJobs: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()

	// The first gate passes only once both verifications are in it.
	env := []string{"OUT=" + out}
	gates := []Gate{
		{Command: `touch "$OUT/$(cat name)"; until [ -e "$OUT/a" ] && [ -e "$OUT/b" ]; do sleep 0.01; done`, Env: env},
		{Command: `echo "$PWD/$(cat name).go:1:1: undefined: x"; false`},
		{Command: "true"},
	}
	var both sync.WaitGroup
	for name, ran := range map[string]int{"a": 2, "b": 3} {
		commit := repo.Commit(map[string]string{"name": name})
		tree := repo.Git("rev-parse", commit+"^{tree}")
		both.Go(func() {
			var watched []Verdict
			report, err := GateRunner(local).RunGates(t.Context(), GateRequest{Commit: commit, Gates: gates, Timeout: time.Minute, KeepGoing: ran == 3},
				GateWatcher{OnVerdict: func(v Verdict) { watched = append(watched, v) }})
			if passed, _ := report.FirstFailure(); err != nil || passed != 1 || len(report.Verdicts) != ran || !reflect.DeepEqual(watched, report.Verdicts) {
				t.Errorf("%s: %+v, %v", name, report, err)
			} else if v := report.Verdicts[1]; v.Tree != tree || len(v.Findings) != 1 || v.Findings[0].Text != name+".go:1:1: undefined: x" {
				t.Errorf("%s: %+v", name, v)
			}
		})
	}
	both.Wait()
	for _, name := range []string{"merge.log", "merge-2.log"} {
		if log, _ := os.ReadFile(filepath.Join(out, name)); strings.Count(string(log), "verifying") != 1 {
			t.Errorf("%s holds:\n%s", name, log)
		}
	}
}

func TestACacheIsFoundAndRemovedInEveryMergeWorktree(t *testing.T) {
	repo, ctx := gittest.New(t, map[string]string{"name": "none"}), t.Context()
	options := worktree.Options{Repo: repo.Dir, Dir: t.TempDir(), Keep: []string{"stale"}}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// An earlier process leaves three worktrees, and the cache in all but the first.
	pool, err := worktree.Open(ctx, options)
	check(err)
	for i := range 3 {
		slot, err := pool.Acquire(ctx, worktree.Merge)
		check(err)
		if check(slot.Checkout(ctx, "HEAD")); i > 0 {
			check(os.Mkdir(filepath.Join(slot.Dir(), "stale"), 0o700))
			check(os.WriteFile(filepath.Join(slot.Dir(), "stale/passed"), nil, 0o600))
		}
	}
	pool.Close()

	pool, err = worktree.Open(ctx, options)
	check(err)
	defer pool.Close()
	local, err := NewLocal(ctx, LocalOptions{Repo: repo.Dir, Pool: pool, LogDir: t.TempDir()})
	check(err)
	defer local.Close()
	for i, c := range []struct {
		request GateRequest
		passes  bool
	}{
		{GateRequest{}, false},
		{GateRequest{AnyWorktree: true}, true},
		{GateRequest{AnyWorktree: true, Without: []string{"other/"}}, true},
		{GateRequest{AnyWorktree: true, Without: []string{"stale/"}}, false},
	} {
		c.request.Commit, c.request.Gates = repo.Head(), []Gate{{Command: "test -e stale/passed"}}
		report, err := local.RunGates(ctx, c.request, GateWatcher{})
		if _, failure := report.FirstFailure(); err != nil || (failure == nil) != c.passes {
			t.Errorf("request %d: %+v, %v", i, report, err)
		}
	}
}
