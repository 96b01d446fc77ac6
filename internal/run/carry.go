package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// carryOn takes the run from where its last process left it to this one's Start.
func (s *Session) carryOn(ctx context.Context) error {
	r := s.Run
	if err := s.recover(ctx); err != nil {
		return err
	}
	if s.options.Mode != byHand {
		s.noteChanges()
	}
	// Resuming is the user's answer to a pause over a squashed branch.
	accept := s.options.Mode == Resume && r.Reason == state.PauseSquashed
	branch, err := s.followBranch(ctx, accept)
	if err == nil && branch.squashed == nil {
		err = s.adoptLandings(ctx)
	}
	if err != nil {
		return err
	}

	s.followSource()
	if s.options.Mode == byHand {
		s.startByHand()
		return nil
	}

	start := state.Start{Source: s.spec, Flags: withoutLogin(s.flags.Values), Env: withoutLogin(s.env.Values), Settings: s.settingsText(), Approach: s.approachHashes()}
	delete(start.Flags, "json")
	if s.spec.Command != Stories {
		start.Task = text.Head(secret.Mask(strings.TrimSpace(s.approach.task)), 6000)
	}
	start.Reviewed = r.Reason == state.PauseReview
	start.Reforecast = s.options.Mode == Retry || s.options.Mode == Resume && r.Reason == state.PauseForecast
	changed := start.Approach != r.Start.Approach && r.Keys > 0
	if changed {
		start.Canary = &state.Canary{}
	}
	switch {
	case s.options.Mode == Retry:
		if err := s.retry(&start); err != nil {
			return err
		}
	case changed && s.spec.Command != Stories && start.Approach.Task != r.Start.Approach.Task && r.Count(state.Landed, state.Skipped) == len(r.Units) && r.Count(state.Landed) > 0:
		return fmt.Errorf("every unit has landed on %s, and the prompt has changed since; to make a new change to the same files, name another branch with --branch", r.Branch)
	default:
		for _, m := range sched.Revive(r, start.Approach) {
			s.move(m)
			start.Canary = &state.Canary{}
		}
		if err := s.limitTo(&start); err != nil {
			return err
		}
		if s.options.Mode == Resume {
			s.renewIterations(&start)
		}
		if s.options.Mode == Resume && r.Reason == state.PauseCanary && start.Canary == nil {
			start.Canary = &state.Canary{Landed: r.Canary.Landed}
		}
	}
	s.record(state.Event{Start: &start})
	if s.plan.Sequential && r.Count(state.Pending) > 1 {
		s.Notes = append(s.Notes, "No story declares its dependencies, so they run one at a time, in priority order.\n"+
			"To run them in parallel, pass --independent, or have `ralph-fanout prd graph` propose the dependencies.")
	}
	return nil
}

// limitTo applies --only, which `resume` keeps until those units are done.
func (s *Session) limitTo(start *state.Start) error {
	start.Asked = s.options.Only
	if s.options.Mode == Resume && s.Run.Reason != state.PausePending {
		start.Asked = slices.DeleteFunc(slices.Clone(s.Run.Start.Asked), func(id string) bool { return s.Run.Unit(id) == nil })
	}
	chosen, err := s.choose(start.Asked)
	start.Only = state.IDs(sched.WithNeeds(chosen))
	return err
}

// choose returns the units of the plan that names stand for.
func (s *Session) choose(names []string) ([]*state.Unit, error) {
	units, err := s.Run.Select(names, s.repo.Prefix)
	for _, u := range units {
		if s.Run.Unit(u.ID) == nil {
			return nil, fmt.Errorf("%s has been removed from the plan; put it back to run it", text.Name(u.ID))
		}
	}
	return units, err
}

// renewIterations gives a run that has used up its iterations as many again.
func (s *Session) renewIterations(start *state.Start) {
	start.Recount = s.Run.Starts >= s.Settings.MaxIterations
	for _, u := range s.Run.Units {
		if u.Kind == state.Loop && (u.State == state.Failed || u.State == state.Pending) {
			s.move(state.Move{Unit: u.ID, To: state.Pending, Renew: true})
		}
	}
}
