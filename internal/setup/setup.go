// Package setup resolves what a run is to do from the user's checkout, and checks it before any agent is paid. A run and doctor share it.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/lockfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/scope"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// A Setup is a run's settings, plan, prompt, agents and gates, resolved and checked. All of it comes
// from the user's checkout, which no agent can edit. It never changes: the With methods return another.
type Setup struct {
	Target
	Commits
	Plan  planner.Plan
	units map[string]*planner.Unit

	Prompt Prompt
	Agents Agents
	Gates  Gates
	// Scopes tells, for a commit and the work that is to land on it, which gates depend on their unit.
	Scopes func(ctx context.Context, tip string, work ...string) func(command string) scope.Scope

	// Notes and Warnings are for the user.
	Notes, Warnings []string
}

// Faults are what is wrong with each part of a set-up. A run stops at the first, and doctor lists them all.
type Faults struct {
	Base, Plan, Branch, Rules, Agent, Prompt, Gates, Templates, Subjects error
}

// A Missing is a fault that only a run with work to do need care about.
type Missing struct{ error }

func (m Missing) Unwrap() error { return m.error }

func missing(err error) error { return Missing{err} }

// Resolve makes the set-up of the run r, as far as it can.
func Resolve(ctx context.Context, t Target, r *state.Run, c Commits) (*Setup, Faults) {
	// The same command, typed elsewhere, carries on with the same project.
	t.Spec.Project = cmp.Or(t.Spec.Project, r.Start.Source.Project)
	s := &Setup{Target: t, Commits: c, Scopes: (&scope.Finder{Repo: t.Repo}).At}
	var f Faults
	if c.Head != "" {
		// Planning looks at the checkout, which git cannot do without its filters.
		f.Base = t.Repo.CheckLFS(ctx, c.Head)
	}
	if c.Base != "" && f.Base == nil {
		var plan planner.Plan
		plan, f.Plan = t.Source.Plan(ctx, r, c.Base)
		s = s.WithPlan(plan, r)
	}
	f.Branch, f.Rules, f.Agent = s.checkBranch(ctx), s.checkRules(), s.chooseAgents()
	s.Warnings = s.agentWarnings(ctx)
	f.Prompt = s.readPrompt()
	f.Gates = s.findGates(ctx, r)
	f.Templates, f.Subjects = s.CheckTemplates(s.Plan, cmp.Or(r.Tip, c.Head)), s.checkSubjects()
	return s, f
}

// WithPlan returns the set-up with another plan, in the order in which r is to start its units.
func (s Setup) WithPlan(plan planner.Plan, r *state.Run) *Setup {
	if s.SameTask && s.Settings.Jobs > 1 {
		sched.LongestFirst(plan.Units, r, s.Settings.Canary)
	}
	s.Plan, s.units = plan, make(map[string]*planner.Unit, len(plan.Units))
	for i, u := range plan.Units {
		s.units[u.ID] = &plan.Units[i]
	}
	return &s
}

// AllDone reports whether the source marks every unit done or sets it aside, as in a finished PRD.
func (s *Setup) AllDone() bool {
	return len(s.Plan.Units) > 0 && !slices.ContainsFunc(s.Plan.Units, func(u planner.Unit) bool { return !u.Done && u.Aside == "" })
}

// Unit returns what the plan says of a unit, or nil.
func (s *Setup) Unit(id string) *planner.Unit { return s.units[id] }

// Specs are the plan as the journal keeps it.
func (s *Setup) Specs() []state.Spec {
	ranks := sched.Ranks(s.Plan.Units)
	specs := make([]state.Spec, len(ranks))
	follows, _ := s.follows()
	for i, u := range s.Plan.Units {
		specs[i] = state.Spec{ID: u.ID, Kind: s.Source.Kind(u), Files: u.Files, After: u.After, Follows: follows[i], Title: u.Title, TaskHash: u.Wording, Criteria: len(u.Criteria), Rank: ranks[i]}
		specs[i].Deleted = u.Done && specs[i].Kind == state.Files
		if specs[i].Kind == state.Story {
			specs[i].NotesHash = text.Hash(u.Notes)
		}
		if len(u.DependsOn) > 0 { // an empty list comes back from the journal as nil
			specs[i].DependsOn = u.DependsOn
		}
	}
	return specs
}

// Policy is the limits that the scheduler keeps to.
func (s *Setup) Policy() sched.Policy {
	set := s.Settings
	mergeJobs := s.MergeJobsHere()
	if s.OnFleet() { // whose workers screen, whatever room there is here
		mergeJobs = set.MergeJobs
	}
	return sched.Policy{Jobs: set.Jobs, MergeJobs: mergeJobs, Attempts: set.Attempts, Canary: set.Canary, Breaker: set.Breaker,
		Model: s.Agents.Worker.IsModel(), SameTask: s.SameTask, Serial: s.Plan.Sequential || s.Gates.ToBeFound(), MaxStarts: set.MaxIterations,
		Codemod: set.Codemod != "", Models: len(set.Models()), BudgetUSD: set.Budget, UnitBudgetUSD: set.UnitBudget, Review: set.Review,
		NoQuestions: set.NoQuestions, CheckGates: !set.NoBaseline}
}

// checkBranch keeps a PRD's branchName from landing work on the default branch unasked.
func (s *Setup) checkBranch(ctx context.Context) error {
	if !s.OwnTasks || s.ID.Branch == "" || s.Settings.Given("branch") || !s.Repo.IsDefaultBranch(ctx, s.ID.Branch) {
		return nil
	}
	return missing(fmt.Errorf("the PRD's branchName is %s, the default branch; name a feature branch with --branch, or pass `--branch %[1]s` to land there", s.ID.Branch))
}

func (s *Setup) checkRules() error {
	if err := filename.CheckGlobs(slices.Concat(s.Settings.Protect, s.Settings.Allow, s.Settings.Copy, s.Settings.Keep)); err != nil {
		return err
	}
	return lockfile.Rules{Regenerate: s.Settings.Regenerate, Union: s.Settings.Union}.Check()
}

// CheckReview refuses to begin a run that would never pause for its review.
func (t *Target) CheckReview() error {
	if t.Settings.Review && t.Settings.Canary == 0 {
		return fmt.Errorf("%s pauses after the canaries, and --canary 0 has none; drop one of them", t.Settings.Origin("review"))
	}
	return nil
}

// CheckFleet refuses a fleet's settings that do not go together. typed are this command's own flags.
func (t *Target) CheckFleet(typed config.Layer) error {
	if t.OnFleet() && t.Settings.Remote == "" {
		return fmt.Errorf("%s needs --remote URL: a git remote that this machine and the workers can push to", t.Settings.Origin("temporal"))
	}
	for _, key := range []string{"remote", "namespace", "task-queue"} {
		if len(typed.Values[key]) > 0 && !t.OnFleet() {
			return fmt.Errorf("--%s is for a fleet; add --temporal HOST:7233, or drop it", key)
		}
	}
	return nil
}
