package run

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// RetryOptions say which units a retry takes, and how. The zero value takes the failed ones.
type RetryOptions struct {
	// Cause is the number of a group of failures, and Limit the most units to take, unless they are 0.
	Cause, Limit int
	// Hint, if set, replaces the guidance that the units carry.
	Hint *string
	// Fresh drops their edits.
	Fresh bool
}

// retry limits the session to the chosen units, which it renews unless this same command already has.
func (s *Session) retry(start *state.Start) error {
	r, o := s.Run, s.options.Retry
	request := hash(s.options.Units, fmt.Sprint(o.Cause, o.Limit, o.Fresh))
	repeated := retryIsOpen(r) && r.Start.Retry.Request == request
	var scope []*state.Unit
	if repeated {
		start.Retry, start.Only = r.Start.Retry, r.Start.Only
		scope = s.continueRetry(start.Approach)
	} else {
		chosen, err := s.toRetry()
		if err != nil {
			return err
		}
		if len(s.options.Units) == 0 && o.Cause == 0 && o.Limit == 0 {
			start.Only = unfinished(r)
		}
		start.Retry = &state.Retry{Request: request, Units: slices.Concat(start.Only, state.IDs(chosen))}
		scope = s.renew(chosen, start.Retry.Units)
		if start.Only = append(start.Only, state.IDs(scope)...); len(start.Only) == 0 {
			return ErrNothingToRetry
		}
		s.Notes = append(s.Notes, fmt.Sprintf("Retrying %s.", text.Count(len(start.Only), "unit")))
	}
	if o.Hint != nil {
		s.record(state.Event{Hint: &state.Hint{Units: start.Retry.Units, Text: strings.TrimSpace(*o.Hint)}})
	}
	start.Recount = r.Starts >= s.Settings.MaxIterations && (!repeated || r.Reason == state.PauseIterations)
	switch s.retryHasCanaries = sched.RetryHasCanaries(scope, len(start.Only)); {
	case repeated:
	case s.retryHasCanaries:
		start.Canary = &state.Canary{}
	case start.Canary == nil:
		start.Canary = &state.Canary{Landed: r.Canary.Landed}
	}
	return nil
}

// renew gives the chosen units their attempts again, and returns the retry's
// scope. Under --fresh, those that were asked for lose their edits.
func (s *Session) renew(chosen []*state.Unit, asked []string) []*state.Unit {
	moves, scope := sched.Retry(chosen)
	for _, m := range moves {
		s.move(m)
	}
	for _, id := range asked {
		if s.options.Retry.Fresh && s.Run.Unit(id).State == state.Pending {
			s.move(state.Move{Unit: id, To: state.Pending, Renew: true, Fresh: true})
		}
	}
	return scope
}

// continueRetry returns the scope of the retry that was cut short. What has been done in
// it stands, unless it did not land and the user has since changed the approach or the hint.
func (s *Session) continueRetry(approach state.Approach) (scope []*state.Unit) {
	r, hint := s.Run, s.options.Retry.Hint
	var outdated []*state.Unit
	for _, id := range r.Start.Retry.Units {
		if u := r.Unit(id); u != nil && (u.State == state.Failed || u.State == state.Pending) &&
			(approach != r.Start.Approach || u.Worded != u.Wording || hint != nil && strings.TrimSpace(*hint) != u.Hint) {
			outdated = append(outdated, u)
		}
	}
	s.renew(outdated, state.IDs(outdated))
	for _, id := range r.Start.Only {
		if u := r.Unit(id); u != nil {
			scope = append(scope, u)
		}
	}
	s.Notes = append(s.Notes, fmt.Sprintf("Carrying on with the retry of %s.", text.Count(len(scope), "unit")))
	return scope
}

// retryIsOpen reports whether the latest command was a retry that did not come to
// its end. Failing canaries and the breaker are an end: they ask for another retry.
func retryIsOpen(r *state.Run) bool {
	switch {
	case r.Start.Retry == nil || r.State == state.Finished:
		return false
	case r.State == state.Paused:
		return !slices.Contains([]state.PauseReason{state.PausePending, state.PauseCanary, state.PauseBreaker}, r.Reason) && len(unfinished(r)) > 0
	}
	return true
}

