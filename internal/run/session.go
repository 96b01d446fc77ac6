package run

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// A Session is one process's turn at a run.
type Session struct {
	Run   *state.Run
	Setup *setup.Setup
	// Notes and Warnings are what has yet to be told to the user.
	Notes, Warnings []string

	options Options
	env     Env
	close   func()
	// changes are journalled and not yet acted on.
	changes []state.Change
	// noCanaries is set for a retry that is too small to try a few units first.
	noCanaries bool
	// stopAfter is the state to restore once land or skip is done.
	stopAfter *state.Stop
}

// New takes the run r from where its last process left it to this one's start, in memory.
func New(ctx context.Context, o Options, resolved *setup.Setup, r *state.Run, env Env) (*Session, error) {
	s := &Session{Run: r, Setup: resolved, Notes: slices.Clone(resolved.Notes), options: o, env: env, close: func() {}}
	if r.ID == "" {
		s.record(state.Event{Open: new(resolved.ID)})
	}
	if resolved.Trunk != "" && resolved.Trunk != r.Trunk {
		s.record(state.Event{Trunk: resolved.Trunk})
	}
	oldBase := r.Base
	s.recordPlan(resolved.Base)
	if err := s.noteMerged(ctx, oldBase); err != nil {
		return s, err
	}
	return s, s.takeOver(ctx)
}

// Close lets go of the run. What Drive has not journalled is forgotten.
func (s *Session) Close() { s.close() }

// Commit makes the session's start durable and visible to other processes. It comes before Drive.
func (s *Session) Commit() error {
	note, err := s.env.Host.Begin()
	if err != nil {
		return err
	}
	s.note(note)
	return s.env.Journal.Sync()
}

// Shape forecasts how much of the work that is left can be done in parallel.
func (s *Session) Shape() sched.Shape {
	left := slices.DeleteFunc(slices.Clone(s.Setup.Plan.Units), func(u planner.Unit) bool {
		return s.Run.Unit(u.ID).State.Done() || s.Run.Unit(u.ID).Excluded()
	})
	return sched.Forecast(left, s.Setup.Settings.Jobs, s.Setup.Plan.Links...)
}

func (s *Session) policy() sched.Policy {
	p := s.Setup.Policy()
	if s.noCanaries {
		p.Canary = 0
	}
	return p
}

// record folds events into the run and queues them for the journal.
func (s *Session) record(events ...state.Event) {
	for _, e := range events {
		e.Time = journalTime()
		s.classify(e.Move)
		e = sched.WithEffects(s.Run, e)
		s.env.Journal.Append(e)
		s.changes = append(s.changes, s.Run.Apply(e)...)
	}
}

func journalTime() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (s *Session) move(moves ...state.Move) {
	for _, m := range moves {
		s.record(state.Event{Move: &m})
	}
}

// classify gives a unit's final failure its cause. It is worked out once, here, so
// that readers of the journal need not parse every failure's output.
func (s *Session) classify(m *state.Move) {
	if m != nil && m.To == state.Failed && m.Failure != nil && s.Setup.Unit(m.Unit) != nil {
		m.Failure.Kind = view.Kind(s.Run.Unit(m.Unit), *m.Failure)
		m.Failure.Template = s.Setup.Template(s.Setup.Unit(m.Unit), s.Run.Tip, m.Failure.Gate)
	}
}

// recordPlan journals the set-up's plan, if that is a change.
func (s *Session) recordPlan(base string) {
	specs, links := s.Setup.Specs(), s.Setup.Links()
	if base != s.Run.Base || !reflect.DeepEqual(links, s.Run.Links) ||
		!maps.Equal(s.Setup.Plan.Findings, s.Run.BaseFindings) || !slices.EqualFunc(specs, s.Run.Units, func(spec state.Spec, u *state.Unit) bool { return reflect.DeepEqual(spec, u.Spec) }) {
		plan := state.Plan{Base: base, Units: specs, Links: links, Findings: s.Setup.Plan.Findings}
		if s.Run.LeftFirstBase(base) {
			plan.FirstBase = s.Run.Since()
		}
		if plan.FirstBase != "" && base != s.Run.Base {
			s.note(describeNewBase(s.Run, base, specs, s.options.DryRun && (s.Setup.Settings.DoneWhen != "" || s.Setup.Spec.ErrorsFrom != "")))
		}
		s.record(state.Event{Plan: &plan})
	}
}

// followSource skips the units that the source marks done, gives up those that it sets aside, and sends back those that it has reworded.
func (s *Session) followSource() {
	s.move(sched.FollowAside(s.Run, s.Setup.Plan.Units)...)
	s.move(sched.FollowSource(s.Run, func(id string) bool { return s.Setup.Unit(id).Done })...)
}

// followBranch brings the run in line with git. It returns a pause if it has left the run as it was.
func (s *Session) followBranch(ctx context.Context, acceptSquash bool) (moved, exists bool, pause *state.Stop, err error) {
	branch, exists, err := s.env.Branch.Look(ctx, s.Run)
	if err != nil || branch == nil {
		return false, exists, nil, err
	}
	events, warning, pause := sched.FollowBranch(s.Run, *branch, acceptSquash)
	s.record(events...)
	s.warn(warning)
	// A process that was killed may have moved the branch without a record of it.
	if pause == nil && len(s.Run.Findings) > 0 && s.env.Local != nil {
		s.noteFindings(s.Run.Tip)
	}
	return pause == nil, exists, pause, nil
}

// note and warn take "" for nothing to say.
func (s *Session) note(message string) {
	if message != "" {
		s.Notes = append(s.Notes, message)
	}
}

func (s *Session) warn(message string) {
	if message != "" {
		s.Warnings = append(s.Warnings, message)
	}
}
