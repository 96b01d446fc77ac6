package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestRemoteNames(t *testing.T) {
	for name, urls := range map[string][]string{
		"example.com/team/app": {"https://example.com/team/app", "https://me:p@ss@Example.com:8443/team/app.git/", "git@example.com:team/app.git", "ssh://git:pass@example.com:22/team/app.git"},
		"/absent/app":          {"/absent/app.git", "file:///absent/app.git/", "../app", "/absent/app/.git"},
	} {
		for _, url := range urls {
			if r := ParseRemote("/absent/here", url); r.name != name || strings.Contains(r.String(), "ss@") {
				t.Errorf("%s is named %s and shown as %s, want %s", url, r.name, r, name)
			}
		}
	}
}

func TestTransfersAreSharedAndFailAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var sizes []int
		s := batcher{ctx: t.Context(), transfer: func(_ context.Context, refs map[string]string) error {
			mu.Lock()
			sizes = append(sizes, len(refs))
			mu.Unlock()
			time.Sleep(time.Second)
			if _, bad := refs["3"]; bad {
				return errors.New("bad ref")
			}
			return nil
		}}
		var all sync.WaitGroup
		for i := range 5 {
			all.Go(func() {
				if err := s.send(t.Context(), map[string]string{fmt.Sprint(i): ""}); (err != nil) != (i == 3) {
					t.Errorf("ref %d: %v", i, err)
				}
			})
			synctest.Wait()
		}
		if all.Wait(); !slices.Equal(sizes[:2], []int{1, 4}) {
			t.Errorf("the transfers had %v refs", sizes)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestForgedResults(t *testing.T) {
	g := gittest.New(t, map[string]string{"a.txt": "old", "plan/prd.json": "{}"})
	base := g.Head()
	work := g.Commit(map[string]string{"a.txt": "new", "plan/prd.json": "forged", "notes/progress.txt": "forged"})
	astray := g.Commit(map[string]string{"b.txt": "more"})
	repo := must(git.Open(t.Context(), g.Dir))
	defer repo.Close()
	r := &Runner{Options: Options{Repo: repo, Logs: logfile.Dir(t.TempDir())}}
	request := worker.Request{Key: "1", Ref: git.RefPrefix + "run/1", Base: base, MustChange: true, SkipIfDone: true, Drop: []string{"plan/prd.json", "notes/progress.txt"}}
	receive := func(claim worker.Result) (worker.Result, error) {
		transfer := must(repo.WriteTransfer(t.Context(), map[string][]byte{replyFile: must(json.Marshal(struct {
			Result worker.Result `json:"result"`
		}{claim}))}))
		return r.receive(t.Context(), request, activityResult{Commit: transfer, Machine: "a\x1b[2J"})
	}

	got := must(receive(worker.Result{Outcome: worker.Passed, Commit: work, Paths: []string{"other"}, Found: []string{"true"}, Unsaved: true,
		Escaped: map[string]string{"main": work}, Usage: worker.Usage{CostUSD: new(-5.0)}, Summary: "\x1b]0;title\a" + strings.Repeat("x", 1<<20)}))
	if !slices.Equal(got.Paths, []string{"a.txt"}) || got.Found != nil || got.Escaped != nil || got.Unsaved || got.Dollars() != 0 || got.Machine != "a" ||
		len(got.Summary) > 1000 || got.Summary[0] != 'x' {
		t.Errorf("believed %.700s", fmt.Sprintf("%+v", got))
	}
	if changed := g.Git("diff", "--name-only", base, request.Ref); changed != "a.txt" {
		t.Errorf("kept changes to %s", changed)
	}
	if got := must(receive(worker.Result{Outcome: worker.Passed, Commit: astray})); got.Outcome != worker.Failed || got.Commit != "" {
		t.Errorf("work on another parent is %s, as %q", got.Outcome, got.Commit)
	}
	for name, claim := range map[string]worker.Result{
		"no work":         {Outcome: worker.Passed},
		"a branch's name": {Outcome: worker.Passed, Commit: "main"},
		"an absent one":   {Outcome: worker.Passed, Commit: strings.Repeat("1", 40)},
		"skipped":         {Outcome: worker.Skipped},
		"unchanged":       {Outcome: worker.Unchanged},
		"landed":          {Outcome: "landed", Commit: work},
		"oversized":       {Outcome: worker.Failed, Summary: strings.Repeat("x", maxReply)},
	} {
		if got, err := receive(claim); err == nil || got.Outcome != "" {
			t.Errorf("%s: accepted as %s", name, got.Outcome)
		}
	}
}

func TestMalformedObjectsAreNotFetched(t *testing.T) {
	theirs, ours := gittest.New(t, map[string]string{"a": "1"}), gittest.New(t, map[string]string{"b": "2"})
	from, to := must(git.Open(t.Context(), theirs.Dir)), must(git.Open(t.Context(), ours.Dir))
	defer from.Close()
	defer to.Close()
	const ref = git.RefPrefix + "reply"
	for name, refused := range map[string]bool{"plain": false, ".git": true} {
		theirs.Git("update-ref", ref, must(from.WriteTransfer(t.Context(), map[string][]byte{name: []byte("x")})))
		err := newTransport(t.Context(), to, ParseRemote(ours.Dir, theirs.Dir), true).fetches.once(t.Context(), map[string]string{ref: ""})
		if (err != nil) != refused {
			t.Errorf("a file called %s: %v", name, err)
		}
	}
}

func TestAShallowCloneServesAnEmptyRemote(t *testing.T) {
	g := gittest.New(t, map[string]string{"a": "1"})
	root, scratch := g.Head(), t.TempDir()
	g.Commit(map[string]string{"a": "2"})
	tip := g.Commit(map[string]string{"a": "3"})
	g.Git("clone", "-q", "--depth=1", "file://"+g.Dir, scratch+"/shallow")
	ours := must(git.Open(t.Context(), scratch+"/shallow"))
	defer ours.Close()
	const ref = git.RefPrefix + "job"
	job := must(ours.WriteTransfer(t.Context(), map[string][]byte{jobFile: []byte("{}")}, tip))
	to := func(repo *git.Repo, name string) *transport {
		return newTransport(t.Context(), repo, ParseRemote(scratch, name), repo == ours)
	}

	g.Git("init", "-q", "--bare", scratch+"/empty")
	theirs := must(git.OpenClone(t.Context(), t.TempDir(), scratch+"/empty", job))
	defer theirs.Close()
	if err := errors.Join(to(ours, "empty").push(t.Context(), map[string]string{ref: job}), to(theirs, "empty").fetch(t.Context(), ref)); err != nil {
		t.Fatal(err)
	}
	if count := g.Git("-C", theirs.Root, "rev-list", "--count", job); count != "2" {
		t.Errorf("the worker has %s commits", count)
	}
	answer := must(theirs.WriteTransfer(t.Context(), map[string][]byte{replyFile: []byte("{}")}, tip))
	if err := errors.Join(to(theirs, "empty").push(t.Context(), map[string]string{ref: answer}), to(ours, "empty").fetch(t.Context(), ref)); err != nil {
		t.Fatal(err)
	}
	must(ours.ReadCommit(t.Context(), answer))

	// A remote with a branch keeps its whole history.
	g.Git("init", "-q", "--bare", scratch+"/behind")
	g.Git("push", "-q", scratch+"/behind", root+":refs/heads/main")
	if err := to(ours, "behind").pushes.once(t.Context(), map[string]string{ref: job}); err == nil || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Errorf("a remote that is behind: %v", err)
	}
}
