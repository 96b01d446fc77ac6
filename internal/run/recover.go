package run

import (
	"context"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// recover settles what a killed process left open, and saves the edits that a failing disk or git could not.
func (s *Session) recover(ctx context.Context) error {
	r := s.Run
	if s.options.DryRun {
		r.Abandon()
		return nil
	}
	s.diskWasFull = r.Reason == state.PauseError && strings.HasPrefix(r.Detail, diskIsFull)
	if p, ok := s.source.(*prdSource); ok && r.State == state.Active {
		prd.Sweep(p.file())
	}
	if r.State == state.Active || r.Reason == state.PauseError {
		if err := s.repairProgress(); err != nil {
			return err
		}
	}
	for _, u := range slices.Concat(r.Running, r.Resuming) {
		open := u.Last()
		if u.State != state.Running && (open == nil || !open.Unsaved) || open.Site != "" {
			continue
		}
		result, err := s.local.Salvage(ctx, worker.Request{Key: open.Key, Ref: s.refs() + open.Key, Agent: worker.Agent{Name: open.Agent}, SkipAgent: open.AgentDone})
		if err != nil {
			return err
		}
		if open.Unsaved {
			s.record(state.Event{Saved: &state.End{Unit: u.ID, Result: worker.Result{Commit: result.Commit, AgentDone: result.AgentDone, Unclaimed: result.Unclaimed}}})
			continue
		}
		s.record(state.Event{End: &state.End{Unit: u.ID, Result: result}, Move: new(sched.AfterAttempt(u, result))})
	}
	return s.recoverRemote(ctx)
}

// repairProgress appends the entries that earlier processes journalled and did not get to write.
func (s *Session) repairProgress() error {
	var entries []ralph.Entry
	for _, u := range s.Run.Units {
		if e, ok := s.entry(u); ok && u.Since.After(s.Run.Settled) {
			entries = append(entries, e)
		}
	}
	missing, err := ralph.Missing(s.progressPath(), entries)
	if err != nil {
		return err
	}
	return ralph.Append(s.progressPath(), missing)
}
