package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/agent/check"
	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// An attempt is one Request on its way to a Result. Its steps return a
// *rejection when the work is at fault.
type attempt struct {
	*Local
	request Request
	report  func(Progress)
	result  Result

	// What it holds.

	admission *worktreeRequest
	slot      *worktree.Slot
	log       *logfile.Log
	// check is the model's check script.
	check *check.Script
	// comparer runs the gates.
	comparer *comparer

	// The work.

	// work is the commit in the worktree: the base, or a child of it with changes.
	work    string
	changes []git.Change
	// conflicts are the files in which git could not merge the earlier edits, now or in an earlier attempt.
	conflicts []string
	// conflictsWith names the work on the other side of them.
	conflictsWith []string
	// priorDropped says that the earlier edits conflict, and the agent is none that could resolve that.
	priorDropped bool
	// stale are the lockfiles still to be regenerated, and lost those whose earlier change the agent must repeat.
	stale, lost []string
	stranded    worktree.Stranded

	// How the agent and the gates went.

	// notDone is how DoneWhen failed before the agent started.
	notDone *Failure
	// finished says that the agent came to its own end, and unclaimed that it has more iterations to do.
	finished, unclaimed bool
	// oldClaimTime is when the claim file was written, before the agent started.
	oldClaimTime time.Time
	// denied is what the model was not permitted.
	denied []agent.Denial
	// noEdits says that it left the work as it had found it.
	noEdits bool
	// gateOutput is the end of what the gates printed, for the verifier.
	gateOutput string
	// scriptFailure is the signature of the check script's last failure.
	scriptFailure string
}

func (a *attempt) enterStage(stage Stage, action string) {
	spans, next := a.result.Spans, Span{Stage: stage, Start: time.Now().Truncate(time.Millisecond)}
	if stage == StageGate {
		next.Command = text.Head(action, 200)
	}
	entered := len(spans) == 0 || spans[len(spans)-1].Stage != stage
	if entered || spans[len(spans)-1].Command != next.Command {
		a.result.Spans = append(spans, next)
	}
	if entered {
		a.worktreeLimiter.setStage(a.admission, stage, 0)
	}
	a.reportProgress(stage, action)
}

func (a *attempt) reportProgress(stage Stage, action string) {
	a.report(Progress{Stage: stage, Action: action, Usage: a.result.Usage, Windows: a.result.Windows})
}

func (a *attempt) runInSlot(ctx context.Context) (err error) {
	queue := a.queue(a.request.Known.Serial)
	if a.log, err = logfile.Create(a.logs.Log(a.request.Key)); err != nil {
		return err
	}
	if a.request.Base, err = a.repo.Resolve(ctx, a.request.Base); err != nil {
		return fmt.Errorf("no commit to start on: %w", err)
	}
	select {
	case <-a.admission.granted:
	case <-ctx.Done():
		return ctx.Err()
	}
	admitted := time.Now()
	if a.slot, err = a.pool.Acquire(ctx, worktree.Work); err != nil {
		return err
	}
	defer a.slot.Release()
	a.comparer = &comparer{local: a.Local, slot: a.slot, log: a.log, timeout: a.request.Checks.Timeout, rules: a.request.Checks.Ratchets, turn: turn.Turn{Queue: queue}}

	if err := a.prepare(ctx); err != nil {
		return err
	}
	a.worktreeLimiter.setStage(a.admission, StagePrepare, time.Since(admitted))
	if err := a.readBase(ctx); err != nil {
		return err
	}
	if done, err := a.alreadyDone(ctx); err != nil {
		return err
	} else if done {
		a.result.Outcome = Skipped
		return nil
	}
	if a.request.NoAgent && len(a.conflicts)+len(a.lost) > 0 {
		return reject(Conflicting+text.List(append(a.conflicts, a.lost...)), "")
	} else if a.request.NoAgent && !a.changed() {
		return reject("nothing differs from the branch", "")
	}
	before := a.work
	unclaimed := a.request.Iteration != nil && a.request.Iteration.Unclaimed
	if (a.request.SkipAgent || unclaimed) && a.work != a.request.Base && len(a.conflicts) == 0 {
		if a.request.NoAgent {
			a.log.Printf("Checking work that was done by hand.")
		} else {
			a.log.Printf("The agent had finished; checking its work.")
		}
		a.result.AgentDone, a.result.Unclaimed = !unclaimed, unclaimed
		a.finished, a.unclaimed, before = true, unclaimed, a.request.Base // where that agent began is not known
		// Without a checkpoint, a second crash would hand the finished work to an agent again.
		if err = a.writeCheckpoint(); err == nil {
			err = a.saveWork(ctx)
		}
	} else if err = a.runAgent(ctx); err == nil && !a.finished {
		return a.keepConflicts(ctx, before)
	}
	if err != nil {
		return err
	}
	if err := a.checkWork(ctx); err != nil || !a.unclaimed {
		return err
	}
	now, err := a.repo.Changes(ctx, before, a.work)
	if err != nil {
		return err
	}
	if len(now) == 0 {
		return reject("the agent changed nothing and has not claimed completion", "")
	}
	return &rejection{Failure{Reason: "the gates pass, and the agent has not claimed completion yet", Headway: true}}
}

