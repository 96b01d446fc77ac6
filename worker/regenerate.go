package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/deps/lockfile"
	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Regeneration is files of a unit's commit to make again, such as lockfiles.
type Regeneration struct {
	Unit, Commit string
	Files        []string
	// Checks gives the rules and the time limit.
	Checks Checks
}

func (c Checks) rules() lockfile.Rules {
	return lockfile.Rules{Regenerate: c.Regenerate, Union: c.Union}
}

// Regenerate runs the files' commands in a worktree that no agent has used, and
// returns the commit's tree with the new files, or the command that failed.
func (l *Local) Regenerate(ctx context.Context, r Regeneration) (tree string, failure *Failure, err error) {
	if !l.open.Load() {
		return "", nil, errNotOpen
	}
	slot, err := l.pool.Acquire(ctx, worktree.Merge)
	if err != nil {
		return "", nil, err
	}
	defer slot.Release()
	err = l.withMergeLog(func(log *logfile.Log) (err error) {
		log.Printf("%s: regenerating %s for %s", time.Now().Format(time.DateTime), text.List(r.Files), text.Name(r.Unit))
		tree, err = l.regenerateIn(ctx, slot, log, r)
		if rejected, ok := errors.AsType[*rejection](err); ok {
			failure, err = &rejected.Failure, nil
		}
		return err
	})
	return tree, failure, err
}

func (l *Local) regenerateIn(ctx context.Context, slot *worktree.Slot, log *logfile.Log, r Regeneration) (tree string, err error) {
	job, err := r.Checks.rules().Job(r.Unit, r.Files, func(file string) ([]byte, error) { return l.repo.Read(ctx, r.Commit+":"+file) })
	if err != nil {
		return "", err
	}
	var commands []gate.Gate
	for _, command := range job.Commands {
		commands = append(commands, gate.Gate{Command: command, Label: "regenerating " + text.List(r.Files) + ":", Env: []string{"RALPH_UNIT=" + r.Unit}})
	}
	return slot.Generate(ctx, r.Commit, func() error {
		verdicts, err := runnerIn(slot, log, r.Checks.Timeout).RunUntilFailure(ctx, commands)
		if failure := failureOf(verdicts...); failure != nil {
			return &rejection{*failure}
		}
		return err
	}, job.Makes)
}

// regenerate makes files of the work again.
func (a *attempt) regenerate(ctx context.Context, files []string) error {
	r := a.request
	tree, err := a.regenerateIn(ctx, a.slot, a.log, Regeneration{Unit: r.Unit, Commit: a.work, Files: files, Checks: r.Checks})
	if err != nil {
		return err
	}
	a.stale = nil
	return a.setWork(ctx, tree)
}

// regenerateStaleLockfiles regenerates what both the earlier edits and the branch changed.
// If a command fails, the agent can fix the cause, and updateLockfiles tries again.
func (a *attempt) regenerateStaleLockfiles(ctx context.Context, rebased lockfile.Rebased) error {
	a.stale, a.lost = rebased.Stale, rebased.Lost
	if len(a.stale) == 0 || len(a.conflicts) > 0 {
		return nil
	}
	err := a.regenerate(ctx, a.stale)
	if _, failed := errors.AsType[*rejection](err); failed {
		return nil
	}
	return err
}

// lockfileNotes tell a model what became of its earlier changes to lockfiles.
func (a *attempt) lockfileNotes() (notes string) {
	if len(a.stale) > 0 {
		notes += fmt.Sprintf("\nOther work changed these too, so they are as on the branch, and are regenerated when you finish: %s\n", text.List(a.stale))
	}
	if len(a.lost) > 0 {
		notes += fmt.Sprintf("\nThese lockfiles are as on the branch, without your earlier change. Make it again with the package manager: %s\n", text.List(a.lost))
	}
	return notes
}

// updateLockfiles brings lockfiles in line with the manifests that the agent edited.
func (a *attempt) updateLockfiles(ctx context.Context) error {
	affected := a.request.Checks.rules().Affected(ctx, a.repo, a.work, a.changes)
	files := slices.Concat(a.stale, affected)
	if len(files) == 0 {
		return nil
	}
	// Lockfiles that the work changed stand, provided that they install.
	changed := git.Paths(a.changes)
	if len(a.stale) == 0 && !slices.ContainsFunc(affected, func(file string) bool { return !slices.Contains(changed, file) }) {
		err := a.checkoutWork(ctx)
		if _, failed := errors.AsType[*rejection](err); !failed {
			return err
		}
	}
	a.enterStage(StageGate, "")
	slices.Sort(files)
	if err := a.regenerate(ctx, slices.Compact(files)); err != nil {
		return err
	}
	return a.saveWork(ctx)
}
