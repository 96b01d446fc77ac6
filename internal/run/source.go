package run

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// The commands that begin a run.
const (
	Migrate = "migrate"
	Stories = "run"
	Loop    = "loop"
)

// A source gives a run its units, and later changes to them.
type source interface {
	// name returns the source's slug, and the branch that it lands on by default.
	name() (slug, branch string)
	plan(ctx context.Context, run *state.Run, base string) (planner.Plan, error)
	kind(u planner.Unit) state.Kind
	// progress is the path of its progress.txt from the repository's root.
	progress() string
	// changed reports, cheaply, whether plan might now answer differently.
	changed() bool
	// follow writes into the source what has landed.
	follow(run *state.Run) error
}

// fixed is the part of a source that is read once and never written.
type fixed struct{}

func (fixed) changed() bool           { return false }
func (fixed) follow(*state.Run) error { return nil }

// openSource completes the spec of a run that begins, and opens its source.
func (s *Session) openSource() (err error) {
	begins := s.options.Mode == Begin
	switch s.spec.Command {
	case Migrate:
		if begins {
			err = s.selectFiles()
		}
		m := newMigration(s.repo.Root, s.spec)
		m.store = s.Store
		if origin := s.Settings.Origin("grep"); s.Settings.Grep != "" && origin != "--grep" {
			m.grepFrom = origin
		}
		s.source = m
	case Stories:
		s.source, err = s.openPRD(begins)
	case Loop:
		s.source, err = s.openTask(begins)
	default:
		err = fmt.Errorf("this run was begun by `%s`, which this version of ralph-fanout lacks; upgrade it", s.spec.Command)
	}
	return err
}

// fromRoot names a file, given from the current folder, from the repository's root.
func (s *Session) fromRoot(path string) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.repo.Root, s.repo.Prefix, path)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	relative, _ := filepath.Rel(s.repo.Root, path) // both are absolute
	return relative
}

// setPlan makes plan the run's, and journals it if that is a change.
func (s *Session) setPlan(plan planner.Plan, base string) {
	if s.spec.Command == Migrate && s.Settings.Jobs > 1 {
		sched.LongestFirst(plan.Units, s.Run, s.Settings.Canary)
	}
	ranks := sched.Ranks(plan.Units)
	specs := make([]state.Spec, len(plan.Units))
	s.plan, s.units = plan, make(map[string]*planner.Unit, len(plan.Units))
	same := base == s.Run.Base && len(specs) == len(s.Run.Units)
	for i, u := range plan.Units {
		s.units[u.ID] = &plan.Units[i]
		specs[i] = state.Spec{ID: u.ID, Kind: s.source.kind(u), Files: u.Files, After: u.After, Title: u.Title, Wording: u.Wording, Criteria: len(u.Criteria), Rank: ranks[i]}
		if len(u.DependsOn) > 0 { // an empty list comes back from the journal as nil
			specs[i].DependsOn = u.DependsOn
		}
		same = same && reflect.DeepEqual(specs[i], s.Run.Units[i].Spec)
	}
	if !same {
		s.record(state.Event{Plan: &state.Plan{Base: base, Units: specs}})
	}
}

// followSource skips the units that the source marks done, and sends back those that it has reworded.
func (s *Session) followSource() {
	for _, m := range sched.FollowSource(s.Run, func(id string) bool { return s.units[id].Done }) {
		s.move(m)
	}
}
