package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// Describe lists the settings in force and where each came from: the branch, task,
// agent and gates, and with all, the rest too.
func (s *Session) Describe(all bool) []view.Setting {
	r, set := s.approach, s.Settings
	list := []view.Setting{{Key: "branch", Value: s.Run.Branch, Origin: set.Origin("branch")}}
	if !set.Given("branch") && s.spec.Feature != "" {
		list[0].Origin = "branchName in " + s.spec.Path
	}
	if r.taskFrom != "" {
		list = append(list, view.Setting{Key: "prompt", Value: text.Head(text.Line(secret.Mask(r.task)), 60), Origin: r.taskFrom})
	}
	list = append(list, view.Setting{Key: "agent", Value: cmp.Or(r.agent.Name, r.agent.Command, "none"), Origin: r.agentFrom})
	for _, name := range slices.Compact([]string{r.agent.Name, r.verifier, set.FallbackAgent}) {
		if payer := s.payer(name); payer != "" {
			list = append(list, view.Setting{Key: "pays", Value: payer, Origin: name})
		}
	}
	for _, command := range r.gates {
		list = append(list, view.Setting{Key: "gate", Value: command, Origin: r.gatesFrom})
	}
	if len(r.gates) == 0 {
		list = append(list, view.Setting{Key: "gate", Value: "none", Origin: r.gatesFrom})
	}
	if all && s.options.DryRun {
		list = append(list, s.describeScopes()...)
	}
	for _, key := range otherKeys() {
		if key == "promise" && s.spec.Command != Loop || key == "patterns" && !slices.Equal(set.Patterns, s.spec.Patterns) {
			continue
		}
		if value := set.Text(key); value != "" && (all || slices.Contains(alwaysShown, key) || key == "permissions" && r.agent.Name != "") {
			list = append(list, view.Setting{Key: key, Value: value, Origin: set.Origin(key)})
		}
	}
	for i := range list {
		list[i].Value = secret.Mask(fleet.WithoutLogin(list[i].Value)) // a detached run's output is a log too
	}
	return list
}

// alwaysShown are the settings that a run names at its start, when they are set.
var alwaysShown = []string{"patterns", "grep", "merge-gate", "done-when", "codemod", "model", "budget", "unit-budget", "temporal", "remote"}

// payer asks once, since it may take a process.
func (s *Session) payer(name string) string {
	if _, asked := s.payers[name]; !asked && name != "" && !s.onFleet() {
		s.payers[name] = agent.Payer(name)
	}
	return s.payers[name]
}

// Shape forecasts how much of the work that is left can be done in parallel.
func (s *Session) Shape() sched.Shape {
	left := slices.DeleteFunc(slices.Clone(s.plan.Units), func(u planner.Unit) bool {
		return s.Run.Unit(u.ID).State.Done() || s.Run.Unit(u.ID).Excluded()
	})
	return sched.Forecast(left, s.Settings.Jobs)
}

// otherKeys are the settings that are not part of the approach.
func otherKeys() []string {
	return slices.DeleteFunc(config.Keys(), func(key string) bool {
		return slices.Contains([]string{"branch", "prompt", "prompt-file", "agent", "agent-cmd", "gate", "no-gates", "json"}, key)
	})
}

// settingsText is what a later session compares its own settings with.
func (s *Session) settingsText() map[string]string {
	texts := map[string]string{}
	for _, setting := range s.Describe(true) {
		if texts[setting.Key] != "" {
			texts[setting.Key] += "; "
		}
		texts[setting.Key] += setting.Value
	}
	delete(texts, "prompt")
	delete(texts, "pays")
	return texts
}

// noteChanges tells the user what differs from the run's previous session.
func (s *Session) noteChanges() {
	before, now := s.Run.Start.Settings, s.settingsText()
	if before == nil {
		return
	}
	if s.Run.Start.Approach.Task != s.approachHashes().Task {
		s.Notes = append(s.Notes, "Changed: the prompt.")
	}
	for _, key := range config.Keys() {
		if before[key] != now[key] {
			s.Notes = append(s.Notes, fmt.Sprintf("Changed: %s, from %s to %s.", key, shown(before[key]), shown(now[key])))
		}
	}
}

func shown(value string) string {
	if value == "" {
		return "none"
	}
	return "`" + text.Head(text.Line(value), 100) + "`"
}
