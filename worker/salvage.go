package worker

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// writeCheckpoint records how the agent ended, before anything else can go wrong.
func (a *attempt) writeCheckpoint() error {
	checkpoint := a.result
	checkpoint.Spans = nil
	content, err := exact.Marshal(checkpoint)
	if err != nil {
		return err
	}
	crashpoint.At(crashpoint.File)
	defer crashpoint.At(crashpoint.File)
	// By rename, so that a crash leaves the last checkpoint and not half of this one.
	path := a.logs.Checkpoint(a.request.Key)
	if err := os.WriteFile(path+".next", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".next", path)
}

// Salvage returns what is left of an attempt whose process was killed: its
// edits, what it cost, and whether its agent had finished. It reads only the
// request's Key, Ref and Agent, and SkipAgent, which says that it is known to have.
func (l *Local) Salvage(ctx context.Context, request Request) (Result, error) {
	if !l.open.Load() {
		return Result{}, errNotOpen
	}
	if err := l.pool.Recover(ctx, request.Ref); err != nil {
		return Result{}, err
	}
	var result Result
	if content, err := os.ReadFile(l.logs.Checkpoint(request.Key)); err != nil || exact.Unmarshal(content, &result) != nil {
		// A model's attempt that has none never started it. One that is damaged may hide any cost.
		result = Result{Usage: Usage{Incomplete: request.Agent.IsModel() && !errors.Is(err, fs.ErrNotExist)}}
	}
	result.Outcome, result.AgentDone = Interrupted, result.AgentDone || request.SkipAgent
	if _, err := l.repo.Read(ctx, worktree.StrandedRef(request.Ref)); err == nil {
		result.needsAgent() // the commit is not all of the work
	}
	commit, err := l.repo.Resolve(ctx, request.Ref)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		result.needsAgent()
	case err != nil:
		return Result{}, err
	case result.AgentDone || result.Unclaimed || request.Agent.IsModel():
		result.Commit = commit
	}
	if result.Commit == "" {
		result.dropWork()
	}
	return result, nil
}
