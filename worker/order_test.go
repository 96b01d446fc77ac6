package worker_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

var gates = []worker.Gate{{Command: "true"}}

func openLocal(t *testing.T) (*worker.Local, *worktree.Pool, worker.Request) {
	repo := gittest.New(t, map[string]string{"a.txt": "old\n"})
	pool := must(worktree.Open(t.Context(), worktree.Options{Repo: repo.Dir, Dir: t.TempDir()}))
	t.Cleanup(pool.Close)
	local := must(worker.NewLocal(t.Context(), worker.LocalOptions{Repo: repo.Dir, Pool: pool, LogDir: t.TempDir()}))
	t.Cleanup(local.Close)
	return local, pool, worker.Request{Key: "1", Ref: "refs/ralph-fanout/test", Base: "HEAD", Agent: worker.Agent{Command: "echo new >a.txt"}}
}

// wantError checks the last of a call's results.
func wantError(t *testing.T, want string) func(results ...any) {
	return func(results ...any) {
		t.Helper()
		if err, _ := results[len(results)-1].(error); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCallsAfterClose(t *testing.T) {
	ctx, closed := t.Context(), wantError(t, "is closed")
	closedLocal, _, request := openLocal(t)
	proof := must(closedLocal.Break(ctx, worker.Request{Base: must(closedLocal.Run(ctx, request, nil)).Commit}, "a.txt"))
	closedLocal.Close()
	poolClosed, pool, _ := openLocal(t)
	pool.Close()
	noPool := must(worker.NewLocal(ctx, worker.LocalOptions{Repo: gittest.New(t, map[string]string{"a.txt": "old\n"}).Dir, LogDir: t.TempDir()}))
	for _, l := range []*worker.Local{closedLocal, {}, poolClosed, noPool} {
		closed(l.Run(ctx, request, nil))
		closed(l.RunGates(ctx, worker.GateRequest{Commit: "HEAD", Gates: gates}, worker.GateWatcher{}))
		closed(l.Verify(ctx, worker.Verification{Commit: "HEAD", Gates: gates}))
		closed(l.RunHook(ctx, worker.Hook{}))
		closed(l.Regenerate(ctx, worker.Regeneration{}))
		closed(l.Salvage(ctx, request))
		l.Prepare(ctx, "HEAD", 2)
		l.Close()
		closed(l.Inspect(ctx, request, "HEAD"))
		closed(l.Break(ctx, request, "a.txt"))
	}
	for _, p := range []*worker.Proof{proof, {}} {
		closed(p.Run(ctx, gates))
		p.Close()
		p.Close()
		closed(p.Run(ctx, gates))
	}
}

func TestEmptyArguments(t *testing.T) {
	ctx := t.Context()
	l, _, request := openLocal(t)
	wantError(t, "folder for logs")(worker.NewLocal(ctx, worker.LocalOptions{}))
	wantError(t, "name a ref below")(l.Run(ctx, worker.Request{}, nil))
	wantError(t, "name a ref below")(l.Run(ctx, worker.Request{Ref: "refs/heads/main", Base: "HEAD"}, nil))
	wantError(t, "no commit")(l.Run(ctx, worker.Request{Ref: request.Ref}, nil))
	wantError(t, "no commit")(l.RunHook(ctx, worker.Hook{}))
	wantError(t, "")(l.Verify(ctx, worker.Verification{Gates: gates}))
	wantError(t, "full ids")(l.Inspect(ctx, worker.Request{}, ""))
	wantError(t, "")(l.Break(ctx, worker.Request{}, ""))
	wantError(t, "")(l.Regenerate(ctx, worker.Regeneration{}))
	if result, err := l.Run(ctx, request, nil); err != nil || result.Outcome != worker.Passed || fmt.Sprint(result.Paths) != "[a.txt]" {
		t.Errorf("after those, a good request gave %+v, %v", result, err)
	}
}

type runnerFunc func(context.Context) error

func (f runnerFunc) Run(ctx context.Context, _ worker.Request, _ func(worker.Progress)) (worker.Result, error) {
	return worker.Result{}, f(ctx)
}

func TestServeWithEmptyOptions(t *testing.T) {
	oneJob := func() chan worker.Job {
		jobs := make(chan worker.Job, 1)
		jobs <- worker.Job{}
		close(jobs)
		return jobs
	}
	worker.Serve(nil, worker.PoolOptions{})
	var got error
	worker.Serve(oneJob(), worker.PoolOptions{OnResult: func(_ string, _ worker.Result, err error) { got = err }})
	wantError(t, "PoolOptions.Runner")(got)
	worker.Serve(oneJob(), worker.PoolOptions{Runner: runnerFunc(func(ctx context.Context) error {
		got = ctx.Err()
		return nil
	})})
	if got != nil {
		t.Error("a job with no context and no OnResult did not run")
	}
}
