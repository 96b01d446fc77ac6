package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// scopesAtTip returns a function that gives a gate's scope on the run's branch as it stands.
func (s *Session) scopesAtTip() func(template string) gate.Scope {
	scopeOf := s.scopes.At(context.Background(), cmp.Or(s.Run.Tip, s.head))
	return func(template string) gate.Scope {
		if placeholder.Has(template) {
			return gate.Scope{PerUnit: true, Sure: true, Why: "it has a placeholder"}
		}
		return scopeOf(template)
	}
}

// sharedGates are the gates and merge gates that can run without a unit.
func (s *Session) sharedGates() []string {
	var shared []string
	scopeOf := s.scopesAtTip()
	for _, command := range slices.Concat(s.approach.gates, s.Settings.MergeGate) {
		if !scopeOf(command).Sure && !slices.Contains(shared, command) {
			shared = append(shared, command)
		}
	}
	return shared
}

// describeScopes says of each gate how often it runs for a batch of units.
func (s *Session) describeScopes() (list []view.Setting) {
	commands := slices.Concat([]string{s.Settings.DoneWhen}, s.approach.gates, s.Settings.MergeGate)
	for i := range s.plan.Units {
		commands = append(commands, s.checks(&s.plan.Units[i]).Gates...)
	}
	seen, scopeOf := map[string]bool{"": true}, s.scopesAtTip()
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

// gateID is the queue's name for a gate. Gates of one name run once for a batch.
func gateID(g worker.Gate, scope gate.Scope) string {
	if !scope.PerUnit {
		return g.Command
	}
	return g.Command + "\x00" + strings.Join(g.Env, "\x00")
}

// commandOf returns the command of a gate in the queue, which is all of its name that may be shown or stored.
func commandOf(g merge.Gate) string {
	command, _, _ := strings.Cut(g.ID, "\x00")
	return command
}
