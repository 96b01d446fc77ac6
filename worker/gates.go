package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/guard"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Gate is a shell command, its placeholders filled in, that must exit 0.
type Gate struct {
	Command string `json:"command"`
	// Env names the unit that the command is run for.
	Env []string `json:"env,omitempty"`
	// Merge is set for one that runs only on merged results.
	Merge bool `json:"merge,omitempty"`
	// Label is what messages call the command; the default is "gate".
	Label string `json:"label,omitempty"`
	// Ratchet is set for one that may exit otherwise, and must report no finding that the base lacks.
	Ratchet bool `json:"ratchet,omitempty"`
	// BaseCommand is set for a ratchet with placeholders, and has the unit's files as the base names them.
	BaseCommand string `json:"base_command,omitempty"`
}

func (c Checks) commands() []string {
	if c.DoneWhen == "" {
		return c.Gates
	}
	return append([]string{c.DoneWhen}, c.Gates...)
}

func (l *Local) unit(r Request) gate.Unit {
	return gate.Unit{ID: r.Unit, Files: r.Files, Attempt: r.Attempt, PromptFile: l.logs.Prompt(r.Key)}
}

// fill fills in templates for r's files as they are named in commit, which made changes.
func (l *Local) fill(ctx context.Context, r Request, commit string, changes []git.Change, templates ...string) ([]Gate, error) {
	filled, err := l.unit(r).Gates(templates, changes, l.repo.ExistsIn(ctx, commit))
	if err != nil {
		return nil, reject(err.Error(), "") // the unit's renames took the value away
	}
	return publicGates(filled), ctx.Err()
}

func publicGates(gates []gate.Gate) []Gate {
	converted := make([]Gate, len(gates))
	for i, g := range gates {
		converted[i] = Gate(g)
	}
	return converted
}

func internalGates(gates []Gate) (converted []gate.Gate) {
	for _, g := range gates {
		converted = append(converted, gate.Gate(g))
	}
	return converted
}

// Inspect applies the guards to commit, which is r's work, and returns the gates
// that it must pass: DoneWhen, Ratchets, Gates, MergeGates, Inherited. violation says, in one
// line, what the guards object to. It runs nothing.
func (l *Local) Inspect(ctx context.Context, r Request, commit string) (gates []Gate, violation string, err error) {
	if !l.open.Load() {
		return nil, "", errNotOpen
	}
	base := commit
	if commit != r.Base {
		c, err := l.repo.ReadCommit(ctx, commit)
		if err != nil {
			return nil, "", err
		}
		base = c.Parent
	}
	changes, err := l.repo.Changes(ctx, base, commit)
	if err != nil {
		return nil, "", err
	}
	gates, err = l.fill(ctx, r, commit, changes, slices.Concat(r.Checks.commands(), r.Checks.MergeGates)...)
	ratchets, ratchetErr := l.fillRatchets(ctx, r, commit, changes)
	err = cmp.Or(err, ratchetErr)
	if rejected, ok := errors.AsType[*rejection](err); ok {
		return nil, rejected.Reason, nil
	} else if err != nil {
		return nil, "", err
	}
	for i := len(r.Checks.commands()); i < len(gates); i++ {
		gates[i].Merge = true
	}
	doneWhen := len(r.Checks.commands()) - len(r.Checks.Gates)
	gates = slices.Concat(gates[:doneWhen], ratchets, gates[doneWhen:], r.Checks.Inherited)
	rules := guard.Rules{Own: r.Files, Protect: r.Checks.Protect, Allow: r.Checks.Allow, KeepConfig: r.Checks.KeepConfig, Burndown: r.Checks.burndown() != nil}
	for _, g := range gates {
		if !r.Checks.FreeGates {
			rules.Gates = append(rules.Gates, g.Command)
		}
	}
	violation, err = guard.Check(ctx, l.repo, base, changes, rules)
	return gates, violation, err
}

// checkout puts commit in a slot, and returns the failure of its set-up command, if that fails.
func checkout(ctx context.Context, slot *worktree.Slot, commit string) (*Failure, error) {
	err := slot.Checkout(ctx, commit)
	if e, ok := errors.AsType[*worktree.SetupError](err); ok {
		return &Failure{Reason: e.Error(), Gate: e.Command, Output: finding.Extract(e.Output)}, nil
	}
	return nil, err
}

func runnerIn(slot *worktree.Slot, log *logfile.Log, timeout time.Duration) gate.Runner {
	return gate.Runner{Dir: slot.Dir(), Log: log, Timeout: timeout, Exec: func(ctx context.Context, s proc.Spec) (proc.Exit, error) {
		exit, err := slot.Run(ctx, worktree.Command{Args: s.Args, Env: s.Env, Stdout: s.Stdout, Timeout: s.Timeout})
		return proc.Exit(exit), err
	}}
}

// failureOf returns the first failure among verdicts, or nil.
func failureOf(verdicts ...gate.Verdict) *Failure {
	for _, v := range verdicts {
		if !v.Passed {
			return &Failure{Reason: v.Reason, Gate: v.Gate.Command(), Output: v.Output}
		}
	}
	return nil
}
