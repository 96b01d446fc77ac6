package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// followBase plans again if the branch, which somebody has just moved, stands on a new base.
func (l *loop) followBase() error {
	base, err := l.env.Branch.Base(l.ctx, l.Run)
	if err != nil || base == l.Run.Base {
		return err
	}
	plan, err := l.Setup.Source.Plan(l.ctx, l.Run, base)
	if err == nil {
		err = l.Setup.CheckTemplates(plan, l.Run.Tip)
	}
	if err != nil {
		return fmt.Errorf("cannot plan on the new base, %.10s: %w", base, err)
	}
	l.watch.next, l.watch.base = &plan, base
	l.world.Replanning = !l.replan()
	return nil
}

// describeNewBase tells the user what a plan on a new base changes. It comes before that is recorded.
// unchecked says that a dry run leaves out the recheck.
func describeNewBase(r *state.Run, base string, specs []state.Spec, unchecked bool) string {
	var added, changed, deleted []string
	for _, spec := range specs {
		switch u := r.Unit(spec.ID); {
		case u == nil:
			added = append(added, spec.ID)
		case spec.Deleted && !u.Deleted:
			deleted = append(deleted, spec.ID)
		case !slices.Equal(spec.Files, u.Files):
			changed = append(changed, spec.ID)
		}
	}
	lines := []string{fmt.Sprintf("The base of %s moves from %.10s to %.10s.", r.Branch, r.Base, base)}
	for i, ids := range [][]string{added, changed, deleted} {
		if len(ids) > 0 {
			lines = append(lines, "  "+[]string{"New units", "Units that follow their files", "Units whose files were deleted"}[i]+": "+text.List(ids))
		}
	}
	if unchecked && slices.ContainsFunc(r.Units, sched.ClaimsDone) {
		lines = append(lines, "  A dry run does not look whether finished files fail --done-when or have findings again; those that do will be pending too.")
	}
	return strings.Join(lines, "\n")
}

// ownGates returns what lists the gates that need a unit, for all that have landed, if those have not passed on the run's base.
func (l *loop) ownGates() func(context.Context) ([]worker.Gate, error) {
	s, base, tip := l.Setup, l.Run.Base, l.Run.Tip
	var units []state.Spec
	for _, u := range sched.Regated(l.Run) {
		units = append(units, u.Spec)
	}
	return func(ctx context.Context) ([]worker.Gate, error) { return s.OwnGates(ctx, units, base, tip) }
}

// startRecheck looks at the units' files on the tip, in the merger's turn.
func (l *loop) startRecheck() {
	s, base, tip := l.Setup, l.Run.Base, l.Run.Tip
	var units []state.Spec
	var done []string
	for _, u := range l.Run.Units {
		if u.Kind == state.Files && !u.Deleted {
			units = append(units, u.Spec)
		}
		if sched.ClaimsDone(u) {
			done = append(done, u.ID)
		}
	}
	l.onMerger("checking "+text.Count(len(done), "unit"), func(ctx context.Context) (func(), error) {
		checks, err := s.FileChecks(ctx, units, base, tip)
		if err != nil {
			return nil, err
		}
		offences, b, err := l.findOffences(ctx, s, tip, done, checks)
		if err != nil {
			return nil, err
		}
		seen := make(map[string]sched.Sighting, len(checks))
		for id, check := range checks {
			seen[id] = sched.Sighting{Files: check.Files, Offence: offences[id]}
		}
		return func() { l.rechecked(seen, b) }, nil
	})
}

// findOffences says, by id, why units are not done on tip. The baseline has what kept it from telling.
func (l *loop) findOffences(ctx context.Context, s *setup.Setup, tip string, ids []string, checks map[string]setup.FileCheck) (offences map[string]string, b sched.Baseline, err error) {
	counts := map[string]int{}
	if s.Spec.ErrorsFrom != "" && len(ids) > 0 {
		request := worker.FindingsRequest{Commit: tip, Command: s.Spec.ErrorsFrom, Timeout: s.Settings.GateTimeout}
		if err := l.readRatchets(ctx, []worker.FindingsRequest{request}, &b); err != nil || b.Setup != nil || b.Unreadable != nil {
			return nil, b, err
		}
		findings, _ := l.env.Local.KnownFindings(ctx, request) // they have just been read
		for _, f := range findings {
			counts[f.File]++
		}
	}
	offences = map[string]string{}
	var asked []string
	var gates []worker.Gate
	for _, id := range ids {
		if c := checks[id]; (state.Spec{Files: c.Files}).CountIn(counts) > 0 {
			offences[id] = "it has findings again"
		} else if c.DoneWhen != nil {
			asked, gates = append(asked, id), append(gates, *c.DoneWhen)
		}
	}
	// Another worktree is worth its set-up only for many commands.
	const fewest, mostWorktrees = 100, 4
	size := max(fewest, len(gates)/min(s.Settings.Jobs, mostWorktrees)+1)
	parts := slices.Collect(slices.Chunk(gates, size))
	reports := make([]worker.GateReport, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	for i, part := range parts {
		group.Go(func() (err error) {
			reports[i], err = l.env.Local.RunGates(ctx, worker.GateRequest{Commit: tip, Gates: part, Timeout: s.Settings.GateTimeout, KeepGoing: true}, worker.GateWatcher{})
			return err
		})
	}
	err = group.Wait()
	for i, report := range reports {
		if report.Setup != nil {
			b.Setup = report.Setup
		}
		for j, v := range report.Verdicts {
			if v.Failure != nil {
				offences[asked[i*size+j]], err = "--done-when fails again", errors.Join(err, l.env.Host.DiskFull(*v.Failure))
			}
		}
	}
	return offences, b, err
}

func (l *loop) rechecked(seen map[string]sched.Sighting, b sched.Baseline) {
	if b.Setup != nil || b.Unreadable != nil {
		l.judgeBaseline(b)
		return
	}
	moves, done := sched.Recheck(l.Run, seen)
	var again []string
	for _, m := range moves {
		if m.To == state.Pending {
			again = append(again, m.Unit)
		}
	}
	if len(again) > 0 {
		l.note("No longer done on the new base, and pending again: " + text.List(again))
	}
	l.move(moves...)
	l.record(state.Event{Recheck: &done})
	l.noteFindings(l.Run.Tip)
}
