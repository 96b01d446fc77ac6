package worker

import (
	"context"
	"errors"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Verification is gates to run on a commit, outside any attempt.
type Verification struct {
	Commit  string
	Gates   []Gate
	Timeout time.Duration
	// Fresh runs them in a new worktree in place of the merger's.
	Fresh bool
	// Without are caches, as Pool.Kept names them, to remove first from the merger's.
	Without []string
	// OnGate, if set, is told of each gate as it starts.
	OnGate func(Gate)
	// OnResult, if set, is told of each gate as it ends, with a nil Failure if it passed.
	// A failure then ends nothing and is not returned, unless it is the set-up's.
	OnResult func(Gate, *Failure)
}

// Verify runs the gates in order, in a worktree that no agent has used, until one
// fails. It returns how many passed, and the failure if there was one. A failing
// set-up command counts as the first gate's failure.
func (l *Local) Verify(ctx context.Context, v Verification) (passed int, failure *Failure, err error) {
	if len(v.Gates) == 0 {
		return 0, nil, nil
	}
	role := worktree.Merge
	if v.Fresh {
		role = worktree.Spare
	}
	slot, err := l.pool.Acquire(ctx, role)
	if err != nil {
		return 0, nil, err
	}
	defer slot.Release()
	log, err := logfile.Create(l.logs.Log(logfile.MergeKey))
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	log.Printf("%s: verifying %s", time.Now().Format(time.DateTime), v.Commit)

	if v.Fresh || len(v.Without) > 0 {
		if err := slot.Discard(ctx, v.Without...); err != nil {
			return 0, nil, err
		}
	}
	err = slot.Checkout(ctx, v.Commit)
	if setup, ok := errors.AsType[*worktree.SetupError](err); ok {
		return 0, new(setupFailure(setup)), nil
	} else if err != nil {
		return 0, nil, err
	}
	if err := l.turns.take(ctx, true, func() {}); err != nil {
		return 0, nil, err
	}
	defer l.turns.give()
	for i, g := range v.Gates {
		if v.OnGate != nil {
			v.OnGate(g)
		}
		failure, err := runGate(ctx, slot, log, g, v.Timeout)
		if err == nil && v.OnResult != nil {
			v.OnResult(g, failure)
		} else if failure != nil || err != nil {
			return i, failure, err
		}
	}
	return len(v.Gates), nil, nil
}
