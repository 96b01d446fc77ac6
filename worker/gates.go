package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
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
}

func (c Checks) commands() []string {
	if c.DoneWhen == "" {
		return c.Gates
	}
	return append([]string{c.DoneWhen}, c.Gates...)
}

func (l *Local) unitEnv(r Request, files []string) []string {
	file := ""
	if len(files) > 0 {
		file = files[0]
	}
	return []string{"RALPH_UNIT=" + r.Unit, "RALPH_FILE=" + file, "RALPH_ATTEMPT=" + strconv.Itoa(r.Attempt), "RALPH_PROMPT_FILE=" + l.logs.Prompt(r.Key)}
}

// gates fills in commands for a unit whose files are as named in commit.
func (l *Local) gates(ctx context.Context, r Request, files []string, commit string, commands []string) ([]Gate, error) {
	values := placeholder.Values{ID: r.Unit, Files: files, Pkg: placeholder.Pkg(func(name string) bool {
		_, err := l.repo.Read(ctx, commit+":"+name)
		return err == nil
	})}
	gates := make([]Gate, len(commands))
	for i, template := range commands {
		command, err := placeholder.Command(template, values)
		if err != nil {
			return nil, reject(err.Error(), "") // the unit's renames took the value away
		}
		gates[i] = Gate{Command: command, Env: l.unitEnv(r, files)}
	}
	return gates, ctx.Err()
}

// Inspect applies the guards to commit, which is r's work, and returns the gates
// that it must pass: DoneWhen, Gates, MergeGates, Inherited. violation says, in one
// line, what the guards object to. It runs nothing.
func (l *Local) Inspect(ctx context.Context, r Request, commit string) (gates []Gate, violation string, err error) {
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
	gates, err = l.gates(ctx, r, gate.Renamed(r.Files, changes), commit, slices.Concat(r.Checks.commands(), r.Checks.MergeGates))
	if rejected, ok := errors.AsType[*rejection](err); ok {
		return nil, rejected.Reason, nil
	} else if err != nil {
		return nil, "", err
	}
	for i := len(r.Checks.commands()); i < len(gates); i++ {
		gates[i].Merge = true
	}
	gates = slices.Concat(gates, r.Checks.Inherited)
	rules := gate.Rules{Own: r.Files, Protect: r.Checks.Protect, Allow: r.Checks.Allow, KeepConfig: r.Checks.KeepConfig}
	for _, g := range gates {
		if !r.Checks.FreeGates {
			rules.Gates = append(rules.Gates, g.Command)
		}
	}
	violation, err = gate.Guard(ctx, l.repo, base, changes, rules)
	return gates, violation, err
}

func setupFailure(e *worktree.SetupError) Failure {
	return Failure{Reason: e.Error(), Gate: e.Command, Output: finding.Extract(e.Output)}
}

// runGate returns a nil Failure when the gate passes.
func runGate(ctx context.Context, slot *worktree.Slot, log *logfile.Log, g Gate, timeout time.Duration) (*Failure, error) {
	_, failure, err := runCommand(ctx, slot, log, g, timeout)
	return failure, err
}

func runCommand(ctx context.Context, slot *worktree.Slot, log *logfile.Log, g Gate, timeout time.Duration) (string, *Failure, error) {
	section := log.Section("$ " + g.Command)
	exit, err := slot.Run(ctx, worktree.Command{Args: proc.Shell(g.Command), Env: g.Env, Stdout: section, Timeout: timeout})
	output := section.End()
	ending := fmt.Sprintf("exited %d", exit.Code)
	switch {
	case exit.Canceled:
		return "", nil, ctx.Err()
	case err != nil:
		return "", nil, err
	case exit.TimedOut:
		ending = "timed out after " + text.Duration(timeout)
	case exit.Code == 0:
		return output, nil, nil
	}
	label := g.Label
	if label == "" {
		label = "gate"
	}
	// Paths from the root mean the same in every worktree.
	output = strings.ReplaceAll(section.Captured(), slot.Dir()+"/", "")
	reason := fmt.Sprintf("%s `%s` %s", label, text.Head(text.Line(g.Command), 300), ending)
	return output, &Failure{Reason: secret.Mask(reason), Gate: g.Command, Output: finding.Extract(output)}, nil
}
