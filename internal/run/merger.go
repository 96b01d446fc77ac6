package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// An offer is a queued unit as the merger's goroutine may see it.
type offer struct {
	request         worker.Request
	commit, subject string
	blamed          *merge.Failure
}

// onMerger runs job on the merger's goroutine, and what it returns on the loop's.
func (l *loop) onMerger(stage string, job func(context.Context) (then func(), err error)) {
	ctx, cancel := context.WithCancel(l.work)
	l.cancelMerge = cancel
	l.world.Merging, l.live.Merger = true, view.Activity{Stage: stage, Since: time.Now()}
	l.mergerJob = state.MergerJob{Stage: stage, Started: journalTime()}
	l.merges <- func() {
		then, err := job(ctx)
		l.post(func() {
			defer cancel()
			l.world.Merging, l.live.Merger = false, view.Activity{}
			l.mergerJob.Ended = journalTime()
			l.journal.Note(state.Event{Time: l.mergerJob.Ended, Merger: &l.mergerJob})
			if then != nil {
				then()
			}
			// After ErrMoved, the next step follows the branch and offers the units again.
			if err != nil && ctx.Err() == nil && !errors.Is(err, merge.ErrMoved) {
				l.freeze(failure(err))
			}
		})
	}
}

func (l *loop) mergerGate(command string) {
	l.live.Merger.Action = command
	l.mergerJob.Gates = append(l.mergerJob.Gates, state.GateStart{Command: text.Head(text.Line(command), 80), At: journalTime()})
}

func (l *loop) startMerge(units []*state.Unit) {
	offers := make([]offer, len(units))
	for i, u := range units {
		offers[i] = offer{request: l.request(u), commit: u.Commit, subject: l.subject(u)}
		if f := u.Failure; f != nil && f.Merged {
			offers[i].blamed = &merge.Failure{Gate: merge.Gate{ID: f.Gate}, Reason: f.Reason, Output: f.Output}
		}
	}
	green, shared := maps.Clone(l.Run.Green), slices.Concat(l.approach.gates, l.Settings.MergeGate)
	batch := merge.Batch{Tip: l.Run.Tip, Green: func(g merge.Gate) bool { return green[g.ID] }}
	l.onMerger("landing "+text.Count(len(units), "unit"), func(ctx context.Context) (func(), error) {
		var err error
		if batch.Candidates, err = l.inspect(ctx, batch.Tip, offers); err != nil {
			return nil, err
		}
		gates := map[string][]merge.Gate{}
		for _, c := range batch.Candidates {
			gates[c.Unit] = c.Gates
		}
		batch.OnLanded = func(landings []merge.Landing) {
			passed := slices.DeleteFunc(slices.Clone(shared), func(id string) bool {
				return !slices.ContainsFunc(gates[landings[0].Unit], func(g merge.Gate) bool { return g.ID == id })
			})
			l.post(func() { l.landed(landings, passed) })
		}
		round, err := l.queue.Land(ctx, batch)
		var inherit []worker.Gate
		if f := round.Failure; f != nil && !slices.Contains(gates[round.Culprit], f.Gate) {
			for _, g := range append(round.Before, f.Gate) {
				if !slices.Contains(gates[round.Culprit], g) {
					inherit = append(inherit, l.gates[g.ID])
				}
			}
		}
		return func() { l.merged(round, inherit) }, err
	})
}