// unfinished are the units that the latest command was limited to and did not get done.
func unfinished(r *state.Run) []string {
	return slices.DeleteFunc(slices.Clone(r.Start.Only), func(id string) bool {
		u := r.Unit(id)
		return u == nil || u.State != state.Pending && u.State != state.Queued
	})
}

// toRetry returns the units that the command line picks, each once.
func (s *Session) toRetry() ([]*state.Unit, error) {
	r, o := s.Run, s.options.Retry
	chosen := r.In(state.Failed)
	if len(s.options.Units) > 0 {
		named := map[*state.Unit]bool{}
		for _, name := range s.options.Units {
			units, err := s.choose([]string{name})
			if err != nil {
				return nil, err
			}
			// A glob that redid landed units would pay for them twice.
			units = slices.DeleteFunc(units, func(u *state.Unit) bool { return u.State != state.Failed && !u.Called(name, s.repo.Prefix) })
			if len(units) == 0 {
				return nil, fmt.Errorf("no failed unit matches %s; to run another unit again, give its exact id", text.Name(name))
			}
			for _, u := range units {
				named[u] = true
			}
		}
		chosen = slices.DeleteFunc(slices.Clone(r.Units), func(u *state.Unit) bool { return !named[u] })
	}
	if o.Cause > 0 && r.Count(state.Failed) == 0 {
		return nil, ErrNothingToRetry
	}
	if o.Cause > 0 {
		causes := view.Causes(r)
		list := view.Command(r, "status") + " --failed"
		if o.Cause > len(causes) {
			return nil, fmt.Errorf("there is no cause %d: the failures have %s, which `%s` lists", o.Cause, text.Count(len(causes), "cause"), list)
		}
		numbers := view.CauseNumbers(causes)
		if chosen = slices.DeleteFunc(chosen, func(u *state.Unit) bool { return numbers[u] != o.Cause }); len(chosen) == 0 {
			return nil, fmt.Errorf("none of the named units has cause %d; `%s` lists the causes", o.Cause, list)
		}
		s.Notes = append(s.Notes, fmt.Sprintf("Cause %d is %s", o.Cause, causes[o.Cause-1].Title()))
	}
	if o.Limit > 0 {
		chosen = chosen[:min(o.Limit, len(chosen))]
	}
	return chosen, nil
}

// classify gives a unit's final failure its cause. It is worked out once, here, so
// that readers of the journal need not parse every failure's output.
func (s *Session) classify(m *state.Move) {
	if m == nil || m.To != state.Failed || m.Failure == nil || s.units[m.Unit] == nil {
		return
	}
	checks := s.checks(s.units[m.Unit])
	m.Failure.Kind = view.Kind(s.Run.Unit(m.Unit), m.Failure.Failure)
	if template := templateOf(m.Failure.Gate, slices.Concat([]string{checks.DoneWhen}, checks.Gates, checks.MergeGates, s.Settings.Fix)); template != m.Failure.Gate {
		m.Failure.Template = template
	}
}

var placeholders = regexp.MustCompile(`\\\{(?:files?|dir|stem|pkg|id)\\\}`)

// templateOf returns the template that command was made from, or else command.
// It matches rather than fills in, because the unit may have renamed its files.
func templateOf(command string, templates []string) string {
	if command == "" || slices.Contains(templates, command) {
		return command
	}
	best := ""
	for _, template := range templates {
		// Not anchored at the start, where variables are set for awkward names.
		pattern := `(?s)` + placeholders.ReplaceAllString(regexp.QuoteMeta(template), ".*") + `$`
		if matched, _ := regexp.MatchString(pattern, command); matched && len(template) > len(best) { // quoted, so valid
			best = template
		}
	}
	return cmp.Or(best, command)
}
