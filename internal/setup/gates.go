package setup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/scope"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// SlowGate is how long a gate may take before it is worth running less often.
const SlowGate = 30 * time.Second

// Gates are the commands that every unit must pass, and where they came from.
type Gates struct {
	Commands []string
	From     string
	// NewProject says that they are those of the first story's result, found or not.
	NewProject bool
}

// ToBeFound reports whether the project has no gates yet.
func (g Gates) ToBeFound() bool { return g.NewProject && len(g.Commands) == 0 }

const fromFirstUnit = "detected from the first unit's result"

// WithFoundGates returns the set-up of a new project whose first unit has shown its gates.
func (s Setup) WithFoundGates(commands []string) *Setup {
	s.Gates.Commands, s.Gates.From = commands, fromFirstUnit
	return &s
}

func (s *Setup) findGates(ctx context.Context, run *state.Run) (err error) {
	r, set := &s.Gates, s.Settings
	// A gate that is named as a ratchet too is only that, so that a red one that was detected can be made one.
	defer func() { r.Commands = s.withoutRatchets(r.Commands) }()
	switch {
	case set.NoGates:
		r.From = set.Origin("no-gates")
		return nil
	case len(set.Gate) > 0:
		r.Commands, r.From = set.Gate, set.Origin("gate")
		return nil
	case len(s.Plan.Gates) > 0:
		r.Commands, r.From = s.Plan.Gates, "qualityGates in "+s.Spec.Path
		return nil
	case len(run.Found) > 0:
		r.Commands, r.From, r.NewProject = run.Found, fromFirstUnit, true
		return nil
	}
	if r.Commands, r.From = detect.FromMarkdown(s.Prompt.Text), "Quality Commands in "+s.Prompt.From; len(r.Commands) > 0 {
		return nil
	}
	r.Commands, r.From, err = detect.Gates(s.readCheckout, s.Spec.Project)
	if err != nil || len(r.Commands) > 0 || len(set.MergeGate)+len(s.Ratchets()) > 0 {
		return err
	}
	if !s.SameTask {
		// The checkout may be on a branch that is older than the project.
		r.Commands, r.From, err = detect.Gates(func(name string) ([]byte, error) { return s.Repo.Read(ctx, s.Head+":"+name) }, s.Spec.Project)
		entries, _ := os.ReadDir(filepath.Join(s.Repo.Root, s.Spec.Project)) // if it is gone, the project is new
		if err != nil || len(r.Commands) > 0 {
			r.From += " on " + s.ID.Branch
			return err
		}
		if !slices.ContainsFunc(s.Plan.Units, func(u planner.Unit) bool { return !u.Done && u.Aside == "" && len(u.Gates) == 0 }) {
			r.From = "each story has its own"
			return nil
		}
		if run.Keys > 0 || !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return deps.IsManifest(e.Name()) }) {
			r.From, r.NewProject = "a new project: the first unit runs alone, and its result gives the gates", true
			return nil
		}
	}
	return missing(errors.New("no gate found, so nothing would check the work; name one with --gate 'make test' or as `gate` in ralph-fanout.toml, " +
		"list some under `## Quality Commands` in the prompt, or pass --no-gates"))
}

// Checks are what a unit's work must pass on the commit tip.
func (s *Setup) Checks(u *planner.Unit, tip string) worker.Checks {
	set, own := s.Settings, u.Gates
	if set.NoGates {
		own = nil
	}
	c := worker.Checks{Fix: set.Fix, DoneWhen: set.DoneWhen, Gates: s.Gates.Commands, MergeGates: s.mergeGates(),
		Protect: set.Protect, Allow: set.Allow, Timeout: set.GateTimeout, Detect: s.Gates.ToBeFound(), KeepConfig: s.SameTask}
	ratchets := s.Ratchets()
	if kind := s.Source.Kind(*u); kind == state.Before || kind == state.After {
		// The run's other checks are about files, and about the time between the two steps.
		c = worker.Checks{Fix: slices.DeleteFunc(slices.Clone(set.Fix), placeholder.Has), Protect: set.Protect, Timeout: set.GateTimeout, FreeGates: true}
		if ratchets = nil; len(own) == 0 {
			// The first step may be what makes a ratchet readable, or what raises its findings.
			if own = s.SharedGates(tip); kind == state.After {
				ratchets = s.SharedRatchets()
			}
		}
	}
	for _, command := range ratchets {
		ratchet := worker.Ratchet{Command: command}
		if command == s.Spec.ErrorsFrom {
			ratchet.Clean = u.Files
		}
		c.Ratchets = append(c.Ratchets, ratchet)
	}
	c.Regenerate, c.Union = set.Regenerate, set.Union
	for _, command := range own {
		if !slices.Contains(c.Gates, command) {
			c.Gates = append(slices.Clip(c.Gates), command)
		}
	}
	return c
}

// Ratchets are the commands that must report no new finding.
func (s *Setup) Ratchets() (commands []string) {
	for _, command := range append([]string{s.Spec.ErrorsFrom}, s.Settings.Ratchet...) {
		if command != "" && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return commands
}

func (s *Setup) withoutRatchets(commands []string) []string {
	return slices.DeleteFunc(slices.Clone(commands), func(command string) bool { return slices.Contains(s.Ratchets(), command) })
}

func (s *Setup) mergeGates() []string { return s.withoutRatchets(s.Settings.MergeGate) }

// SharedRatchets are those that can run without a unit.
func (s *Setup) SharedRatchets() []string { return slices.DeleteFunc(s.Ratchets(), placeholder.Has) }

// ScopesAt returns a function that gives a gate's scope on the commit tip.
func (s *Setup) ScopesAt(tip string) func(template string) scope.Scope {
	scopeOf := s.Scopes(context.Background(), cmp.Or(tip, s.Head))
	return func(template string) scope.Scope {
		if placeholder.Has(template) {
			return scope.Scope{PerUnit: true, Sure: true, Why: "it has a placeholder"}
		}
		return scopeOf(template)
	}
}

// SharedGates are the gates and merge gates that can run without a unit.
func (s *Setup) SharedGates(tip string) []string {
	var shared []string
	scopeOf := s.ScopesAt(tip)
	for _, command := range slices.Concat(s.Gates.Commands, s.mergeGates()) {
		if !scopeOf(command).Sure && !slices.Contains(shared, command) {
			shared = append(shared, command)
		}
	}
	return shared
}

// MergeJobsHere is how many verifications may run at once on this machine. Those beyond --gate-jobs would only wait, each in a worktree.
func (s *Setup) MergeJobsHere() int {
	return min(s.Settings.MergeJobs, cmp.Or(s.Settings.GateJobs, s.Settings.MergeJobs))
}
