// Package source gives a run its units: from globs, findings, a PRD or one task, behind one interface.
package source

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/imports"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// The commands that begin a run.
const (
	Migrate = "migrate"
	Stories = "run"
	Loop    = "loop"
)

// A Source gives a run its units, and later changes to them.
type Source interface {
	// Spec is what the journal keeps of it, from which Reopen makes it again.
	Spec() state.Source
	// Name returns the source's slug, and the branch that it lands on by default.
	Name() (slug, branch string)
	Plan(ctx context.Context, run *state.Run, base string) (planner.Plan, error)
	Kind(u planner.Unit) state.Kind
	// Imports returns the graph around the files of plan at base, or nil if its units are not files.
	Imports(ctx context.Context, plan planner.Plan, base string) (*imports.Graph, error)
	// Supersedes reports whether the source has moved on from run to the next piece of work.
	Supersedes(run *state.Run) bool
	// Changed reports, cheaply, whether Plan might now answer differently.
	Changed() bool

	// Begin comes before a process first writes to the source. The note is for the user.
	Begin() (note string, err error)
	// Recover removes what a killed process left beside the source.
	Recover()
	// Follow writes into the source what has landed, and says how long the next write should wait.
	Follow(run *state.Run) (wait time.Duration, err error)
}

// Traits are all that the rest of the program may know of a kind of source.
type Traits struct {
	// SameTask says that all units get one task, on a project that is green before it.
	SameTask bool
	// Iterates says that its one unit brings the prompt, and is repeated until the agent claims it complete.
	Iterates bool
	// OwnTasks says that each unit brings its task, so that a prompt is only guidance, and that the source names its branch.
	OwnTasks bool
	// Progress is the path of its progress.txt, and Written are the other paths that we or Ralph write.
	Progress string
	Written  []string
	// WhySequential tells the user why a Sequential plan is so, and how to change that.
	WhySequential string
}

// TraitsOf describes the source of a spec.
func TraitsOf(spec state.Source) Traits {
	t := Traits{SameTask: spec.Command == Migrate, Iterates: spec.Command == Loop, OwnTasks: spec.Command == Stories, Progress: ralph.ProgressName}
	if dir := filepath.Dir(spec.Path); t.OwnTasks {
		t.Progress, t.Written = filepath.Join(dir, ralph.ProgressName), []string{spec.Path, filepath.Join(dir, ralph.LastBranchName)}
		t.WhySequential = whySequential(spec.Path)
	}
	return t
}

// Options are a source's surroundings.
type Options struct {
	// Root is the checkout's, and Prefix the current folder from there.
	Root, Prefix string
	Settings     config.Resolved
	Store        state.Store
	Stdin        io.Reader
	Count        Counter
	// Choose asks the user to pick one of options. It is nil when nobody is there.
	Choose func(question string, options []string) (string, error)
}

// Open completes what a command line says of a source, and opens it.
func Open(spec state.Source, o Options) (Source, error) { return open(spec, o, true) }

// Reopen opens the source of a run that has begun.
func Reopen(spec state.Source, o Options) (Source, error) { return open(spec, o, false) }

func open(spec state.Source, o Options, begins bool) (Source, error) {
	switch spec.Command {
	case Migrate:
		m, err := o.openMigration(spec, begins)
		if err != nil || m.spec.ErrorsFrom == "" {
			return m, err
		}
		return o.openBurndown(m)
	case Stories:
		return o.openPRD(spec, begins)
	case Loop:
		return o.openTask(spec, begins)
	}
	return nil, fmt.Errorf("this run was begun by `%s`, which this version of ralph-fanout lacks; upgrade it", spec.Command)
}

// None returns a source without units, to check a project's settings by themselves.
func None(spec state.Source) Source { return fixed{spec} }

// fixed is a source that is read once and never written.
type fixed struct{ spec state.Source }

func (f fixed) Spec() state.Source                     { return f.spec }
func (fixed) Name() (slug, branch string)              { return "", "" }
func (fixed) Kind(planner.Unit) state.Kind             { return state.Files }
func (fixed) Supersedes(*state.Run) bool               { return false }
func (fixed) Changed() bool                            { return false }
func (fixed) Begin() (string, error)                   { return "", nil }
func (fixed) Recover()                                 {}
func (fixed) Follow(*state.Run) (time.Duration, error) { return 0, nil }

func (fixed) Plan(context.Context, *state.Run, string) (planner.Plan, error) {
	return planner.Plan{}, nil
}

func (fixed) Imports(context.Context, planner.Plan, string) (*imports.Graph, error) { return nil, nil }

// fromRoot names a file, given from the current folder, from the repository's root.
func (o Options) fromRoot(path string) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(o.Root, o.Prefix, path)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	relative, _ := filepath.Rel(o.Root, path) // both are absolute
	return relative
}
