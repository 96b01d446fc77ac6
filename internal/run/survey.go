package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Survey is what a run would begin with. Where Open stops at the first fault,
// a survey goes on, and keeps each part's own.
type Survey struct {
	Settings config.Resolved
	// Command is Migrate or Stories, and Source the patterns or the PRD, if there are any.
	Command string
	Source  []string
	// Tip is the commit that the first unit would start on.
	Tip  string
	Plan planner.Plan
	// Agents are the CLIs that the run could start.
	Agents                         []string
	Gates                          []string
	AgentFrom, TaskFrom, GatesFrom string
	Pool                           worktree.Options
	// PerUnit reports whether a gate is sure to depend on its unit.
	PerUnit func(template string) bool

	BaseErr, PlanErr, AgentErr, TaskErr, GatesErr, RulesErr error
}

// TakeSurvey looks at the migration that patterns or the settings name, or else at
// the project's PRD. It writes nothing, and fails only if the settings cannot be read.
func TakeSurvey(ctx context.Context, repo *git.Repo, patterns []string, flags config.Layer) (Survey, error) {
	s := &Session{repo: repo, Run: state.New(), Store: state.Store(repo.StateDir()), flags: flags, env: config.FromEnv(),
		spec: state.Source{Command: Migrate, Patterns: patterns, Dir: repo.Prefix}}
	s.scopes.Repo = repo
	file, err := config.FromFile(repo.Root)
	if err != nil {
		return Survey{}, err
	}
	if err := s.resolve(file); err != nil {
		return Survey{}, err
	}
	hasSource := len(patterns)+len(s.Settings.Patterns) > 0
	if _, err := prd.FindFrom(repo.Root, repo.Prefix); err == nil && !hasSource {
		hasSource, s.spec.Command = true, Stories
		if err := s.resolve(file); err != nil {
			return Survey{}, err
		}
	}

	v := Survey{Settings: s.Settings, Command: s.spec.Command}
	s.Run.Branch = s.Settings.Branch
	s.spec.Project = gate.FindProject(s.readCheckout, repo.Prefix)
	if hasSource {
		if v.PlanErr = s.openProject(); v.PlanErr == nil {
			s.Run.Branch = s.name().Branch
		}
	}
	if v.Source = s.spec.Patterns; s.spec.Path != "" {
		v.Source = []string{s.spec.Path}
	}
	if s.Run.Branch != "" {
		v.Tip, v.BaseErr = repo.Tip(ctx, s.Run.Branch)
	}
	base, err := s.resolveBase(ctx)
	if v.Tip == "" && v.BaseErr == nil {
		v.Tip, v.BaseErr = base, err
	}
	s.head = v.Tip
	if hasSource && v.PlanErr == nil && v.BaseErr == nil {
		v.Plan, v.PlanErr = s.source.plan(ctx, s.Run, base)
	}

	// s.plan stays without units until here, or a finished PRD would excuse every fault.
	v.AgentErr, v.TaskErr = s.chooseAgent(), s.readTask()
	s.plan = v.Plan
	v.GatesErr = s.findGates(ctx)
	if v.RulesErr = s.checkRules(); v.RulesErr == nil {
		v.RulesErr = s.checkPlaceholders(v.Plan)
	}
	r := s.approach
	for _, name := range []string{r.agent.Name, r.verifier, s.Settings.FallbackAgent} {
		if name != "" && !slices.Contains(v.Agents, name) {
			v.Agents = append(v.Agents, name)
		}
	}
	v.Gates, v.AgentFrom, v.TaskFrom, v.GatesFrom, v.Pool = r.gates, r.agentFrom, r.taskFrom, r.gatesFrom, s.poolOptions()
	v.PerUnit = func(template string) bool { return s.scopesAtTip()(template).Sure }
	return v, nil
}
