package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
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
	landed := l.Run.In(state.Landed)
	last := landed[len(landed)-1]
	if last.Kind != state.Before && last.Kind != state.After {
		return l.sharedGates(), l.Run.Base
	}
	// The steps around a migration have gates of their own, and may leave the run's red.
	scopeOf := l.scopesAtTip()
	return slices.DeleteFunc(l.checks(l.units[last.ID]).Gates, func(command string) bool { return scopeOf(command).Sure }), last.Landing
}

// startAudit runs the trials that sched.Audit asks for, in the merger's turn.
func (l *loop) startAudit() {
	commands, since := l.tipGates()
	tip, kept, earlier := l.Run.Tip, l.Run.Kept, l.Run.Audit
	l.onMerger("auditing", func(ctx context.Context) (func(), error) {
		log, err := l.repo.Log(ctx, since, tip, "")
		commits := []string{since}
		for _, c := range log {
			commits = append(commits, c.ID)
		}
		var first *worker.Failure
		verdict := sched.Audit(kept, earlier, commits, func(t sched.Trial) bool {
			if err != nil {
				return true // which ends the search
			}
			var failure *worker.Failure
			_, failure, err = l.local.Verify(ctx, worker.Verification{Commit: t.Commit, Fresh: t.Fresh, Without: t.Without,
				Gates: asGates(commands), Timeout: l.Settings.GateTimeout, OnGate: l.onGate})
			if failure != nil && err == nil {
				err = l.diskFull(*failure)
			}
			if first == nil {
				first = failure
			}
			return failure == nil
		})
		if err != nil {
			return nil, err
		}
		return func() { l.audited(verdict, first) }, nil
	})
}

func (l *loop) audited(v sched.Verdict, failure *worker.Failure) {
	e := state.Event{Audit: &v.Audit}
	if v.Flaky {
		e.Flaky = failure.Gate
	}
	if l.record(e); v.Passed {
		return
	}
	r := l.Run
	lines := []string{fmt.Sprintf("%s at the tip of %s (%.10s), which failed twice in a new worktree", failure.Reason, r.Branch, r.Tip)}
	if failure.Output != "" {
		lines[0] += ":\n" + text.Indent(finding.Brief(failure.Output, 30, 4000), "    ")
	}
	switch i := slices.IndexFunc(r.Units, func(u *state.Unit) bool { return u.Landing == v.FirstBad }); {
	case v.FirstBad == r.Base:
		lines = append(lines, fmt.Sprintf("It fails there without any unit's work too (%.10s).", r.Base))
	case i < 0:
		lines = append(lines, fmt.Sprintf("The first bad commit is %.10s, which no unit made.", v.FirstBad))
	default:
		lines = append(lines, fmt.Sprintf("The first bad unit is %s (%.10s).", text.Name(r.Units[i].ID), v.FirstBad))
	}
	if len(v.Caches) > 0 {
		lines = append(lines, "The cache at fault is "+text.List(v.Caches)+": the gates passed only with what an earlier commit left there. "+
			"If --keep names it, take it out; if not, have the gate delete it first.")
	} else {
		lines = append(lines, "No one cache explains it; the merger's worktree kept "+text.List(r.Kept)+".")
	}
	l.freeze(&state.Stop{State: state.Paused, Reason: state.PauseAudit, Detail: strings.Join(lines, "\n")})
}
