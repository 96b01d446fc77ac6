package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// Open checks everything that can be checked without starting an agent, and
// readies the run in memory. The caller must Close the session.
func Open(ctx context.Context, o Options) (s *Session, err error) {
	o.Locked = !o.DryRun
	t, err := setup.Identify(ctx, o.Request)
	if err != nil {
		return nil, err
	}
	p := opener{Options: o, target: t}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	for _, step := range []func(context.Context) error{p.readRun, p.resolve, p.openWorkers} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if s, err = New(ctx, o, p.setup, p.run, p.env); err == nil {
		s.Notes, s.Warnings, s.close = append(p.notes, s.Notes...), append(p.warnings, s.Warnings...), p.close
	}
	return s, err
}

// An opener gathers what a real run needs.
type opener struct {
	Options
	target          setup.Target
	setup           *setup.Setup
	run             *state.Run
	env             Env
	merger          queueMerger
	lock            *os.File
	closers         []func()
	notes, warnings []string
}

func (p *opener) close() {
	for _, close := range slices.Backward(p.closers) {
		close()
	}
	p.target.Repo.Close()
	if p.lock != nil {
		p.lock.Close()
	}
}

// excuse turns a fault that only a run with work to do need care about into a warning of a dry one.
func (p *opener) excuse(err error) error {
	switch {
	case err == nil:
	case p.setup != nil && p.Command != sched.Retry && p.run.Keys == 0 && p.setup.AllDone():
		return nil // a finished PRD needs nothing
	case p.DryRun:
		p.warnings = append(p.warnings, err.Error())
		return nil
	}
	return err
}

// readRun locks the branch and reads the journal.
func (p *opener) readRun(ctx context.Context) (err error) {
	t := p.target
	if err := t.CheckFleet(p.Flags); err != nil {
		return err
	}
	if err := t.Repo.CheckBranchName(ctx, t.ID.Branch); err != nil {
		return err
	}
	if err := p.excuse(t.Repo.CheckIdentity(ctx)); err != nil {
		return err
	}
	if !p.DryRun {
		if p.lock, err = t.Store.Lock(t.ID); err != nil {
			return err
		}
		t.Repo.RemoveStale()
	}
	var journal *state.Journal
	if p.run, journal, err = state.ReadJournal(t.Store.Journal(t.ID.ID)); err != nil {
		return err
	}
	p.env.Journal, p.closers = journal, append(p.closers, journal.Close)
	m := &p.merger
	if m.queue, err = merge.Open(ctx, merge.Options{Repo: t.Repo.Root, Branch: t.ID.Branch, Run: t.ID.ID, Lock: p.lock, Verify: m.verify, Workdir: m.workdir,
		ReleaseWorkdir: m.releaseWorkdir, Generated: t.Settings.Regenerate, Union: t.Settings.Union, Regenerate: m.regenerate}); err == nil {
		p.closers = append(p.closers, m.queue.Close)
	}
	return err
}

// resolve makes the set-up, and stops at its first fault.
func (p *opener) resolve(ctx context.Context) error {
	set, queue := p.target.Settings, p.merger.queue
	onto, err := p.chooseOnto(ctx)
	if err != nil {
		return err
	}
	commits, warning, err := p.target.FindCommits(ctx, p.run, func(tip string) ([]merge.Landing, error) { return queue.Landed(ctx, "", tip) })
	if err != nil {
		return err
	}
	if onto != "" {
		commits.Base, commits.Start, commits.Trunk = onto, onto, ""
	}
	if warning != "" {
		p.warnings = append(p.warnings, warning)
	}
	var f setup.Faults
	p.setup, f = setup.Resolve(ctx, p.target, p.run, commits)
	p.warnings = append(p.warnings, p.setup.Plan.Warnings...)
	if p.Command == sched.Manual {
		f.Agent = nil
	} else {
		p.warnings = append(p.warnings, p.setup.Warnings...)
	}
	if f.Agent == nil && p.Command == sched.Begin {
		f.Agent = p.target.CheckReview()
	}
	for _, fault := range []error{f.Base, f.Plan, f.Branch, f.Rules, f.Agent, f.Prompt, f.Gates, f.Templates, f.Subjects} {
		if _, ok := errors.AsType[setup.Missing](fault); ok {
			fault = p.excuse(fault)
		}
		if fault != nil {
			return fault
		}
	}
	if p.DryRun {
		return nil
	}
	// The units' commits must be possible before any agent is paid for one.
	return p.excuse(queue.SignAsConfigured(ctx, commits.Head, min(git.SignWait, cmp.Or(set.GateTimeout, git.SignWait))))
}

// openWorkers completes the Env. A dry run has no worktrees.
func (p *opener) openWorkers(ctx context.Context) (err error) {
	s, m := p.setup, &p.merger
	h := &host{setup: s, run: p.run, diskWasFull: p.run.Cause == state.CauseDiskFull}
	m.setup, m.diskFull, m.jobs = s, h.DiskFull, newMergeJobs(s.MergeJobsHere())
	p.env.Merger, p.env.Host, p.env.Branch, p.env.Tick = m, h, gitBranch{setup: s, queue: m.queue, lock: p.lock}, 500*time.Millisecond
	p.env.Reviewer = gitReviewer{m, p.lock}
	if p.DryRun {
		return nil
	}
	if m.pool, err = worktree.Open(ctx, s.PoolOptions()); err != nil {
		return err
	}
	h.pool, p.closers = m.pool, append(p.closers, m.pool.Close)
	if m.local, err = worker.NewLocal(ctx, worker.LocalOptions{Repo: s.Repo.Root, Pool: m.pool, LogDir: string(s.Store.Logs(s.ID.ID)), Jobs: s.Settings.Jobs, GateJobs: s.Settings.GateJobs,
		MergeJobs: s.Settings.MergeJobs, FindingsDir: s.Store.Findings(s.ID.ID)}); err != nil {
		return err
	}
	p.env.Local, p.closers = m.local, append(p.closers, m.local.Close)
	if !s.OnFleet() || p.Command == sched.Manual {
		return nil
	}
	if p.env.Fleet, err = openFleet(ctx, s, m.local); err == nil {
		h.fleet, m.fleet, p.closers = p.env.Fleet, p.env.Fleet, append(p.closers, p.env.Fleet.Close)
	}
	return err
}
