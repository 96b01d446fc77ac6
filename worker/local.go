package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// LocalOptions configure a Local.
type LocalOptions struct {
	// Repo is a folder of the repository that Pool belongs to.
	Repo string
	Pool *worktree.Pool
	// LogDir gets each attempt's prompt and log, named after its key.
	LogDir string
	// Jobs is the most attempts that will run at once, if that is known.
	Jobs int
	// GateJobs is the most gates that run at once. By default that is the number of cores,
	// at least 2 and at least MergeJobs, once the very first gate has had up to 30 seconds alone.
	GateJobs int
	// MergeJobs is the most calls of RunGates that will run at once, if that is known.
	MergeJobs int
	// FindingsDir, if set, keeps the ratchets' findings on the latest trees.
	FindingsDir string
}

// Local is the Runner that works on this machine. It is safe for concurrent use.
type Local struct {
	open atomic.Bool
	repo *git.Repo
	pool *worktree.Pool
	logs logfile.Dir

	worktreeLimiter *worktreeLimiter
	gateLimiter     *gateLimiter
	// mergeLogs holds the keys of the logs that verifications are writing to.
	mergeLogs sync.Map
	findings  *findingsStore
	flakes    flakeMemory

	hooksDir func() (string, error)
	// preCommitLock admits one pre-commit hook at a time.
	preCommitLock chan struct{}
}

var errNotOpen = errors.New("the runner or proof is closed; get one from worker.NewLocal or Local.Break")

// NewLocal returns a runner, which the caller must Close.
func NewLocal(ctx context.Context, o LocalOptions) (*Local, error) {
	if err := os.MkdirAll(o.LogDir, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for logs, %q: %w", o.LogDir, err)
	}
	if err := turn.Create(o.LogDir); err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, o.Repo)
	if err != nil {
		return nil, err
	}
	hooksDir := sync.OnceValues(func() (string, error) { return repo.HooksDir(context.WithoutCancel(ctx)) })
	gates := newGateLimiter(o.GateJobs)
	cores := max(2, gates.limit)
	if o.GateJobs <= 0 {
		gates.limit = max(gates.limit, o.MergeJobs)
	}
	l := &Local{repo: repo, worktreeLimiter: &worktreeLimiter{cores: cores, limit: o.Jobs}, gateLimiter: gates,
		hooksDir: hooksDir, preCommitLock: make(chan struct{}, 1), pool: o.Pool, logs: logfile.Dir(o.LogDir), findings: newFindingsStore(o.FindingsDir, o.MergeJobs)}
	l.open.Store(true)
	return l, nil
}

// Close ends the runner's helper processes. The pool stays open. A second Close does nothing.
func (l *Local) Close() {
	if l.open.Swap(false) {
		l.repo.Close()
	}
}

// Run implements Runner. Beside an error, the result tells what work was saved. report may be nil.
func (l *Local) Run(ctx context.Context, request Request, report func(Progress)) (Result, error) {
	if !l.open.Load() {
		return Result{Outcome: Interrupted}, errNotOpen
	}
	if !strings.HasPrefix(request.Ref, git.RefPrefix) {
		return Result{Outcome: Interrupted}, fmt.Errorf("cannot save work to %q; name a ref below %s", request.Ref, git.RefPrefix)
	}
	if report == nil {
		report = func(Progress) {}
	}
	a := &attempt{Local: l, request: request, report: report, result: Result{Outcome: Interrupted}}
	a.admission = l.worktreeLimiter.request()
	defer l.worktreeLimiter.release(a.admission)
	a.enterStage(StagePrepare, "")
	err := a.runInSlot(ctx)
	if failure, ok := errors.AsType[*rejection](err); ok {
		a.result.Outcome, a.result.Failure, err = Failed, a.withDenials(failure.Failure), nil
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = nil
	}
	if err != nil {
		a.result.Outcome = Interrupted
	}
	if a.log != nil {
		a.log.Printf("%s", a.result.logLine(err))
		err = errors.Join(err, a.log.Close())
	}
	return a.result, err
}

func (r Result) logLine(err error) string {
	switch {
	case err != nil:
		return "stopped: " + err.Error()
	case r.Failure.Reason != "":
		return string(r.Outcome) + ": " + r.Failure.Reason
	}
	return string(r.Outcome)
}

// A rejection ends an attempt as Failed.
type rejection struct{ Failure }

func (r *rejection) Error() string { return r.Reason }

func reject(reason, output string) error {
	return &rejection{Failure{Reason: reason, Output: output}}
}
