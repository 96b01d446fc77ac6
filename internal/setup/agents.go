package setup

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Agents are who does a run's work.
type Agents struct {
	Worker worker.Agent
	// Verifier is the agent that --verify-agent names, or the one to use for a command's work.
	Verifier string
	// From says where Worker was chosen.
	From string
}

// AgentNames lists the CLIs that the run could start.
func (s *Setup) AgentNames() (names []string) {
	for _, name := range []string{s.Agents.Worker.Name, s.Agents.Verifier, s.Settings.FallbackAgent} {
		if agent.IsCLI(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// chooseAgents picks the run's agents, and refuses settings that one of them cannot honour.
func (s *Setup) chooseAgents() (err error) {
	r, set := &s.Agents, s.Settings
	command, key := set.Command()
	r.Worker = worker.Agent{Name: set.Agent, Command: command, Args: set.AgentArg, Permissions: set.Permissions, Commands: slices.Concat(set.AllowCommand, s.projectCommands()),
		Domains: set.AllowDomain, NoStopHook: set.NoStopHook, Timeout: set.Timeout, MaxTurns: set.MaxTurns, Overage: set.Budget > 0}
	r.Worker.InputPrice, r.Worker.OutputPrice = set.Price.Dollars()
	// Many a command works in silence.
	if command == "" || set.Given("idle-timeout") {
		r.Worker.IdleTimeout = set.IdleTimeout
	}
	for _, name := range []string{set.Agent, set.FallbackAgent, set.VerifyAgent} {
		if name != "" && !slices.Contains(agent.Names(), name) {
			return agent.Check(name)
		}
	}
	switch {
	case set.ModelCmd != "":
		r.Worker.Name, r.From = worker.ModelCommand, set.Origin(key)
	case command != "":
		r.From = set.Origin(key)
	case set.Agent != "":
		r.From = set.Origin("agent")
	default:
		if r.Worker.Name, err = agent.Choose(""); err != nil && s.OnFleet() {
			return missing(fmt.Errorf("name the agent that the workers have with --agent (%s), any other with --model-cmd, or a codemod with --agent-cmd", strings.Join(agent.Names(), ", ")))
		} else if err != nil {
			return missing(err)
		}
		r.From = "first on PATH"
	}
	// A --model-cmd can be the verifier, but not with --verify-model.
	if r.Verifier = set.VerifyAgent; r.Verifier == "" && !set.NoVerify && (set.Verify && !r.Worker.IsModel() || set.VerifyModel != "" && command != "") {
		var found bool
		if r.Verifier, found = agent.Find(); !found {
			return missing(fmt.Errorf("%s needs a model, and no coding agent is on PATH; install one of %s", set.Origin("verify"), strings.Join(agent.Names(), ", ")))
		}
	}
	if slices.Contains(s.AgentNames(), "claude") {
		if r.Worker.Rules, r.Worker.Deny, err = agent.UserRules(s.Repo.Root); err != nil {
			return err
		}
	}
	if !slices.Contains([]string{r.Worker.Name, set.FallbackAgent}, "claude") {
		r.Worker.Rules = nil // a verifier needs only the denials
	}
	return s.checkAgents()
}

func (s *Setup) checkAgents() error {
	r, set := s.Agents, s.Settings
	agents := []worker.Agent{s.withModel(r.Worker.Name, 0)}
	if set.FallbackAgent != "" {
		if set.ModelCmd != "" {
			return fmt.Errorf("%s would never take over, since a command cannot report a usage limit; drop it", set.Origin("fallback-agent"))
		}
		if set.FallbackAgent == r.Worker.Name || !r.Worker.IsModel() {
			return fmt.Errorf("%s takes over from a model agent at its usage limit, so it must name another one", set.Origin("fallback-agent"))
		}
		agents = append(agents, s.withModel(set.FallbackAgent, 0))
	}
	if r.Verifier != "" {
		agents = append(agents, s.verifierFor(agents[0]))
	}
	for _, a := range agents {
		// A fleet's workers check their own CLIs.
		if agent.IsCLI(a.Name) && !s.OnFleet() {
			if err := agent.Check(a.Name); err != nil {
				return missing(err)
			}
		}
		if err := a.Validate(); err != nil && (!agent.IsCLI(a.Name) || !s.OnFleet()) {
			return err
		}
		for key, dollars := range map[string]float64{"budget": set.Budget, "unit-budget": set.UnitBudget} {
			switch {
			case dollars == 0 || agent.TraitsOf(a.Name).Cost:
			case a.Name == worker.ModelCommand, !a.IsModel() && len(agents) == 1:
				return fmt.Errorf("%s cannot be kept, since a command reports neither cost nor tokens; drop it, and limit the run with --max-iterations", set.Origin(key))
			case a.IsModel() && set.Price == "":
				return fmt.Errorf("%s cannot be kept, since %s reports no cost; give its dollars per million input and output tokens, as in --price 1.25,10", set.Origin(key), a.Name)
			}
		}
	}
	switch models := set.Models(); {
	case set.Model != "" && len(models) == 0:
		return fmt.Errorf("%s names no model; give one, or several as in --model haiku,sonnet", set.Origin("model"))
	case len(models) > set.Attempts:
		s.Notes = append(s.Notes, fmt.Sprintf("With %s a unit never reaches %s; that takes --attempts %d.",
			text.Count(set.Attempts, "attempt"), text.Line(models[len(models)-1]), len(models)))
	}
	return nil
}

// agentWarnings tell what the agent will lack, though the user has it in their checkout.
func (s *Setup) agentWarnings(ctx context.Context) (warnings []string) {
	if s.OnFleet() && len(s.AgentNames()) > 0 {
		untracked, _ := s.Repo.Untracked(ctx) // the worktrees report a failure
		if names := deps.AgentFiles(s.Repo.Root, untracked); len(names) > 0 {
			warnings = append(warnings, "the fleet's agents do not get files that are not in git ("+text.List(names)+"); commit them, or give them to each worker with its --copy")
		}
	}
	if !s.OnFleet() && slices.Contains([]string{s.Agents.Worker.Name, s.Settings.FallbackAgent}, "claude") {
		if warning := agent.HooksWarning(s.Repo.Root); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// withModel returns the named agent with its model after so many failed attempts.
func (s *Setup) withModel(name string, failed int) worker.Agent {
	a := s.Agents.Worker
	if name != a.Name {
		a.Name, a.Args = name, nil // the models and arguments are another CLI's
	} else if models := s.Settings.Models(); len(models) > 0 {
		a.Model = models[min(failed, len(models)-1)]
	}
	return a
}

// verifierFor returns who gives a second opinion on the work of a.
func (s *Setup) verifierFor(a worker.Agent) worker.Agent {
	name := cmp.Or(s.Agents.Verifier, a.Name, s.Agents.Worker.Name)
	v := worker.Agent{Name: name, Deny: s.Agents.Worker.Deny, Timeout: a.Timeout, IdleTimeout: s.Settings.IdleTimeout, InputPrice: a.InputPrice, OutputPrice: a.OutputPrice, Overage: a.Overage}
	if name == a.Name {
		v.Model, v.Args = a.Model, a.Args
	}
	if name == worker.ModelCommand {
		v.Command, v.IdleTimeout = s.Agents.Worker.Command, s.Agents.Worker.IdleTimeout
	}
	if name == cmp.Or(s.Agents.Verifier, s.Agents.Worker.Name) {
		v.Model = cmp.Or(s.Settings.VerifyModel, v.Model)
	}
	return v
}

// verifies reports whether a's work on u gets a second opinion.
func (s *Setup) verifies(u *state.Unit, a worker.Agent) bool {
	set := s.Settings
	return !set.NoVerify && (set.Verify || s.Agents.Verifier != "" || set.VerifyModel != "" || u.Kind == state.Story && u.Criteria > 0 && a.IsModel())
}

// AgentFor picks who makes u's next attempt, while the agent name is the one to use.
func (s *Setup) AgentFor(u *state.Unit, p sched.Policy, name string) (a worker.Agent, role state.Role, rung string) {
	a = s.withModel(name, u.Spent)
	switch {
	case sched.ByCodemod(u, p):
		return worker.Agent{Command: s.Settings.Codemod, Timeout: a.Timeout, InputPrice: a.InputPrice, OutputPrice: a.OutputPrice, Overage: a.Overage}, state.ByCodemod, string(state.ByCodemod)
	case u.AgentDone && u.Role() != state.ByHand:
		return a, u.Role(), u.Rung()
	}
	return a, state.ByAgent, cmp.Or(a.Model, a.Name, "command")
}

// projectCommands are what an agent needs for a project in a subfolder. The worker adds the root's.
func (s *Setup) projectCommands() []string {
	if s.Spec.Project == "" {
		return nil
	}
	return agent.ProjectCommands(func(name string) ([]byte, error) { return s.readCheckout(path.Join(s.Spec.Project, name)) })
}

// Verifier returns who gives a second opinion on a's work on u, or nil. claim is what the work is to achieve.
func (s *Setup) Verifier(u *state.Unit, a worker.Agent, claim func() (whole, shared string)) *worker.Verifier {
	if !s.verifies(u, a) {
		return nil
	}
	task, shared := claim()
	return &worker.Verifier{Agent: s.verifierFor(a), Task: task, Shared: shared, Criteria: s.units[u.ID].Criteria}
}

// StartLimits are the user's limits on how fast agents start.
func (s *Setup) StartLimits() sched.StartLimits {
	set := s.Settings
	o := sched.StartLimits{Agents: []string{s.Agents.Worker.Name}, Verifier: s.Agents.Verifier, Jobs: set.Jobs, MaxWait: set.MaxWait, MaxUsage: set.MaxUsage / 100}
	if set.FallbackAgent != "" {
		o.Agents = append(o.Agents, set.FallbackAgent)
	}
	o.Rate, o.Period = set.Rate.Per()
	return o
}
