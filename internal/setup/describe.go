package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// Describe lists the settings in force and where each came from: the branch, task,
// agent and gates, and the most telling others. With all it lists the rest too, and how often each gate runs on tip.
func (s *Setup) Describe(all bool, tip string) []view.Setting {
	var pays, scopes []view.Setting
	for _, name := range slices.Compact([]string{s.Agents.Worker.Name, s.Agents.Verifier, s.Settings.FallbackAgent}) {
		if name == "" || s.OnFleet() {
			continue
		}
		if payer := agent.Payer(name, s.Repo.Root); payer != "" {
			pays = append(pays, view.Setting{Key: "pays", Value: payer, Origin: name})
		}
	}
	if all {
		scopes = s.describeScopes(tip)
	}
	return s.describe(all, pays, scopes)
}

func (s *Setup) describe(all bool, pays, scopes []view.Setting) []view.Setting {
	set := s.Settings
	list := []view.Setting{{Key: "branch", Value: s.ID.Branch, Origin: set.Origin("branch")}}
	if !set.Given("branch") && s.Spec.Feature != "" {
		list[0].Origin = "branchName in " + s.Spec.Path
	}
	if s.Prompt.From != "" {
		list = append(list, view.Setting{Key: "prompt", Value: text.Head(text.Line(secret.Mask(s.Prompt.Text)), 60), Origin: s.Prompt.From})
	}
	list = append(list, view.Setting{Key: "agent", Value: cmp.Or(s.Agents.Worker.Command, s.Agents.Worker.Name, "none"), Origin: s.Agents.From})
	list = append(list, pays...)
	for _, command := range s.Gates.Commands {
		list = append(list, view.Setting{Key: "gate", Value: command, Origin: s.Gates.From})
	}
	if len(s.Gates.Commands)+len(s.Ratchets()) == 0 {
		list = append(list, view.Setting{Key: "gate", Value: "none", Origin: s.Gates.From})
	}
	list = append(list, scopes...)
	for _, key := range config.Keys() {
		if config.Shown(key) == "never" || key == "promise" && !s.Iterates || key == "patterns" && !slices.Equal(set.Patterns, s.Spec.Patterns) {
			continue
		}
		if value := set.Text(key); value != "" && (all || config.Shown(key) == "always" || key == "permissions" && agent.IsCLI(s.Agents.Worker.Name)) {
			list = append(list, view.Setting{Key: key, Value: value, Origin: set.Origin(key)})
		}
	}
	for i := range list {
		list[i].Value = secret.Mask(fleet.WithoutLogin(list[i].Value)) // a detached run's output is a log too
	}
	return list
}

// settingsText is what a later session compares its own settings with.
func (s *Setup) settingsText() map[string]string {
	texts := map[string]string{}
	for _, setting := range s.describe(true, nil, nil) {
		if texts[setting.Key] != "" {
			texts[setting.Key] += "; "
		}
		texts[setting.Key] += setting.Value
	}
	delete(texts, "prompt")
	return texts
}

// Record is what the journal keeps of the set-up when a process takes the run over.
func (s *Setup) Record() state.Start {
	start := state.Start{Source: s.Spec, Flags: withoutLogin(s.Flags.Values), Env: withoutLogin(s.Env.Values), Settings: s.settingsText(), Approach: s.approachHashes()}
	delete(start.Flags, "json")
	if !s.OwnTasks {
		start.Task = text.Head(secret.Mask(strings.TrimSpace(s.Prompt.Text)), 6000)
	}
	return start
}

// withoutLogin is a layer's values as the journal may hold them.
func withoutLogin(values map[string][]string) map[string][]string {
	if remote := values["remote"]; len(remote) == 1 {
		values = maps.Clone(values)
		values["remote"] = []string{fleet.WithoutLogin(remote[0])}
	}
	return values
}

// Changes tells the user what differs between two processes' set-ups.
func Changes(before, now state.Start) (notes []string) {
	if before.Settings == nil {
		return nil
	}
	if before.Approach.Task != now.Approach.Task {
		notes = append(notes, "Changed: the prompt.")
	}
	for _, key := range config.Keys() {
		if was, is := before.Settings[key], now.Settings[key]; was != is {
			notes = append(notes, fmt.Sprintf("Changed: %s, from %s to %s.", key, shown(was), shown(is)))
		}
	}
	return notes
}

func shown(value string) string {
	if value == "" {
		return "none"
	}
	return "`" + text.Head(text.Line(value), 100) + "`"
}

// describeScopes says of each gate how often it runs for a batch of units.
func (s *Setup) describeScopes(tip string) (list []view.Setting) {
	commands := slices.Concat([]string{s.Settings.DoneWhen}, s.Gates.Commands, s.Settings.MergeGate)
	for i := range s.Plan.Units {
		commands = append(commands, s.Checks(&s.Plan.Units[i], tip).Gates...)
	}
	seen, scopeOf := map[string]bool{"": true}, s.ScopesAt(tip)
	for _, command := range commands {
		if seen[command] {
			continue
		}
		seen[command] = true
		if scope := scopeOf(command); scope.PerUnit {
			list = append(list, view.Setting{Key: "per unit", Value: command, Origin: scope.Why})
		} else {
			list = append(list, view.Setting{Key: "once a batch", Value: command})
		}
	}
	return list
}

// approachHashes stand for what decides how an attempt goes.
func (s *Setup) approachHashes() state.Approach {
	set, gates := s.Settings, s.Gates.Commands
	if s.Gates.NewProject {
		gates = nil // finding them changes nothing that the user chose
	}
	if set.Hooks {
		gates = append(slices.Clone(gates), "--hooks", set.Message) // commit-msg is a gate on the subject
	}
	return state.Approach{
		Task:  text.Hash(strings.TrimSpace(checklist.Set(s.Prompt.Text, nil))),
		Agent: text.Hash(append([]any{s.Agents.Worker.Name, s.Agents.Worker.Command}, set.Approach("agent")...)...),
		Gates: text.Hash(append([]any{gates}, set.Approach("gates")...)...),
	}
}
