package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A branchView is what followBranch found.
type branchView struct {
	// absent says that the branch does not exist, and moved that the run's tip has changed.
	absent, moved bool
	// squashed, if set, is a pause: the run has been left as it was.
	squashed *state.Stop
}

// followBranch brings the run in line with git, which is the truth about what
// has landed. With acceptSquash, units whose trailers are gone but whose changes
// are there count as landed.
func (s *Session) followBranch(ctx context.Context, acceptSquash bool) (branchView, error) {
	r := s.Run
	tip, err := s.repo.Tip(ctx, r.Branch)
	v := branchView{absent: tip == ""}
	if v.absent {
		tip = s.start
	}
	if err != nil || tip == r.Tip {
		return v, err
	}
	since, rewritten, reset := r.Base, true, v.absent && r.Tip != ""
	if _, err := s.repo.Resolve(ctx, r.Tip); err == nil && r.Tip != "" {
		added, err := s.repo.IsAncestor(ctx, r.Tip, tip)
		if err != nil {
			return v, err
		}
		if added {
			since, rewritten = r.Tip, false
		} else if !reset {
			if reset, err = s.repo.IsAncestor(ctx, tip, r.Tip); err != nil {
				return v, err
			}
		}
	}
	landings, err := s.queue.Landed(ctx, since, tip)
	if err != nil {
		return v, err
	}
	commits := map[string]string{}
	for _, l := range landings {
		commits[l.Unit] = l.Commit
	}

	var gone []*state.Unit
	if rewritten {
		gone = slices.DeleteFunc(r.In(state.Landed), func(u *state.Unit) bool { return commits[u.ID] != "" })
	}
	squashed := s.squashed(ctx, gone, tip)
	if len(squashed) > 0 && !acceptSquash {
		v.squashed = &state.Stop{State: state.Paused, Reason: state.PauseSquashed, Detail: fmt.Sprintf(
			"%s has the changes of %s, but no longer our Ralph-Unit trailers: it was squashed or reworded.", r.Branch, text.List(squashed))}
		return v, nil
	}
	for _, id := range squashed {
		commits[id] = tip
	}
	dropped := 0
	for _, u := range r.Units {
		if rewritten && u.State != state.Landed && u.Landing != "" && u.Landing != commits[u.ID] {
			now := state.Landing{Unit: u.ID, Commit: commits[u.ID]}
			if present, _ := s.queue.Contains(ctx, tip, u.Landing); present && now.Commit == "" {
				now.Commit = tip // squashed
			}
			s.record(state.Event{Shifted: &now})
		}
		switch commit := commits[u.ID]; {
		case commit == "" && u.State == state.Landed && rewritten:
			s.move(state.Move{Unit: u.ID, To: state.Pending, Reason: state.Dropped, Renew: true, Fresh: true,
				Redo: u.Kind == state.Story}) // until our mark is out of the PRD
			dropped++
		case commit == "" || commit == u.Commit && u.State == state.Landed:
		case u.State == state.Running, u.Redo && rewritten:
		default:
			s.move(state.Move{Unit: u.ID, To: state.Landed, Commit: commit})
		}
	}
	if dropped > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s was reset or deleted; pending again: %s", r.Branch, text.Count(dropped, "unit")))
	}
	s.record(state.Event{Tip: tip, Reset: reset})
	v.moved = true
	return v, nil
}

// adoptLandings marks as landed the units that are new to the journal and not to
// the branch, as when the plan has grown since `clean`.
func (s *Session) adoptLandings(ctx context.Context) error {
	r := s.Run
	isNew := func(u *state.Unit) bool {
		return u != nil && len(u.History) == 0 && u.Landing == "" && !u.Redo && !u.State.Done()
	}
	if r.Tip == r.Base || !slices.ContainsFunc(r.Units, isNew) {
		return nil
	}
	landings, err := s.queue.Landed(ctx, r.Base, r.Tip)
	for _, l := range slices.Backward(landings) {
		if isNew(r.Unit(l.Unit)) {
			s.move(state.Move{Unit: l.Unit, To: state.Landed, Commit: l.Commit})
		}
	}
	return err
}

// squashed returns those of the landed units whose changes tip has.
func (s *Session) squashed(ctx context.Context, units []*state.Unit, tip string) []string {
	slices.SortStableFunc(units, func(a, b *state.Unit) int { return a.Since.Compare(b.Since) })
	var ids []string
	later := map[string]bool{}
	for _, u := range slices.Backward(units) {
		// A commit that git has since pruned has no changes here, and counts as dropped.
		var changes []git.Change
		if commit, err := s.repo.ReadCommit(ctx, u.Commit); err == nil {
			changes, _ = s.repo.Changes(ctx, commit.Parent, u.Commit)
		}
		paths := git.Paths(changes)
		present, _ := s.queue.Contains(ctx, tip, u.Commit)
		// A unit whose lines a later one changed again cannot be found, so it goes with the later.
		if len(paths) > 0 && present || slices.ContainsFunc(paths, func(path string) bool { return later[path] }) {
			ids = append(ids, u.ID)
			for _, path := range paths {
				later[path] = true
			}
		}
	}
	slices.Reverse(ids)
	return ids
}

// createBranch is put off until there is work for it, so that a run which is
// refused at its baseline leaves no branch stuck at the commit that failed.
func (s *Session) createBranch(ctx context.Context) error {
	if err := s.repo.SetRef(ctx, s.refs()+"base", s.Run.Base); err != nil {
		return err
	}
	return s.repo.MoveBranch(ctx, git.Move{Branch: s.Run.Branch, To: s.Run.Tip, Hold: s.lock})
}
