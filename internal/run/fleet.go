package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func openFleet(ctx context.Context, s *setup.Setup, local *worker.Local) (*fleet.Runner, error) {
	set := s.Settings
	remote := fleet.FindRemote(ctx, s.Repo, set.Remote)
	site, err := fleet.Site{Run: s.ID.ID, Remote: fleet.WithoutLogin(set.Remote),
		Server: fleet.Server{Address: set.Temporal, Namespace: set.Namespace, TaskQueue: set.TaskQueue}}.Identified(ctx, s.Store, s.Repo, remote)
	if err != nil {
		return nil, err
	}
	return connect(ctx, s, local, site, remote)
}

func connect(ctx context.Context, s *setup.Setup, local *worker.Local, site fleet.Site, remote fleet.Remote) (*fleet.Runner, error) {
	return fleet.Open(ctx, fleet.Options{Site: site, Remote: remote, Repo: s.Repo, Local: local, Logs: s.Store.Logs(s.ID.ID),
		Project: s.Spec.Project, Setup: s.Settings.Setup, SetupTimeout: s.Settings.GateTimeout, Keep: s.Settings.Keep})
}

// site is where new attempts go, or "" for this machine.
func (s *Session) site() string {
	if s.env.Fleet == nil {
		return ""
	}
	return s.env.Fleet.Site.ID
}

// recoverRemote leaves running what Drive can attach to, and recalls the other attempts that a fleet still has.
func (s *Session) recoverRemote(ctx context.Context) error {
	sites, err := fleet.ReadSites(s.Setup.Store, s.Run.ID)
	if err != nil {
		return err
	}
	for _, site := range sites {
		var recalled []*state.Unit
		for _, u := range slices.Concat(s.Run.Running, s.Run.Resuming) {
			if fleet.Uncollected(u.Last()) && u.Last().Site == site.ID && !s.attachable(u) {
				recalled = append(recalled, u)
			}
		}
		var dropped []string
		for u := range s.Run.Former() {
			if a := u.Last(); fleet.Uncollected(a) && a.Site == site.ID && s.Run.State == state.Active {
				dropped = append(dropped, a.Key)
			}
		}
		if err := site.Terminate(ctx, dropped); err != nil {
			s.Warnings = append(s.Warnings, "agents may still be working on stories that have left the plan: "+err.Error())
		}
		if len(recalled) > 0 {
			s.recallRemote(ctx, site, recalled)
		}
	}
	return nil
}

// attachable reports whether u's open attempt is still wanted, and within this session's reach.
func (s *Session) attachable(u *state.Unit) bool {
	return u.State == state.Running && u.Last().Site == s.site() && u.StartedTaskHash == u.TaskHash && (u.Redo || !s.Setup.Unit(u.ID).Done) && len(s.options.Units) == 0
}

// recallRemote stops attempts and keeps their edits, as far as their fleet can be reached.
func (s *Session) recallRemote(ctx context.Context, site fleet.Site, units []*state.Unit) {
	results, errs := make([]worker.Result, len(units)), make([]error, len(units))
	runner, err := s.env.Fleet, error(nil)
	if site.ID != s.site() {
		if runner, err = connect(ctx, s.Setup, s.env.Local.(*worker.Local), site, fleet.FindRemote(ctx, s.Setup.Repo, site.Remote)); err == nil {
			defer runner.Close()
		}
	}
	if err == nil {
		ended, end := context.WithCancel(ctx)
		end()
		var recalling sync.WaitGroup
		for i, u := range units {
			request := s.request(u)
			request.SkipIfDone = !u.Redo
			recalling.Go(func() { results[i], errs[i] = runner.Attach(ended, request, func(worker.Progress) {}) })
		}
		recalling.Wait()
		err = errors.Join(errs...)
	}
	if err == nil && slices.ContainsFunc(results, func(r worker.Result) bool { return r.Unsaved }) {
		err = errors.New("not every worker answered in time")
	}
	if count := text.Count(len(units), "attempt"); err != nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf("The fleet at %s still had %s; what could not be collected is done, and paid for, again: %v", site.Server.Address, count, err))
	} else {
		s.Notes = append(s.Notes, fmt.Sprintf("Recalled %s from the fleet at %s. Finished work and a model's edits are kept.", count, site.Server.Address))
	}
	for i, u := range units {
		result := results[i]
		result.Outcome, result.Failure, result.Unsaved = worker.Interrupted, worker.Failure{}, false
		result.Incomplete = result.Incomplete || err != nil && u.Last().ByModel() && result.CostUSD == nil
		if end := state.EndOf(u.ID, sched.WithEstimate(s.Run, u, result)); u.State == state.Running {
			s.record(state.Event{End: end, Move: new(sched.AfterAttempt(u, result))})
		} else {
			s.record(state.Event{Saved: end})
		}
	}
}

// attach takes over the attempts that outlived an earlier process.
func (l *loop) attach() {
	for _, u := range l.Run.Running {
		ctx, request := l.track(u, u.Last().Started)
		request.SkipIfDone = !u.Redo
		l.runBeside(ctx, request, l.env.Fleet.Attach)
	}
	if n := len(l.Run.Running); n > 0 {
		l.workers.agentStarted = true
		l.note(fmt.Sprintf("Collecting %s that the fleet went on with.", text.Count(n, "attempt")))
	}
}
