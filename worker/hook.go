package worker

import (
	"context"
	"errors"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Hook is a command to run on a commit, outside any attempt.
type Hook struct {
	Commit string
	// Gate is the command; its Label also names its log.
	Gate    Gate
	Timeout time.Duration
}

// RunHook runs h in a provisioned worktree, and returns a nil Failure if it exits 0.
func (l *Local) RunHook(ctx context.Context, h Hook) (failure *Failure, err error) {
	if !l.open.Load() {
		return nil, errNotOpen
	}
	slot, err := l.pool.Acquire(ctx, worktree.Work)
	if err != nil {
		return nil, err
	}
	defer slot.Release()
	log, err := logfile.Create(l.logs.Log(h.Gate.Label))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	// A notification must go out even when it was the set-up that stopped the run.
	if setup, err := checkout(ctx, slot, h.Commit); setup != nil {
		log.Printf("%s", setup.Reason)
	} else if err != nil {
		return nil, err
	}
	verdicts, err := runnerIn(slot, log, h.Timeout).RunUntilFailure(ctx, []gate.Gate{gate.Gate(h.Gate)})
	return failureOf(verdicts...), err
}
