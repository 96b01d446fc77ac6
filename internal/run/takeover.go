package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// takeOver settles what the last process left, and records this one's start.
func (s *Session) takeOver(ctx context.Context) error {
	r, command, start := s.Run, s.options.Command, s.Setup.Record()
	if err := s.recover(ctx); err != nil {
		return err
	}
	if command != sched.Manual {
		s.Notes = append(s.Notes, setup.Changes(r.Start, start)...)
	}
	// A finished run never pauses over a squash, so there is no answer to wait for before its landed work is reviewed.
	reviews := s.options.Retry.Landed || slices.ContainsFunc(s.options.Orders, func(o state.Order) bool { return o.Revert != nil })
	// The loop meets a pause again, and ends with it.
	_, _, pause, err := s.followBranch(ctx, sched.AcceptsSquash(r, command) || reviews && r.State == state.Finished)
	if err == nil && pause == nil {
		err = s.adoptLandings(ctx)
	}
	if err == nil {
		err = s.beginSync(ctx)
	}
	if err == nil {
		err = s.extendSync(ctx, s.Setup.Head)
	}
	if err != nil {
		return err
	}
	s.followSource()
	switch start = sched.TakeOver(r, command, start); command {
	case sched.Manual:
		start, s.stopAfter = sched.TakeOverManually(r)
	case sched.Retry:
		if s.options.Retry.Landed && r.Sync != nil {
			return r.CheckSynced()
		}
		start, err = s.retry(ctx, start)
	case sched.Begin, sched.Resume, sched.Sync:
		start, err = s.carryOn(start)
	}
	if err != nil {
		return err
	}
	s.record(state.Event{Start: &start})
	if command != sched.Manual && s.Setup.Plan.Sequential && r.Count(state.Pending) > 1 {
		s.note(s.Setup.WhySequential)
	}
	return nil
}

func (s *Session) carryOn(start state.Start) (state.Start, error) {
	r := s.Run
	if !s.Setup.OwnTasks && s.options.Command != sched.Sync && r.Sync == nil && sched.TaskIsSpent(r, start.Approach) {
		return start, fmt.Errorf("every unit has landed on %s, and the prompt has changed since; to make a new change to the same files, name another branch with --branch", r.Branch)
	}
	start, moves := sched.Continue(r, s.policy(), s.options.Command, start)
	s.move(moves...)
	start.Asked = sched.Asked(r, s.options.Command, s.options.Only)
	chosen, err := r.Choose(start.Asked, s.Setup.Repo.Prefix)
	start.Only = state.IDs(sched.WithNeeds(chosen))
	return start, err
}

// adoptLandings marks as landed the units that are new to the journal and not to the branch.
func (s *Session) adoptLandings(ctx context.Context) error {
	units := sched.MayHaveLanded(s.Run)
	if len(units) == 0 {
		return nil
	}
	commits, err := s.env.Branch.Landings(ctx, s.Run.Since(), s.Run.Tip)
	for _, u := range units {
		if commit := commits[u.ID]; commit != "" {
			s.move(state.Move{Unit: u.ID, To: state.Landed, Commit: commit})
		}
	}
	return err
}

// recover settles what a killed process left open, and saves the edits that a failing disk or git could not.
func (s *Session) recover(ctx context.Context) error {
	r := s.Run
	if s.options.DryRun {
		r.Abandon()
		return nil
	}
	if r.State == state.Active {
		s.Setup.Source.Recover()
	}
	if r.State == state.Active || r.Reason == state.PauseError {
		if err := s.env.Host.RepairProgress(); err != nil {
			return err
		}
	}
	for _, u := range slices.Concat(r.Running, r.Resuming, r.Asking) {
		open := u.Last()
		if u.State != state.Running && (open == nil || !open.Unsaved) || open.Site != "" {
			continue
		}
		result, err := s.env.Local.Salvage(ctx, worker.Request{Key: open.Key, Ref: s.Setup.Refs() + open.Key, Agent: worker.Agent{Name: open.Agent}, SkipAgent: open.AgentDone})
		if err != nil {
			return err
		}
		if open.Unsaved {
			s.record(state.Event{Saved: state.EndOf(u.ID, worker.Result{Commit: result.Commit, AgentDone: result.AgentDone, Unclaimed: result.Unclaimed})})
			continue
		}
		s.record(state.Event{End: state.EndOf(u.ID, sched.WithEstimate(r, u, result)), Move: new(sched.AfterAttempt(u, result))})
	}
	return s.recoverRemote(ctx)
}
