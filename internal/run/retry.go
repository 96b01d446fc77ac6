package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// RetryOptions say which units a retry takes, and how. The zero value takes the failed ones.
type RetryOptions struct {
	// Cause is the name or the number of a group of failures, unless it is empty.
	Cause string
	// Limit is the most units to take, unless it is 0.
	Limit int
	// Hint, if set, replaces the guidance that the units carry.
	Hint *string
	// Fresh drops their edits.
	Fresh bool
	// Landed takes landed units, for which Hint is a reviewer's comment.
	Landed bool
}

// retry limits the session to the chosen units, which it renews unless this same command already has.
func (s *Session) retry(ctx context.Context, start state.Start) (_ state.Start, err error) {
	r, o := s.Run, s.options.Retry
	request := sched.RetryRequest{Hash: text.Hash(s.options.Units, fmt.Sprintf("%s %d %t", cmp.Or(o.Cause, "0"), o.Limit, o.Fresh)),
		All: len(s.options.Units)+o.Limit == 0 && o.Cause == ""}
	if o.Hint != nil {
		request.Hint = new(strings.TrimSpace(*o.Hint))
	}
	if o.Landed {
		request.Hash, request.All = text.Hash([]string{request.Hash}, *request.Hint), false
	}
	var chosen []*state.Unit
	var files map[string][]string
	doing := "Carrying on with the retry of %s."
	switch {
	case sched.RepeatsRetry(r, request):
	case o.Landed:
		chosen, files, err = s.toComment(ctx, *request.Hint)
		doing = "Applying the comment to %s."
	default:
		var note string
		chosen, note, err = o.Choose(r, s.options.Units, s.Setup.Repo.Prefix)
		s.note(note)
		doing = "Retrying %s."
	}
	if err == nil {
		err = o.CheckHint(r, chosen)
	}
	if err != nil {
		return start, err
	}
	plan := sched.PlanRetry(r, s.policy(), start, request, chosen)
	if o.Landed {
		plan.Moves = sched.AsComment(chosen, plan.Moves, *request.Hint, files)
	}
	if len(plan.Start.Only) == 0 {
		return start, ErrNothingToRetry
	}
	s.note(fmt.Sprintf(doing, text.Count(len(plan.Start.Only), "unit")))
	if s.move(plan.Moves...); o.Fresh {
		s.move(sched.DropEdits(r, plan.Renewed)...)
	}
	if request.Hint != nil {
		s.record(state.Event{Hint: &state.Hint{Units: plan.Start.Retry.Units, Text: *request.Hint}})
	}
	s.noCanaries = !plan.HasCanaries
	return plan.Start, nil
}

// retryLive carries out an order, and reports false while the work that it replaces is still being cancelled.
func (l *loop) retryLive(o state.RetryOrder) bool {
	if l.world.Stop != nil || l.world.StopAfter != nil {
		l.record(state.Event{Refusal: &state.Refusal{Key: o.Key, Reason: fmt.Sprintf("the run on %s is about to end, and starts nothing more; repeat this command once `%s` shows that it has",
			l.Run.Branch, view.Command(l.Run, "status"))}})
		return true
	}
	units, busy := sched.ToRetry(l.Run, o), false
	for _, u := range units {
		busy = !l.recall(u) || busy
	}
	if busy {
		l.world.Replanning = true // or the first to end would start again while the others do
		return false
	}
	events, hasCanaries := sched.RetryLive(l.Run, o)
	l.record(events...)
	l.noCanaries = l.noCanaries && !hasCanaries
	l.note(fmt.Sprintf("Retrying %s.", text.List(state.IDs(units))))
	return true
}

// CheckHint refuses to remove a hint that is an open comment.
func (o RetryOptions) CheckHint(r *state.Run, chosen []*state.Unit) error {
	if i := slices.IndexFunc(chosen, func(u *state.Unit) bool { return u.Commenting }); i >= 0 && o.Hint != nil && strings.TrimSpace(*o.Hint) == "" {
		return fmt.Errorf("the hint of %s is its open comment; give another, or give it up with `%s`", text.Name(chosen[i].ID), view.Command(r, "skip", chosen[i].ID))
	}
	return nil
}

// Choose returns the units that o and the names typed in dir pick, each once, and perhaps a note for the user.
func (o RetryOptions) Choose(r *state.Run, names []string, dir string) (chosen []*state.Unit, note string, err error) {
	chosen = r.In(state.Failed)
	if len(names) > 0 {
		named := map[*state.Unit]bool{}
		for _, name := range names {
			units, err := r.Choose([]string{name}, dir)
			if err != nil {
				return nil, "", err
			}
			// A glob that redid landed units would pay for them twice.
			units = slices.DeleteFunc(units, func(u *state.Unit) bool { return u.State != state.Failed && !u.Called(name, dir) })
			if len(units) == 0 {
				return nil, "", fmt.Errorf("no failed unit matches %s; to run another unit again, give its exact id", text.Name(name))
			}
			for _, u := range units {
				named[u] = true
			}
		}
		chosen = slices.DeleteFunc(slices.Clone(r.Units), func(u *state.Unit) bool { return !named[u] })
	}
	if o.Cause != "" {
		cause, err := findCause(r, o.Cause)
		if err != nil {
			return nil, "", err
		}
		has := map[*state.Unit]bool{}
		for _, u := range cause.Units {
			has[u] = true
		}
		if chosen = slices.DeleteFunc(chosen, func(u *state.Unit) bool { return !has[u] }); len(chosen) == 0 {
			return nil, "", fmt.Errorf("none of the named units has cause %s; `%s --failed` lists the causes", o.Cause, view.Command(r, "status"))
		}
		note = fmt.Sprintf("Cause %s is %s", cause.Name, cause.Title())
	}
	if o.Limit > 0 {
		chosen = chosen[:min(o.Limit, len(chosen))]
	}
	return chosen, note, nil
}

// findCause takes a name or a number.
func findCause(r *state.Run, given string) (view.Cause, error) {
	causes := view.Causes(r)
	if len(causes) == 0 {
		return view.Cause{}, ErrNothingToRetry
	}
	number, _ := strconv.Atoi(given) // 0 for a name
	var names []string
	for _, c := range causes {
		if c.Name == given || c.Number == number {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return view.Cause{}, fmt.Errorf("there is no cause %s: the units that have failed now have %s; `%s --failed` describes them", text.Name(given), text.List(names), view.Command(r, "status"))
}
