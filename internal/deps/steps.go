package deps

import (
	"path"
	"slices"
)

// A Kind says when a step of the set-up must run again, besides when a manifest changes.
type Kind string

const (
	// Once is for a step that writes nothing in the worktree, such as createdb.
	Once Kind = "once"
	// Installing is for one that only fills dependency folders. It runs again when those are lost.
	Installing Kind = "installing"
	// Deriving is for one that makes files from tracked ones. It runs again for every tree.
	Deriving Kind = "deriving"
)

// A Step is one command of a set-up.
type Step struct {
	Command string `json:"command"`
	// Shown is what messages call it.
	Shown string `json:"shown"`
	// Kind is "" until the step has passed.
	Kind Kind `json:"kind,omitempty"`
	// Installer says that it is known to do nothing but install from manifests.
	Installer bool `json:"installer,omitempty"`
	// Default marks our own install, which dependencies copied from the checkout make needless.
	Default bool `json:"default,omitempty"`
	// Superseded says that it runs the project's own install scripts, which the next step runs too.
	Superseded bool `json:"superseded,omitempty"`
	// MayFail is set for one that a semicolon follows.
	MayFail bool `json:"may_fail,omitempty"`
	// Guessed marks one that the user did not ask for, and Broken such a one that has never passed.
	Guessed bool `json:"guessed,omitempty"`
	Broken  bool `json:"broken,omitempty"`
}

// Steps returns the steps of the user's set-up command or, if that is "", of the default one.
// They keep what is known of the earlier steps.
func (p Project) Steps(own string, earlier []Step) []Step {
	var steps []Step
	lifecycle := p.Lifecycle()
	add := func(step Step, runsScripts bool) {
		step.Superseded = runsScripts && lifecycle != ""
		if step.Command != "" {
			steps = append(steps, step)
		}
		if step.Superseded {
			steps = append(steps, Step{Command: lifecycle, Shown: lifecycle, Guessed: true})
		}
	}
	for _, part := range split(own) {
		installer, runsScripts := p.installsOnly(part.command)
		add(Step{Command: part.command, Shown: own, MayFail: part.mayFail, Installer: installer}, runsScripts)
	}
	if own == "" {
		install, build := p.Install(), p.Build()
		add(Step{Command: install, Shown: install, Installer: true, Default: true}, true)
		add(Step{Command: build, Shown: build, Guessed: true}, false)
	}
	for i, step := range steps {
		if j := slices.IndexFunc(earlier, func(e Step) bool { return e.Command == step.Command }); j >= 0 {
			steps[i].Kind = earlier[j].Kind
		}
	}
	return steps
}

// Observe gives the step its kind, by whether it wrote in the worktree.
// In doubt it derives, and no later run that has less to do takes that back.
func (s *Step) Observe(wrote, passed bool) {
	switch {
	case s.Kind == Deriving:
	case s.Default || s.Superseded:
		s.Kind = Installing
	// A generator may find that the copy from the checkout is up to date, and write nothing.
	case s.Guessed || wrote && !s.Installer:
		s.Kind = Deriving
	case wrote:
		s.Kind = Installing
	case s.Kind == "" && passed:
		s.Kind = Once
	}
}

// A Need is what has changed in a worktree since its set-up last passed.
type Need struct {
	// Reinstalled says that its dependency folders are new, and Copied that they are copies of the checkout's.
	Reinstalled, Copied bool
	NewManifests        bool
	NewTree             bool
}

// Due returns the indexes of the steps that must run.
func Due(steps []Step, need Need) []int {
	var due []int
	for i, step := range steps {
		run := need.NewManifests || step.Kind == "" && need.Reinstalled
		switch {
		case step.Default:
			run = need.NewManifests || need.Reinstalled && !need.Copied
		case step.Kind == Installing:
			run = run || need.Reinstalled
		case step.Kind == Deriving:
			run = run || need.Reinstalled || need.NewTree
		}
		if run {
			due = append(due, i)
		}
	}
	return due
}

// Covers reports whether the checkout's dependency folders make the default install needless.
func (p Project) Covers(copied []string) bool {
	needsNode := slices.ContainsFunc(p.workspaces(), func(w workspace) bool { return nodeSetup(p.in(w.root.dir)) != "" })
	return slices.ContainsFunc(copied, func(name string) bool { return !needsNode || path.Base(name) == "node_modules" })
}
