package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// chooseAgent picks the run's agents, and refuses settings that one of them cannot honour.
func (s *Session) chooseAgent() (err error) {
	r, set := &s.approach, s.Settings
	r.agent = worker.Agent{Name: set.Agent, Command: set.AgentCmd, Args: set.AgentArg, Permissions: set.Permissions, Commands: slices.Concat(set.AllowCommand, s.projectCommands()),
		Domains: set.AllowDomain, NoStopHook: set.NoStopHook, Timeout: set.Timeout, MaxTurns: set.MaxTurns, Overage: set.Budget > 0}
	r.agent.InputPrice, r.agent.OutputPrice = set.Price.Dollars()
	// Many a command works in silence.
	if set.AgentCmd == "" || set.Given("idle-timeout") {
		r.agent.IdleTimeout = set.IdleTimeout
	}
	for _, name := range []string{set.Agent, set.FallbackAgent, set.VerifyAgent} {
		if name != "" && !slices.Contains(agent.Names(), name) {
			return agent.Check(name)
		}
	}
	switch {
	case set.AgentCmd != "":
		r.agentFrom = set.Origin("agent-cmd")
	case set.Agent != "":
		r.agentFrom = set.Origin("agent")
	default:
		if r.agent.Name, err = agent.Choose(""); err != nil && s.onFleet() {
			return s.missing(fmt.Errorf("name the agent that the workers have with --agent (%s), or any command with --agent-cmd", strings.Join(agent.Names(), ", ")))
		} else if err != nil {
			return s.missing(err)
		}
		r.agentFrom = "first on PATH"
	}
	if r.verifier = set.VerifyAgent; r.verifier == "" && set.AgentCmd != "" && (set.Verify || set.VerifyModel != "") && !set.NoVerify {
		var found bool
		if r.verifier, found = agent.Find(); !found {
			return s.missing(fmt.Errorf("%s needs a model, and no coding agent is on PATH; install one of %s", set.Origin("verify"), strings.Join(agent.Names(), ", ")))
		}
	}
	if slices.Contains([]string{r.agent.Name, set.FallbackAgent}, "claude") {
		if r.agent.Rules, err = agent.UserRules(s.repo.Root); err != nil {
			return err
		}
	}
	return s.checkAgents()
}

func (s *Session) checkAgents() error {
	r, set := s.approach, s.Settings
	agents := []worker.Agent{s.agentFor(r.agent.Name, 0)}
	if set.FallbackAgent != "" {
		if set.FallbackAgent == r.agent.Name || r.agent.Name == "" {
			return fmt.Errorf("%s takes over from a model agent at its usage limit, so it must name another one", set.Origin("fallback-agent"))
		}
		agents = append(agents, s.agentFor(set.FallbackAgent, 0))
	}
	if r.verifier != "" {
		agents = append(agents, s.verifierFor(agents[0]))
	}
	for _, a := range agents {
		// A fleet's workers check their own CLIs.
		if a.Name != "" && !s.onFleet() {
			if err := agent.Check(a.Name); err != nil {
				return s.missing(err)
			}
		}
		if err := a.Validate(); err != nil && (a.Name == "" || !s.onFleet()) {
			return err
		}
		for key, dollars := range map[string]float64{"budget": set.Budget, "unit-budget": set.UnitBudget} {
			switch {
			case dollars == 0 || agent.TraitsOf(a.Name).Cost:
			case a.Name == "" && len(agents) == 1:
				return fmt.Errorf("%s cannot be kept, since a command reports neither cost nor tokens; drop it, and limit the run with --max-iterations", set.Origin(key))
			case a.Name != "" && set.Price == "":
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
	if set.Review && set.Canary == 0 && s.options.Mode == Begin {
		return fmt.Errorf("%s pauses after the canaries, and --canary 0 has none; drop one of them", set.Origin("review"))
	}
	return nil
}

// agentFor returns the named agent as it works after so many failed attempts.
func (s *Session) agentFor(name string, failed int) worker.Agent {
	a := s.approach.agent
	if name != a.Name {
		a.Name, a.Args = name, nil // the models and arguments are another CLI's
	} else if models := s.Settings.Models(); len(models) > 0 {
		a.Model = models[min(failed, len(models)-1)]
	}
	return a
}

// verifierFor returns who gives a second opinion on the work of a.
func (s *Session) verifierFor(a worker.Agent) worker.Agent {
	name := cmp.Or(s.approach.verifier, a.Name, s.approach.agent.Name)
	v := worker.Agent{Name: name, Timeout: a.Timeout, IdleTimeout: s.Settings.IdleTimeout, InputPrice: a.InputPrice, OutputPrice: a.OutputPrice, Overage: a.Overage}
	if name == a.Name {
		v.Model, v.Args = a.Model, a.Args
	}
	if name == cmp.Or(s.approach.verifier, s.approach.agent.Name) {
		v.Model = cmp.Or(s.Settings.VerifyModel, v.Model)
	}
	return v
}

// verifies reports whether a's work on u gets a second opinion.
func (s *Session) verifies(u *state.Unit, a worker.Agent) bool {
	set := s.Settings
	return !set.NoVerify && (set.Verify || s.approach.verifier != "" || set.VerifyModel != "" || u.Kind == state.Story && u.Criteria > 0 && a.Name != "")
}

// staff picks who makes u's next attempt, while the agent name is the one to use.
func (s *Session) staff(u *state.Unit, p sched.Policy, name string) (a worker.Agent, rung string) {
	a = s.agentFor(name, u.Spent)
	switch {
	case sched.ByCodemod(u, p):
		return worker.Agent{Command: s.Settings.Codemod, Timeout: a.Timeout, InputPrice: a.InputPrice, OutputPrice: a.OutputPrice, Overage: a.Overage}, state.Codemod
	case u.AgentDone && u.Rung() != state.Hand:
		return a, u.Rung()
	}
	return a, cmp.Or(a.Model, a.Name, "command")
}

func (s *Session) newPace() *sched.Pace {
	set := s.Settings
	o := sched.PaceOptions{Agents: []string{s.approach.agent.Name}, Verifier: s.approach.verifier, Jobs: set.Jobs, MaxWait: set.MaxWait, MaxUsage: set.MaxUsage / 100}
	if set.FallbackAgent != "" {
		o.Agents = append(o.Agents, set.FallbackAgent)
	}
	o.Rate, o.Period = set.Rate.Per()
	pace := sched.NewPace(o, s.Run)
	pace.Saw(s.Run.Windows, wallClock()) // or each resume would start a round past --max-usage
	return pace
}
