package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A GateRunner verifies a commit: it runs gates on it, outside any attempt. Several
// calls may run at once. A gate that fails is a verdict, and an error is nobody's fault.
type GateRunner interface {
	RunGates(ctx context.Context, request GateRequest, watcher GateWatcher) (GateReport, error)
}

// A GateRequest is gates to run on a commit, in order, in a worktree that no agent
// has used. Like its GateReport it is a plain value, which can be sent to another machine.
type GateRequest struct {
	Commit string `json:"commit"`
	Gates  []Gate `json:"gates"`
	// Base is the commit with whose findings the ratchets among Gates are compared. Without it, every finding is new.
	Base string `json:"base,omitempty"`
	// Ratchets give those of the same Command their clean and tolerated files.
	Ratchets []Ratchet `json:"ratchets,omitempty"`
	// Timeout limits each gate.
	Timeout time.Duration `json:"timeout,omitempty"`
	// KeepGoing runs the gates after one that fails too.
	KeepGoing bool `json:"keep_going,omitempty"`
	// Fresh runs them in a new worktree, which has no caches.
	Fresh bool `json:"fresh,omitempty"`
	// AnyWorktree tries each free worktree, with the caches that it has, until they pass in one.
	AnyWorktree bool `json:"any_worktree,omitempty"`
	// Without are caches, as Pool.ReusedCaches names them, to remove first from every worktree that may be tried.
	Without []string `json:"without,omitempty"`
	// Reruns, if set, tells flakes from failures. Otherwise each gate runs once.
	Reruns *Reruns `json:"reruns,omitempty"`
}

// A GateWatcher is told of each gate as it starts and ends. Either function may be nil.
type GateWatcher struct {
	OnStart   func(Gate)
	OnVerdict func(Verdict)
}

// A GateReport is what came of a GateRequest.
type GateReport struct {
	// Verdicts are those of the gates that ran, in order.
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Setup is the failure of the set-up command, after which no gate ran.
	Setup *Failure `json:"setup,omitempty"`
	// Flakes are the failures of gates that passed on a rerun.
	Flakes []Flake `json:"flakes,omitempty"`
}

// A Verdict is how a gate ended on a git tree.
type Verdict struct {
	Tree string        `json:"tree"`
	Gate Gate          `json:"gate"`
	Took time.Duration `json:"took"`
	// Failure is nil if it passed.
	Failure *Failure `json:"failure,omitempty"`
	// Findings are the errors in the failure's output that a known tool reported.
	Findings []Finding `json:"findings,omitempty"`
	// Tests is how many tests it ran, if a known runner said so.
	Tests *int `json:"tests,omitempty"`
}

// A Finding is one error: its Text as printed, and as its Kind the message without particulars.
type Finding struct {
	Kind string `json:"kind,omitempty"`
	Text string `json:"text"`
	// File is a path from the root. Like Line and Rule, it is unset if the tool named none.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Rule string `json:"rule,omitempty"`
	// Message has no positions. Test is the name of the test that failed, if one did.
	Message string `json:"message,omitempty"`
	Test    string `json:"test,omitempty"`
}

// FirstFailure returns how many gates passed before any failed, and that failure
// if there was one. A failing set-up command counts as the first gate's failure.
func (r GateReport) FirstFailure() (passed int, failure *Failure) {
	for i, v := range r.Verdicts {
		if v.Failure != nil {
			return i, v.Failure
		}
	}
	return len(r.Verdicts), r.Setup
}

// RunGates implements GateRunner. Calls that run at once each have a worktree and a log of their own.
func (l *Local) RunGates(ctx context.Context, r GateRequest, w GateWatcher) (report GateReport, err error) {
	if !l.open.Load() {
		return report, errNotOpen
	}
	if len(r.Gates) == 0 {
		return report, nil
	}
	slots, err := l.slotsFor(ctx, r)
	if err != nil {
		return report, err
	}
	for _, slot := range slots {
		defer slot.Release()
		if len(r.Without) > 0 {
			err = errors.Join(err, slot.Discard(r.Without...))
		}
	}
	for i := 0; i < len(slots) && err == nil; i++ {
		err = l.withMergeLog(func(log *logfile.Log) (err error) {
			report, err = l.runGatesIn(ctx, slots[i], log, r, w)
			return err
		})
		if _, failure := report.FirstFailure(); failure == nil {
			break
		}
	}
	return report, err
}

func (l *Local) slotsFor(ctx context.Context, r GateRequest) ([]*worktree.Slot, error) {
	role := worktree.Merge
	if r.Fresh {
		role = worktree.Spare
	} else if r.AnyWorktree {
		return l.pool.AcquireAll(ctx, role)
	}
	slot, err := l.pool.Acquire(ctx, role)
	return []*worktree.Slot{slot}, err
}

func (l *Local) runGatesIn(ctx context.Context, slot *worktree.Slot, log *logfile.Log, r GateRequest, w GateWatcher) (report GateReport, err error) {
	commit, err := l.repo.ReadCommit(ctx, r.Commit)
	if err != nil {
		return report, err
	}
	log.Printf("%s: verifying %s", time.Now().Format(time.DateTime), r.Commit)
	c := &comparer{local: l, slot: slot, log: log, timeout: r.Timeout, tree: commit.Tree, first: true, rules: r.Ratchets}
	c.turn.Queue = l.queue(r.Reruns != nil && r.Reruns.Serial)
	id, changes, err := c.prepare(ctx, r)
	if err == nil && r.Fresh {
		err = slot.Discard()
	}
	if err != nil {
		return report, err
	}
	if report.Setup, err = checkout(ctx, slot, r.Commit); report.Setup != nil || err != nil {
		return report, err
	}
	if err := l.gateLimiter.acquire(ctx, true, func() {}); err != nil {
		return report, err
	}
	defer l.gateLimiter.release()
	return c.verify(ctx, r, w, id, changes)
}

// withMergeLog gives use the first of the merger's logs that nobody is writing to.
func (l *Local) withMergeLog(use func(*logfile.Log) error) error {
	key := logfile.MergeKey
	for n := 2; ; n++ {
		if _, taken := l.mergeLogs.LoadOrStore(key, nil); !taken {
			break
		}
		key = fmt.Sprintf("%s-%d", logfile.MergeKey, n)
	}
	defer l.mergeLogs.Delete(key)
	log, err := logfile.Create(l.logs.Log(key))
	if err != nil {
		return err
	}
	return errors.Join(use(log), log.Close())
}

// A Verification is gates to run on a commit, outside any attempt.
type Verification struct {
	Commit  string
	Gates   []Gate
	Timeout time.Duration
	// OnGate, if set, is told of each gate as it starts.
	OnGate func(Gate)
}

// Verify is RunGates for a caller that needs only GateReport.FirstFailure.
func (l *Local) Verify(ctx context.Context, v Verification) (passed int, failure *Failure, err error) {
	report, err := l.RunGates(ctx, GateRequest{Commit: v.Commit, Gates: v.Gates, Timeout: v.Timeout}, GateWatcher{OnStart: v.OnGate})
	passed, failure = report.FirstFailure()
	return passed, failure, err
}
