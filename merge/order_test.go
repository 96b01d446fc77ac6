package merge_test

import (
	"context"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/merge"
)

func TestMisuseIsAnError(t *testing.T) {
	ctx := t.Context()
	repo := gittest.New(t, map[string]string{"a.txt": "old\n"})
	repo.Git("branch", "out")
	work := []merge.Candidate{{Unit: "a", Subject: "Change a", Commit: repo.Commit(map[string]string{"a.txt": "new\n"})}}
	open := func(o merge.Options) *merge.Queue {
		o.Repo = repo.Dir
		q := must(merge.Open(ctx, o))
		t.Cleanup(q.Close)
		return q
	}
	fails := func(want string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
	}
	pass := func(context.Context, string, []merge.Gate) (*merge.Failure, error) { return nil, nil }
	refuse := func(context.Context, string, []merge.Gate) (*merge.Failure, error) { return &merge.Failure{}, nil }
	batch := merge.Batch{Tip: "out", Candidates: work}

	fails("Options.Verify")(open(merge.Options{Branch: "out"}).Land(ctx, batch))
	fails("Options.Branch")(open(merge.Options{Verify: pass}).Land(ctx, batch))
	if round, err := open(merge.Options{Branch: "out", Verify: refuse}).Land(ctx, batch); err != nil || round.Failure == nil {
		t.Errorf("a failure that names no gate gave %+v, %v", round, err)
	}
	q := open(merge.Options{Branch: "out", Verify: pass})
	fails("no commit")(q.Land(ctx, merge.Batch{Candidates: work}))
	fails("not exist")(q.Land(ctx, merge.Batch{Tip: "out", Candidates: []merge.Candidate{{}}}))
	must(q.Land(ctx, merge.Batch{}))
	must(q.Land(ctx, batch))
	if got := repo.Git("log", "-1", "--format=%s", "out"); got != "Change a" {
		t.Errorf("a batch without callbacks left the branch at %q", got)
	}

	q.Close()
	for _, q := range []*merge.Queue{q, {}} {
		fails("closed")(q.Land(ctx, batch))
		fails("closed")(q.Landed(ctx, "", "out"))
		fails("closed")(q.Contains(ctx, "out", "out"))
		fails("closed")(nil, q.SignAsConfigured(ctx, "out", 0))
		q.Close()
	}
}
