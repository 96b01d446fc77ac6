package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

func (l *loop) baselineGates() []string {
	if !sched.RunsBaseline(l.Run, l.policy()) {
		return nil
	}
	return l.Setup.SharedGates(l.Run.Tip)
}

// baselineRatchets are read even with --no-baseline, since no work could be judged without that.
func (l *loop) baselineRatchets() []worker.FindingsRequest {
	if sched.OnlyLastStepLeft(l.Run) {
		return nil
	}
	return l.findingsRequests(l.Run.Tip)
}

func (l *loop) startBaseline() {
	commands, tip, s := l.baselineGates(), l.Run.Tip, l.Setup
	ratchets := l.baselineRatchets()
	if len(commands)+len(ratchets) == 0 {
		l.world.NeedsBaseline, l.again = false, true
		if len(s.Gates.Commands)+len(s.Settings.MergeGate)+len(s.Ratchets()) > 0 {
			l.onMerger("preparing", func(ctx context.Context) (func(), error) { return nil, l.env.Merger.Prepare(ctx, tip) })
		}
		return
	}
	l.prepareWorktrees(1)
	reruns := &worker.Reruns{Flaky: sched.Flaky(l.Run)}
	l.onMerger("baseline", func(ctx context.Context) (func(), error) {
		// One list, since a gate may use what an earlier one built.
		report, err := l.env.Local.RunGates(ctx, worker.GateRequest{Commit: tip, Gates: asGates(commands), Timeout: s.Settings.GateTimeout, KeepGoing: true, Reruns: reruns},
			worker.GateWatcher{OnStart: l.onGate})
		if err != nil {
			return nil, err
		}
		b := sched.Baseline{Setup: report.Setup}
		if b.Setup == nil {
			if err := l.readRatchets(ctx, ratchets, &b); err != nil {
				return nil, err
			}
		}
		var green, hints []string
		var total time.Duration
		for _, v := range report.Verdicts {
			if v.Failure != nil {
				b.Red = append(b.Red, *v.Failure)
			} else {
				green = append(green, v.Gate.Command)
			}
			if total += v.Took; v.Took > setup.SlowGate && slices.Contains(s.Gates.Commands, v.Gate.Command) {
				hints = append(hints, fmt.Sprintf("`%s` took %s and runs for every unit; as a --merge-gate it would run once per batch.", text.Line(v.Gate.Command), text.Duration(v.Took)))
			}
		}
		failures, printed := slices.Concat(b.Unreadable, b.Red), ""
		if b.Setup != nil {
			failures = []worker.Failure{*b.Setup}
		}
		for _, f := range failures {
			if err := l.env.Host.DiskFull(f); err != nil {
				return nil, err
			}
			printed += f.Gate + "\n" + f.Output + "\n"
		}
		if len(failures) > 0 {
			b.Differences = l.env.Host.Differences(ctx, worktree.Merge, printed)
		}
		tests := testCounts(report.Verdicts, func(i int) bool { return !s.ScopesAt(tip)(commands[i]).PerUnit })
		return func() {
			l.observed("", Observation{Flakes: report.Flakes, Commit: tip, Tests: tests})
			l.world.NeedsBaseline, l.world.Took.Verification = false, total
			l.Notes = append(l.Notes, hints...)
			l.markGreen(green)
			if b.Setup == nil && len(b.Unreadable)+len(b.Red) == 0 || !s.SameTask {
				l.noteFindings(tip)
			}
			l.judgeBaseline(b)
		}, nil
	})
}

func (l *loop) judgeBaseline(b sched.Baseline) {
	j := sched.JudgeBaseline(l.Run, l.policy(), b)
	if l.world.Red = nil; j.Warning != "" {
		l.world.Red = b.Red
	}
	l.warn(j.Warning)
	if l.stopLanding(j.Pause); j.Remedy != "" && !l.workers.agentStarted {
		l.refusal = Refusal{errors.New(j.Pause.Detail + "\n" + j.Remedy)}
	}
}

func asGates(commands []string) []worker.Gate {
	gates := make([]worker.Gate, len(commands))
	for i, command := range commands {
		gates[i].Command = command
	}
	return gates
}