// prepare checks out the base with any earlier edits on top.
func (a *attempt) prepare(ctx context.Context) error {
	r := a.request
	a.work = r.Base
	if r.Prior != "" {
		if err := a.applyPrior(ctx); err != nil {
			return err
		}
	}
	err := a.slot.Checkout(ctx, a.work)
	if setup, ok := errors.AsType[*worktree.SetupError](err); ok {
		if a.work != r.Base {
			return nil // the earlier edits broke it, and the agent is here to fix them
		}
		return fmt.Errorf("%w in a new worktree; fix it, or name the right command with --setup\n%s", err, text.Tail(setup.Output, 20, 2000))
	}
	return err
}

func (a *attempt) alreadyDone(ctx context.Context) (bool, error) {
	r := a.request
	switch {
	case !r.SkipIfDone || len(a.ownFindings()) > 0:
		return false, nil
	case r.Checks.DoneWhen == "" && r.Checks.burndown() != nil:
		a.result.Failure.Reason = "it has no findings left"
		return true, nil
	case r.Checks.DoneWhen == "" || a.work != r.Base:
		return false, nil
	}
	if err := a.tryDoneWhen(ctx); err != nil || a.notDone == nil {
		return err == nil, err
	}
	return false, a.slot.Checkout(ctx, a.work)
}

// beginEdits tells the slot whose edits follow, so that they can be saved after a crash.
func (a *attempt) beginEdits(ctx context.Context) error {
	return a.slot.Begin(ctx, worktree.Owner{Ref: a.request.Ref, Base: a.request.Base, Drop: a.request.Dropped()})
}

// setWork makes the work a commit of tree on the base.
func (a *attempt) setWork(ctx context.Context, tree string) (err error) {
	if a.work, err = a.repo.WriteCommit(ctx, git.Commit{Tree: tree, Parent: a.request.Base, Message: git.WorkMessage}); err == nil {
		a.changes, err = a.repo.Changes(ctx, a.request.Base, a.work)
	}
	return err
}

// saveWork saves the work under the attempt's ref and in its result.
func (a *attempt) saveWork(ctx context.Context) error {
	if err := a.repo.SetRef(ctx, a.request.Ref, a.work); err != nil {
		return err
	}
	a.result.Commit, a.result.Paths = a.work, git.Paths(a.changes)
	return nil
}

// snapshot makes the worktree's edits the work. It runs to its end even when
// the attempt is interrupted, because the edits have been paid for.
func (a *attempt) snapshot(ctx context.Context) (err error) {
	ctx = context.WithoutCancel(ctx)
	defer func() {
		_, rejected := errors.AsType[*rejection](err)
		a.result.Unsaved = err != nil && !rejected && a.result.Commit == ""
	}()
	snapshot, err := a.slot.Snapshot(ctx)
	if errors.Is(err, worktree.ErrBroken) {
		a.result.needsAgent()
		return reject("the agent broke its worktree: "+text.Line(err.Error()), "")
	}
	if err != nil {
		return err
	}
	if a.changes, err = a.repo.Changes(ctx, snapshot.Parent, snapshot.Commit); err != nil {
		return err
	}
	if snapshot.Stranded.Ref != "" {
		a.stranded = snapshot.Stranded
		a.result.needsAgent() // the commit is not all of the work
		a.log.Printf("Edits inside submodules are kept as a patch: git show %s", a.stranded.Ref)
	}
	a.work = snapshot.Commit
	a.noteLeftOut(snapshot)
	if len(snapshot.Escaped) > 0 {
		a.result.Escaped = snapshot.Escaped
	}
	a.result.Commit, a.result.Paths = a.work, git.Paths(a.changes)
	return a.returnToBase(ctx, snapshot.Parent)
}
