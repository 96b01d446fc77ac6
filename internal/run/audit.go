package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// noteKept journals the caches that a gate of the merger's starts with, so that the audit is due after a crash too.
func (l *loop) noteKept(paths []string) {
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, known := slices.BinarySearch(l.Run.Kept, path)
		return known
	})
	if len(paths) > 0 {
		l.record(state.Event{Kept: paths})
	}
}

// tipGates are the gates that the tip has passed and that need no unit. since is where they began to hold.
func (l *loop) tipGates() (commands []string, since string) {
	s, tip, step := l.Setup, l.Run.Tip, sched.AuditedStep(l.Run)
	if step == nil {
		return s.SharedGates(tip), l.Run.Base
	}
	scopeOf := s.ScopesAt(tip)
	return slices.DeleteFunc(s.Checks(s.Unit(step.ID), tip).Gates, func(command string) bool { return scopeOf(command).Sure }), step.Landing
}

// startAudit runs the trials that sched.Audit asks for, in the merger's turn.
func (l *loop) startAudit() {
	commands, since := l.tipGates()
	var ratchets []string
	if sched.AuditedStep(l.Run) == nil {
		ratchets = l.Setup.SharedRatchets()
	}
	tip, kept, earlier, timeout := l.Run.Tip, l.Run.Kept, l.Run.Audit, l.Setup.Settings.GateTimeout
	flaky, ownGates := sched.Flaky(l.Run), l.ownGates()
	l.onMerger("auditing", func(ctx context.Context) (func(), error) {
		commits, err := l.env.Branch.Commits(ctx, since, tip)
		var first *worker.Failure
		var own []worker.Gate
		if err == nil {
			own, err = ownGates(ctx)
		}
		onlyAtTip := func(command string) bool {
			return slices.Contains(ratchets, command) || slices.ContainsFunc(own, func(g worker.Gate) bool { return g.Command == command })
		}
		verdict := sched.Audit(kept, earlier, append([]string{since}, commits...), func(t sched.Trial) bool {
			gates := asGates(commands)
			if t.Commit == tip {
				// A ratchet is compared with what the merger found there, which is not kept for older commits. Those may lack a unit's files too.
				gates = slices.Concat(asRatchets(ratchets), gates, own)
			}
			if err != nil || t.Commit != tip && onlyAtTip(first.Gate) {
				return true // which ends the search
			}
			var report worker.GateReport
			request := worker.GateRequest{Commit: t.Commit, Fresh: t.Fresh, AnyWorktree: !t.Fresh, Without: t.Without, Base: t.Commit, Gates: gates, Timeout: timeout}
			if t.Fresh && len(flaky) > 0 { // in any other worktree, a pass may be a cache's doing
				request.Reruns = &worker.Reruns{Flaky: flaky, Later: true}
			}
			report, err = l.env.Local.RunGates(ctx, request, worker.GateWatcher{OnStart: l.onGate})
			_, failure := report.FirstFailure()
			if failure != nil && err == nil {
				err = l.env.Host.DiskFull(*failure)
			}
			if first == nil {
				first = failure
			}
			return failure == nil
		})
		if err != nil {
			return nil, err
		}
		if first != nil && onlyAtTip(first.Gate) {
			verdict.FirstBad = ""
		}
		return func() { l.audited(verdict, first) }, nil
	})
}

func (l *loop) audited(v sched.Verdict, failure *worker.Failure) {
	e := state.Event{Audit: &v.Audit}
	if v.Flaky {
		e.Flaky = failure.Gate
	}
	if l.record(e); !v.Passed {
		l.stopLanding(sched.AuditPause(l.Run, v, *failure))
	}
}
