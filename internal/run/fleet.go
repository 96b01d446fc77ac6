package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// The remote is rid of collected attempts' refs so often, and gets so long for it.
const tidyEvery, tidyWithin = 10 * time.Second, 30 * time.Second

// onFleet reports whether the attempts run on other machines.
func (s *Session) onFleet() bool { return s.Settings.Temporal != "" }

func (s *Session) checkFleet() error {
	if s.onFleet() && s.Settings.Remote == "" {
		return fmt.Errorf("%s needs --remote URL: a git remote that this machine and the workers can push to", s.Settings.Origin("temporal"))
	}
	for _, key := range []string{"remote", "namespace", "task-queue"} {
		if len(s.options.Flags.Values[key]) > 0 && !s.onFleet() {
			return fmt.Errorf("--%s is for a fleet; add --temporal HOST:7233, or drop it", key)
		}
	}
	return nil
}

func (s *Session) openFleet(ctx context.Context) (err error) {
	set := s.Settings
	if !s.onFleet() || s.options.Mode == byHand || s.options.DryRun {
		return nil
	}
	remote := fleet.FindRemote(ctx, s.repo, set.Remote)
	site, err := s.siteFor(ctx, remote)
	if err != nil {
		return err
	}
	s.fleet, err = s.connect(ctx, site, remote)
	return err
}

func (s *Session) connect(ctx context.Context, site fleet.Site, remote fleet.Remote) (*fleet.Runner, error) {
	return fleet.Open(ctx, fleet.Options{Site: site, Remote: remote, Repo: s.repo, Local: s.local, Logs: s.Store.Logs(s.Run.ID),
		Project: s.spec.Project, Setup: s.Settings.Setup, SetupTimeout: s.Settings.GateTimeout, Keep: s.Settings.Keep})
}

func (s *Session) runner() worker.Runner {
	if s.fleet != nil {
		return s.fleet
	}
	return s.local
}

// site is where new attempts go, or "" for this machine.
func (s *Session) site() string {
	if s.fleet == nil {
		return ""
	}
	return s.fleet.Site.ID
}

// uncollected reports whether a fleet may still have the attempt, or its work.
func uncollected(a *state.Attempt) bool {
	return a != nil && a.Site != "" && (a.Ended.IsZero() || a.Unsaved)
}

// recoverRemote leaves running what Drive can attach to, and recalls the other attempts that a fleet still has.
func (s *Session) recoverRemote(ctx context.Context) error {
	sites, err := readSites(s.Store, s.Run.ID)
	if err != nil {
		return err
	}
	for _, site := range sites {
		var recalled []*state.Unit
		for _, u := range slices.Concat(s.Run.Running, s.Run.Resuming) {
			if uncollected(u.Last()) && u.Last().Site == site.ID && !s.attachable(u) {
				recalled = append(recalled, u)
			}
		}
		var dropped []string
		for u := range s.Run.Former() {
			if a := u.Last(); uncollected(a) && a.Site == site.ID && s.Run.State == state.Active {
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
	return u.State == state.Running && u.Last().Site == s.site() && u.Worded == u.Wording && (u.Redo || !s.units[u.ID].Done) && len(s.options.Units) == 0
}

// recallRemote stops attempts and keeps their edits, as far as their fleet can be reached.
func (s *Session) recallRemote(ctx context.Context, site fleet.Site, units []*state.Unit) {
	results, errs := make([]worker.Result, len(units)), make([]error, len(units))
	runner, err := s.fleet, error(nil)
	if site.ID != s.site() {
		if runner, err = s.connect(ctx, site, fleet.FindRemote(ctx, s.repo, site.Remote)); err == nil {
			defer runner.Close()
		}
	}
	if err == nil {
		ended, end := context.WithCancel(ctx)
		end()
		var recalling sync.WaitGroup
		for i, u := range units {
			request := s.remoteRequest(u)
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
		if end := (&state.End{Unit: u.ID, Result: result}); u.State == state.Running {
			s.record(state.Event{End: end, Move: new(sched.AfterAttempt(u, result))})
		} else {
			s.record(state.Event{Saved: end})
		}
	}
}

// remoteRequest is what the result of u's open attempt is checked against.
func (s *Session) remoteRequest(u *state.Unit) worker.Request {
	request := s.request(u)
	request.SkipIfDone = !u.Redo
	return request
}

// attach takes over the attempts that outlived an earlier process.
func (l *loop) attach() {
	for _, u := range l.Run.Running {
		request := l.remoteRequest(u)
		ctx, cancel := context.WithCancel(l.work)
		l.open[request.Key] = openAttempt{unit: u, cancel: cancel}
		l.live.Workers[u.ID] = view.Activity{Stage: string(worker.StagePrepare), Since: u.Last().Started}
		l.preparing.Go(func() {
			result, err := l.fleet.Attach(ctx, request, func(p worker.Progress) { l.post(func() { l.progress(request.Key, p) }) })
			l.post(func() { l.ended(request.Key, result, err) })
		})
	}
	if n := len(l.Run.Running); n > 0 {
		l.agentStarted = true
		l.Notes = append(l.Notes, fmt.Sprintf("Collecting %s that the fleet went on with.", text.Count(n, "attempt")))
	}
}

// A fleetWatch is how far the remote has been tidied.
type fleetWatch struct {
	// turn is held while a tidying is under way.
	turn      sync.Mutex
	next      time.Time
	collected int
}

// watchFleet is called on every tick, when all that has ended is in the journal.
func (l *loop) watchFleet() {
	if l.fleet == nil {
		return
	}
	l.Notes = append(l.Notes, l.fleet.Notes()...)
	w := &l.tidied
	if time.Now().Before(w.next) || l.work.Err() != nil {
		return
	}
	w.next = time.Now().Add(tidyEvery)
	if collected := l.collected(); len(collected) > w.collected && w.turn.TryLock() {
		w.collected = len(collected)
		l.preparing.Go(func() {
			defer w.turn.Unlock()
			_ = l.tidy(collected) // the next time covers the same refs
		})
	}
}

func (l *loop) tidy(collected map[string]bool) error {
	ctx, cancel := context.WithTimeout(l.work, tidyWithin)
	defer cancel()
	return l.fleet.Tidy(ctx, collected)
}

// leaveFleet comes once the run's end is in the journal.
func (l *loop) leaveFleet() {
	if l.fleet == nil {
		return
	}
	for _, note := range l.fleet.Notes() {
		l.observer.Note(note)
	}
	if l.work.Err() != nil {
		return // the user is waiting, and the next process tidies too
	}
	l.tidied.turn.Lock()
	defer l.tidied.turn.Unlock()
	if err := l.tidy(l.collected()); err != nil {
		l.observer.Warn("refs are left on the remote, which `ralph-fanout clean` removes: " + err.Error())
	}
}

func (l *loop) collected() map[string]bool {
	keys := map[string]bool{}
	for _, u := range l.Run.Units {
		for i := range u.History {
			if a := &u.History[i]; a.Site != "" && !uncollected(a) {
				keys[a.Key] = true
			}
		}
	}
	return keys
}
