package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func (s *Session) findGates(ctx context.Context) (err error) {
	r, set := &s.approach, s.Settings
	switch {
	case set.NoGates:
		r.gatesFrom = set.Origin("no-gates")
		return nil
	case len(set.Gate) > 0:
		r.gates, r.gatesFrom = set.Gate, set.Origin("gate")
		return nil
	case len(s.plan.Gates) > 0:
		r.gates, r.gatesFrom = s.plan.Gates, "qualityGates in "+s.spec.Path
		return nil
	case len(s.Run.Found) > 0:
		r.gates, r.gatesFrom, r.newProject = s.Run.Found, fromFirstUnit, true
		return nil
	}
	if r.gates, r.gatesFrom = gate.FromMarkdown(r.task), "Quality Commands in "+r.taskFrom; len(r.gates) > 0 {
		return nil
	}
	r.gates, r.gatesFrom, err = gate.DetectIn(s.readCheckout, s.spec.Project)
	if err != nil || len(r.gates) > 0 || len(set.MergeGate) > 0 {
		return err
	}
	if s.spec.Command != Migrate {
		// The checkout may be on a branch that is older than the project.
		r.gates, r.gatesFrom, err = gate.DetectIn(func(name string) ([]byte, error) { return s.repo.Read(ctx, s.head+":"+name) }, s.spec.Project)
		entries, _ := os.ReadDir(filepath.Join(s.repo.Root, s.spec.Project)) // if it is gone, the project is new
		if err != nil || len(r.gates) > 0 {
			r.gatesFrom += " on " + s.Run.Branch
			return err
		}
		if !slices.ContainsFunc(s.plan.Units, func(u planner.Unit) bool { return !u.Done && len(u.Gates) == 0 }) {
			r.gatesFrom = "each story has its own"
			return nil
		}
		if s.Run.Keys > 0 || !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return deps.IsManifest(e.Name()) }) {
			r.gatesFrom, r.newProject = "a new project: the first unit runs alone, and its result gives the gates", true
			return nil
		}
	}
	return s.missing(errors.New("no gate found, so nothing would check the work; name one with --gate 'make test' or as `gate` in ralph-fanout.toml, " +
		"list some under `## Quality Commands` in the prompt, or pass --no-gates"))
}

const fromFirstUnit = "detected from the first unit's result"

// ungated reports whether the project's gates are still to be found.
func (r approach) ungated() bool { return r.newProject && len(r.gates) == 0 }

// checks are what a unit's work must pass.
func (s *Session) checks(u *planner.Unit) worker.Checks {
	set, own := s.Settings, u.Gates
	if set.NoGates {
		own = nil
	}
	c := worker.Checks{Fix: set.Fix, DoneWhen: set.DoneWhen, Gates: s.approach.gates, MergeGates: set.MergeGate,
		Protect: set.Protect, Allow: set.Allow, Timeout: set.GateTimeout, Detect: s.approach.ungated(), KeepConfig: s.spec.Command == Migrate}
	if kind := s.source.kind(*u); kind == state.Before || kind == state.After {
		// The run's other checks are about files, and about the time between the two steps.
		c = worker.Checks{Fix: slices.DeleteFunc(slices.Clone(set.Fix), placeholder.Has), Protect: set.Protect, Timeout: set.GateTimeout, FreeGates: true}
		if len(own) == 0 {
			own = s.sharedGates()
		}
	}
	c.Regenerate, c.Union = set.Regenerate, set.Union
	for _, command := range own {
		if !slices.Contains(c.Gates, command) {
			c.Gates = append(slices.Clip(c.Gates), command)
		}
	}
	return c
}

// task is what a unit's agent is asked, before its placeholders are filled in.
func (s *Session) task(u *planner.Unit) (task string, literal bool) {
	if s.source.kind(*u) == state.Files || s.source.kind(*u) == state.Story {
		return s.approach.task, s.approach.literal
	}
	return u.Task, true
}
