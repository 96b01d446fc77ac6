package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// SlowGate is how long a gate may take before it is worth running less often.
const SlowGate = 30 * time.Second

// A baseline is how the shared gates fare on the branch's tip.
type baseline struct {
	green []string
	red   []worker.Failure
	// setup is the set-up command's failure, if it came to no gate at all.
	setup *worker.Failure
	hints []string
	// differences says why what failed might pass in the checkout.
	differences string
}

func (l *loop) baselineGates() []string {
	if l.Settings.NoBaseline || l.onlyAfterIsLeft() {
		return nil
	}
	return l.sharedGates()
}

func (l *loop) startBaseline() {
	commands, tip, gates := l.baselineGates(), l.Run.Tip, l.approach.gates
	if len(commands) == 0 {
		l.world.Unchecked, l.again = false, true
		if len(gates)+len(l.Settings.MergeGate) > 0 {
			// The first landing will need the merger's worktree.
			l.onMerger("preparing", func(ctx context.Context) (func(), error) {
				_, err := l.mergeDir(ctx, tip)
				return nil, err
			})
		}
		return
	}
	l.prepareWorktrees(1)
	l.onMerger("baseline", func(ctx context.Context) (func(), error) {
		var b baseline
		var began time.Time
		var total time.Duration
		// One list, since a gate may use what an earlier one built.
		_, setup, err := l.local.Verify(ctx, worker.Verification{Commit: tip, Gates: asGates(commands), Timeout: l.Settings.GateTimeout,
			OnGate: func(g worker.Gate) { began = time.Now(); l.onGate(g) },
			OnResult: func(g worker.Gate, failure *worker.Failure) {
				if failure != nil {
					b.red = append(b.red, *failure)
				} else {
					b.green = append(b.green, g.Command)
				}
				took := time.Since(began)
				total += took
				l.verifyTook.Store(int64(total))
				if took > SlowGate && slices.Contains(gates, g.Command) {
					b.hints = append(b.hints, fmt.Sprintf("`%s` took %s and runs for every unit; as a --merge-gate it would run once per batch.", text.Line(g.Command), text.Duration(took)))
				}
			}})
		if err != nil {
			return nil, err
		}
		failures := b.red
		if b.setup = setup; setup != nil {
			failures = []worker.Failure{*setup}
		}
		for _, f := range failures {
			if err := l.diskFull(f); err != nil {
				return nil, err
			}
		}
		if len(failures) > 0 {
			b.differences = l.differences(ctx, worktree.Merge, printed(failures...))
		}
		return func() { l.judgeBaseline(b) }, nil
	})
}

func asGates(commands []string) []worker.Gate {
	gates := make([]worker.Gate, len(commands))
	for i, command := range commands {
		gates[i].Command = command
	}
	return gates
}

// printed is the commands that failed, with their output.
func printed(failures ...worker.Failure) string {
	var all strings.Builder
	for _, f := range failures {
		all.WriteString(f.Gate + "\n" + f.Output + "\n")
	}
	return all.String()
}

// onlyAfterIsLeft reports whether the run's gates have no unit left to judge.
func (l *loop) onlyAfterIsLeft() bool {
	last := l.Run.Units[len(l.Run.Units)-1]
	return last.Kind == state.After && (last.Ready() || last.State == state.Queued)
}

func (l *loop) judgeBaseline(b baseline) {
	l.world.Unchecked = false
	l.Notes = append(l.Notes, b.hints...)
	l.markGreen(b.green)
	red := func(failures ...worker.Failure) *state.Stop {
		stop := l.redTip(failures...)
		// A gate that has passed in the worktree before is not red for being there.
		if slices.ContainsFunc(failures, func(f worker.Failure) bool { return !l.Run.Green[f.Gate] }) {
			stop.Detail += b.differences
		}
		return stop
	}
	switch {
	case b.setup != nil:
		l.refuse(red(*b.setup), "If it fails in a fresh clone too, fix it, or name the right command with --setup.")
	case len(b.red) > 0 && !l.policy.Alike:
		// Stories and tasks often start red by design; a gate that has turned red is another matter.
		if l.red = b.red; slices.ContainsFunc(b.red, func(f worker.Failure) bool { return l.Run.Green[f.Gate] }) {
			l.freeze(red(b.red...))
		} else {
			l.Warnings = append(l.Warnings, red(b.red...).Detail+"\nThe agent is told, and its work must make that pass.")
		}
	case len(b.red) > 0:
		l.refuse(red(b.red...), "No unit could land. Our worktree holds the commit, its dependencies and what --copy and --setup add.\n"+
			"If the gate fails in your checkout too, commit a fix, narrow the gate with a placeholder such as {file}, or pass --no-baseline.")
	}
}

// refuse pauses the run, as a fault of its set-up if no agent has started.
func (l *loop) refuse(stop *state.Stop, remedy string) {
	l.freeze(stop)
	if !l.agentStarted {
		l.refusal = Refusal{errors.New(stop.Detail + "\n" + remedy)}
	}
}

// redTip is the pause for gates that fail on the branch itself.
func (l *loop) redTip(failures ...worker.Failure) *state.Stop {
	var parts []string
	for _, f := range failures {
		part := fmt.Sprintf("%s at the tip of %s (%.10s), without any unit's work", f.Reason, l.Run.Branch, l.Run.Tip)
		if l.Run.Green[f.Gate] {
			part += "; it passed there before"
		}
		if f.Output != "" {
			part += ":\n" + text.Indent(finding.Brief(f.Output, 30, 4000), "    ")
		}
		parts = append(parts, part)
	}
	return &state.Stop{State: state.Paused, Reason: state.PauseBaseline, Detail: strings.Join(parts, "\n")}
}
