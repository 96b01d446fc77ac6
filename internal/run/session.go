package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A Session is one process's turn at a run.
type Session struct {
	Run      *state.Run
	Settings config.Resolved
	Store    state.Store
	// Notes and Warnings are what Open has to tell the user.
	Notes, Warnings []string

	// What was asked for.

	options    Options
	flags, env config.Layer
	spec       state.Source
	source     source
	plan       planner.Plan
	units      map[string]*planner.Unit
	approach   approach
	// scopes tells the gates that depend on their unit from those that do not.
	scopes gate.Scopes
	// payers caches what pays for each agent.
	payers map[string]string

	// What Open found.

	repo *git.Repo
	// inside is the open worktree that the command was typed in, if any.
	inside worktree.Desk
	// start is where the branch begins if it does not exist, and head its tip when the session opened.
	start, head string
	// hooksDir and hookScripts are set under --hooks.
	hooksDir    string
	hookScripts []string
	// retryHasCanaries says that a retry is large enough to try a few units first.
	retryHasCanaries bool
	// diskWasFull says that the run had paused for that.
	diskWasFull bool

	// The record.

	lock    *os.File
	journal *state.Journal
	// changes are journalled and not yet acted on.
	changes []state.Change
	// orders are `land` and `skip`, still to be obeyed. rest is how a session that is only for them ends.
	orders []state.Order
	rest   *state.Stop

	// What does the work.

	pool  *worktree.Pool
	local *worker.Local
	queue *merge.Queue
	// fleet is set when the attempts run on other machines.
	fleet *fleet.Runner
	// gates is what the merger's verification runs, by id. Only the merger uses it.
	gates map[string]worker.Gate
	// verifyTook is how long the merger's last passing verification took.
	verifyTook atomic.Int64
	// onGate is told of each gate that the merger starts.
	onGate func(worker.Gate)
}

// Open checks everything that can be checked without starting an agent, and
// readies the run in memory. The caller must Close the session.
func Open(ctx context.Context, o Options) (*Session, error) {
	repo, desk, err := Here(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{options: o, repo: repo, inside: desk, payers: map[string]string{}, Store: state.Store(repo.StateDir())}
	if err := s.open(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) error {
	if s.repo.Bare {
		return errors.New("this is a bare repository; change to one of its worktrees")
	}
	s.scopes.Repo = s.repo
	id, err := s.identify()
	if err != nil {
		return err
	}
	if err := s.checkFleet(); err != nil {
		return err
	}
	if err := s.repo.CheckBranchName(ctx, id.Branch); err != nil {
		return err
	}
	if err := s.missing(s.repo.CheckIdentity(ctx)); err != nil {
		return err
	}
	if !s.options.DryRun {
		if s.lock, err = s.Store.Lock(id); err != nil {
			return err
		}
		s.repo.Sweep()
	}
	if s.Run, s.journal, err = state.ReadJournal(s.Store.Journal(id.ID)); err != nil {
		return err
	}
	// The same command, typed elsewhere, carries on with the same project.
	s.spec.Project = cmp.Or(s.spec.Project, s.Run.Start.Source.Project)
	if s.Run.ID == "" {
		s.record(state.Event{Open: &id})
	}
	if s.queue, err = merge.Open(ctx, merge.Options{Repo: s.repo.Root, Branch: id.Branch, Run: id.ID, Lock: s.lock, Verify: s.verify, Workdir: s.mergeDir,
		Generated: s.Settings.Regenerate, Union: s.Settings.Union, Regenerate: s.regenerate}); err != nil {
		return err
	}
	base, err := s.findBase(ctx)
	if err != nil {
		return err
	}
	// Planning looks at the checkout, which git cannot do without its filters.
	if err := s.repo.CheckLFS(ctx, s.head); err != nil {
		return err
	}
	plan, err := s.source.plan(ctx, s.Run, base)
	if err != nil {
		return err
	}
	s.Warnings = append(s.Warnings, plan.Warnings...)
	s.plan = plan
	if err := s.checkBranch(ctx); err != nil {
		return err
	}
	if err := s.readApproach(ctx); err != nil {
		return err
	}
	if err := s.checkPlaceholders(plan); err != nil {
		return err
	}
	if err := s.checkCommits(ctx); err != nil {
		return err
	}
	if err := s.openWorkers(ctx); err != nil {
		return err
	}
	if err := s.openFleet(ctx); err != nil {
		return err
	}
	s.setPlan(plan, base)
	return s.carryOn(ctx)
}

// missing turns what only a real run needs into a warning of a dry one.
func (s *Session) missing(err error) error {
	if err != nil && s.Run != nil && s.options.Mode != Retry && len(s.plan.Units) > 0 &&
		!slices.ContainsFunc(s.plan.Units, func(u planner.Unit) bool { return !u.Done }) && s.Run.Keys == 0 {
		return nil // a finished PRD needs nothing
	}
	if err != nil && s.options.DryRun {
		s.Warnings = append(s.Warnings, err.Error())
		return nil
	}
	return err
}

func (s *Session) openWorkers(ctx context.Context) (err error) {
	if s.options.DryRun {
		return nil
	}
	if err := s.openPool(ctx); err != nil {
		return err
	}
	s.local, err = worker.NewLocal(ctx, worker.LocalOptions{Repo: s.repo.Root, Pool: s.pool, LogDir: string(s.Store.Logs(s.Run.ID)), Jobs: s.Settings.Jobs, GateJobs: s.Settings.GateJobs})
	return err
}

func (s *Session) openPool(ctx context.Context) (err error) {
	s.pool, err = worktree.Open(ctx, s.poolOptions())
	return err
}

func (s *Session) poolOptions() worktree.Options {
	return worktree.Options{Repo: s.repo.Root, Dir: s.Settings.WorktreeDir, Keep: s.Settings.Keep, Project: s.spec.Project,
		Setup: s.Settings.Setup, SetupTimeout: s.Settings.GateTimeout, Copy: slices.Concat(s.Settings.Copy, s.hookCopies(), s.vendored())}
}

// record folds an event into the run and queues it for the journal.
func (s *Session) record(e state.Event) {
	e.Time = journalTime()
	s.classify(e.Move)
	s.journal.Append(e)
	s.changes = append(s.changes, s.Run.Apply(e)...)
}

func journalTime() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (s *Session) move(m state.Move) { s.record(state.Event{Move: &m}) }

// Close lets go of the run. What Drive has not journalled is forgotten.
func (s *Session) Close() {
	if s.fleet != nil {
		s.fleet.Close()
	}
	if s.local != nil {
		s.local.Close()
	}
	if s.pool != nil {
		s.pool.Close()
	}
	if s.queue != nil {
		s.queue.Close()
	}
	if s.journal != nil {
		s.journal.Close()
	}
	s.repo.Close()
	if s.lock != nil {
		s.lock.Close()
	}
}