// inspect applies the guards again, trusting no worker, and finds each unit's gates.
func (l *loop) inspect(ctx context.Context, tip string, offers []offer) ([]merge.Candidate, error) {
	l.gates = map[string]worker.Gate{}
	// Any unit of the batch may change a script that the others' gates then run.
	var work []string
	for _, o := range offers {
		work = append(work, o.commit)
	}
	scopeOf := l.scopes.At(ctx, tip, work...)
	var candidates []merge.Candidate
	for _, o := range offers {
		gates, violation, err := l.local.Inspect(ctx, o.request, o.commit)
		if err != nil {
			return nil, err
		}
		if violation != "" {
			l.post(func() { l.sendBack(o.request.Unit, signed(worker.Failure{Reason: violation}), nil) })
			continue
		}
		c := merge.Candidate{Unit: o.request.Unit, Commit: o.commit, Subject: o.subject, Blamed: o.blamed}
		if c.Message, err = l.hookMessage(ctx, o); err != nil {
			return nil, err
		}
		for _, g := range gates {
			id := gateID(g, scopeOf(g.Command))
			if o.blamed != nil && o.blamed.Gate.ID == g.Command {
				o.blamed.Gate.ID = id
			}
			if _, seen := l.gates[id]; !seen {
				l.gates[id] = g
			}
			c.Gates = append(c.Gates, merge.Gate{ID: id, Late: l.gates[id].Merge})
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}

// verify is the queue's verification.
func (s *Session) verify(ctx context.Context, commit string, gates []merge.Gate) (*merge.Failure, error) {
	v := worker.Verification{Commit: commit, Timeout: s.Settings.GateTimeout, OnGate: s.onGate}
	for _, g := range gates {
		v.Gates = append(v.Gates, s.gates[g.ID])
	}
	began := time.Now()
	passed, failure, err := s.local.Verify(ctx, v)
	if failure == nil {
		s.verifyTook.Store(int64(time.Since(began)))
	}
	if err != nil || failure == nil {
		return nil, err
	}
	if err := s.diskFull(*failure); err != nil {
		return nil, err
	}
	return &merge.Failure{Gate: gates[passed], Reason: failure.Reason, Output: failure.Output}, nil
}

// mergeDir is where the queue merges files: merge drivers leave temporary files
// in their folder, which must not be the user's.
func (s *Session) mergeDir(ctx context.Context, commit string) (string, error) {
	if s.pool == nil {
		return s.repo.Root, nil
	}
	slot, err := s.pool.Acquire(ctx, worktree.Merge)
	if err != nil {
		return "", err
	}
	defer slot.Release() // the merger is its only user
	err = slot.Checkout(ctx, commit)
	if _, ok := errors.AsType[*worktree.SetupError](err); ok {
		err = nil // the files are there, and the verification will report it
	}
	return slot.Dir(), err
}

func (l *loop) landed(landings []merge.Landing, passed []string) {
	for _, landing := range landings {
		l.record(state.Event{Move: &state.Move{Unit: landing.Unit, To: state.Landed, Commit: landing.Commit}, Tip: landing.Commit})
	}
	l.markGreen(passed)
}

func (l *loop) markGreen(gates []string) {
	if gates = slices.DeleteFunc(gates, func(g string) bool { return l.Run.Green[g] }); len(gates) > 0 {
		l.record(state.Event{Green: gates})
	}
}

// merged deals with the units that a round did not land.
func (l *loop) merged(round merge.Round, inherit []worker.Gate) {
	if round.Flaky != nil {
		l.record(state.Event{Flaky: commandOf(*round.Flaky)})
	}
	if f := round.Failure; f != nil {
		if round.Culprit == "" {
			l.freeze(l.redTip(fromQueue(*f)))
		} else {
			failure := onMerged(*f)
			failure.Failure = failure.Without(l.Run.Unit(round.Culprit).LeftOut)
			l.sendBack(round.Culprit, failure, inherit)
		}
	}
	for _, r := range round.Rejections {
		l.sendBack(r.Unit, onMerged(r.Failure), nil)
	}
	for _, c := range round.Conflicts {
		l.move(sched.AfterConflict(l.Run.Unit(c.Unit), l.policy, c.Paths))
	}
}

func (l *loop) sendBack(unit string, f state.Failure, inherit []worker.Gate) {
	move := sched.AfterFailure(l.Run.Unit(unit), l.policy, f, 0)
	if last := len(inherit) - 1; last >= 0 {
		move.InheritBefore, move.Inherit = inherit[:last], &inherit[last]
	}
	l.move(move)
}

func fromQueue(f merge.Failure) worker.Failure {
	return worker.Failure{Reason: f.Reason, Gate: commandOf(f.Gate), Output: f.Output}
}

// onMerged is a unit's failure that showed only in the queue.
func onMerged(f merge.Failure) state.Failure {
	failure := signed(fromQueue(f))
	failure.Merged, failure.Reason = true, f.Reason+" on the merged result"
	return failure
}
