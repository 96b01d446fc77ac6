package run_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

var seeds = flag.Int("seeds", 300, "how many random runs the property test drives")

// crumb is less money than the scheduler starts anything with.
const crumb = 0.0001

// TestEveryRunKeepsItsPromises drives random runs through the real loop, while a user
// kills it, interrupts it and rewrites its branch. Each subtest is named after its seed.
func TestEveryRunKeepsItsPromises(t *testing.T) {
	for seed := range *seeds {
		passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, randomScenario(t, uint64(seed)))
				w.onEvent = w.checkEvent
				defer func() {
					if t.Failed() {
						t.Logf("the journal:\n%s", bytes.Join(w.journal, []byte("\n")))
					}
				}()
				(&user{world: w, random: w.stream(3)}).finishRun()
			})
		})
		if !passed {
			return
		}
	}
}

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func randomScenario(t *testing.T, seed uint64) scenario {
	s := scenario{seed: seed, settings: defaults(t), agentTime: 10 * time.Second, checkTime: 20 * time.Second, dearestCall: 0.5, maxReds: 4}
	r, set := s.stream(0), &s.settings
	for i := range 1 + r.IntN(14) {
		u := planner.Unit{ID: fmt.Sprint("u", i), Files: []string{fmt.Sprintf("u%d.go", i)}, Priority: r.IntN(3)}
		for _, earlier := range s.units {
			if r.IntN(7) == 0 {
				u.DependsOn = append(u.DependsOn, earlier.ID)
			}
		}
		s.units = append(s.units, u)
	}
	r.Shuffle(len(s.units), func(i, j int) { s.units[i], s.units[j] = s.units[j], s.units[i] })

	set.Jobs, set.Attempts, set.Canary, set.Breaker = 1+r.IntN(5), 1+r.IntN(4), r.IntN(4), r.IntN(4)
	set.Codemod, set.NoBaseline, set.MaxWait = pick(r, "", "", theCodemod), r.IntN(5) == 0, pick(r, 12*time.Hour, 30*time.Minute)
	if r.IntN(4) == 0 {
		set.AgentCmd = "sed"
	} else {
		set.Agent, set.Budget, set.UnitBudget = "claude", pick(r, 0, 0.1+20*r.Float64()), pick(r, 0.0, 0, 1, 3)
	}
	s.sameTask, s.named, s.caches = r.IntN(2) == 0, r.IntN(2) == 0, r.IntN(2) == 0
	s.gateTime = pick(r, 100*time.Millisecond, 30*time.Second, 5*time.Minute)
	s.fails, s.unchanged, s.limited, s.shares = pick(r, 0, 0.2, 0.5), pick(r, 0, 0.2), pick(r, 0, 0.2), pick(r, 0, 0.3, 0.9)
	s.red, s.flaky, s.syncFails = pick(r, 0, 0.2), pick(r, 0, 0.1), pick(r, 0, 0, 0.02)
	if set.MergeJobs = pick(r, 1, 2, 3, 8); set.MergeJobs > 1 {
		s.red, s.ownGateTime = pick(r, 0, 0.2, 0.4), pick(r, 0, time.Second)
		set.Temporal, s.lost, s.wrong = pick(r, "", theFleet), pick(r, 0, 0.3, 1), pick(r, 0, 0.3, 1)
	}
	s.pairs = randomPairs(r, len(s.units), r.IntN(2)*len(s.units)/4)
	return s
}

// randomPairs picks n pairs of places below units, none of them twice.
func randomPairs(random *rand.Rand, units, n int) (pairs [][2]int) {
	for pair := range slices.Chunk(random.Perm(units)[:2*n], 2) {
		pairs = append(pairs, [2]int(pair))
	}
	return pairs
}

// TestScreeningIsFairAndEnds drives runs whose queue is long enough to be screened, which nobody disturbs.
func TestScreeningIsFairAndEnds(t *testing.T) {
	for seed := range *seeds / 10 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := migration(t, uint64(seed), 60)
				r, set := s.stream(0), &s.settings
				set.Jobs, set.MergeJobs, set.Temporal, set.Attempts = 4+r.IntN(30), pick(r, 2, 3, 8), pick(r, "", theFleet), 10
				s.red, s.maxReds, s.named, s.shares = pick(r, 0, 0.05, 0.3), 2, r.IntN(2) == 0, pick(r, 0, 0.05)
				s.lost, s.wrong, s.ownGateTime = pick(r, 0, 0.3, 1), pick(r, 0, 0.3, 1), pick(r, 0, time.Second)
				if r.IntN(2) == 0 { // the same error a third time would end a unit
					s.pairs, s.maxReds = randomPairs(r, len(s.units), 3), 1
				}
				w := newWorld(t, s)
				w.onEvent = w.checkEvent
				w.landAll()
				if w.checkNothingLandedTwice(); w.stored.Culprits == 0 && w.screenings > 0 {
					t.Errorf("%d screenings without a culprit", w.screenings)
				}
			})
		})
	}
}

// checkEvent holds the limits against an event and the run before it.
func (w *world) checkEvent(e state.Event) {
	r, set := w.stored, w.settings
	for _, u := range r.Units {
		stuck := slices.ContainsFunc(u.Needs(), func(need *state.Unit) bool { return need.State.Stuck() })
		if u.State == state.Pending && stuck || u.State == state.Blocked && (!stuck || u.BlockedBy.State != state.Failed) {
			w.t.Errorf("%s is %s; a dependency is stuck: %t", u.ID, u.State, stuck)
		}
	}
	if most := set.Budget + w.dearestCall*float64(set.Jobs); set.Budget > 0 && r.Dollars() > most {
		w.t.Errorf("$%.2f is spent, which passes the budget of $%.2f by more than a call for each agent", r.Dollars(), set.Budget)
	}
	if m := e.Move; m != nil && m.To == state.Landed && !w.commits[m.Commit].hasUnit(m.Unit) {
		w.t.Errorf("%s counts as landed in %s, which lacks its work", m.Unit, m.Commit)
	}
	if m := e.Move; m != nil && m.Failure != nil && m.Failure.Merged && m.Cause != state.CauseConflict && w.flaky == 0 && !w.broke {
		if work := w.commits[r.Unit(m.Unit).Commit].changes[0]; !work.red && work.pair == 0 {
			w.t.Errorf("%s is blamed, and is innocent", m.Unit)
		}
	}
	if e.Begin == nil {
		return
	}
	u, limit := r.Unit(e.Begin.Unit), e.Begin.BudgetUSD
	waits := slices.ContainsFunc(u.Needs(), func(need *state.Unit) bool { return !need.State.Done() })
	switch inWork := r.Count(state.Running, state.Queued); {
	case u.State != state.Pending || waits:
		w.t.Errorf("%s starts while %s; it waits for a dependency: %t", u.ID, u.State, waits)
	case len(r.Running) >= set.Jobs:
		w.t.Errorf("%s starts beside %d others with -j %d", u.ID, len(r.Running), set.Jobs)
	case u.Spent >= set.Attempts:
		w.t.Errorf("%s starts after %d of %d attempts", u.ID, u.Spent, set.Attempts)
	// A small retry has no canaries, and a unit must go on if those that fill their places wait for its reservation.
	case r.Start.Retry == nil && (len(u.Reserved) == 0 || len(r.Running) > 0) && r.Canary.Landed < set.Canary && r.Canary.Landed+inWork >= set.Canary:
		w.t.Errorf("%s starts with %d landed, %d in work and %d canaries", u.ID, r.Canary.Landed, inWork, set.Canary)
	case set.Budget > 0 && (limit <= 0 || limit > set.Budget-r.Dollars()+crumb),
		set.UnitBudget > 0 && (limit <= 0 || limit > max(0, set.UnitBudget-u.Charged)+crumb):
		w.t.Errorf("%s may spend $%f, after $%f of its own and $%f of the run's", u.ID, limit, u.Charged, r.Dollars())
	}
}

// A user answers each pause, and gets in the run's way a few times.
type user struct {
	*world
	random *rand.Rand
	// meddled says that they have done so since the latest session began.
	meddled bool
	// squashed is their latest squash.
	squashed *commit
}

// finishRun gives commands until the run is finished, with one retry of what failed.
func (u *user) finishRun() {
	ctx, leave := context.WithCancel(context.Background())
	defer leave()
	go u.meddle(ctx, u.stream(4))

	command, retried, kills := sched.Begin, false, u.random.IntN(5)
	for range 200 {
		killIn := 0
		if kills--; kills >= 0 {
			killIn = 1 + u.random.IntN(10*len(u.units))
		}
		err := u.session(command, killIn)
		if _, refused := errors.AsType[run.Refusal](err); err != nil && !refused && !errors.Is(err, errDisk) && !errors.Is(err, run.ErrNothingToRetry) {
			u.t.Fatal(err)
		}
		unlock := u.lock()
		r, undisturbed := u.stored, !u.meddled && !u.current.killed && !errors.Is(err, errDisk)
		u.checkNothingLandedTwice()
		switch {
		case errors.Is(err, run.ErrNothingToRetry):
			command = sched.Begin
		case u.current.killed || errors.Is(err, errDisk) || r.State == state.Interrupted: // the same command carries on
		case r.State == state.Paused:
			u.answerPause(command)
			command = sched.Resume
		case !undisturbed:
			command = sched.Begin
		case r.Count(state.Failed) > 0 && !retried:
			command, retried = sched.Retry, true
		default:
			u.checkFinished()
			unlock()
			return
		}
		u.spend(ctx, time.Duration(u.random.Int64N(int64(time.Minute))), new(time.Duration))
		u.meddled = false
		if unlock(); u.t.Failed() {
			return
		}
	}
	u.t.Errorf("the run does not end; it last stopped as %+v", u.stored.Stop)
}

// answerPause checks that the pause has a cause, and removes that.
func (u *user) answerPause(command sched.Command) {
	r, set := u.stored, &u.settings
	caused := map[state.PauseReason]bool{
		state.PauseCanary:    r.Canary.Landed < set.Canary && r.Canary.Failed+r.Canary.Unchanged > 0,
		state.PauseBreaker:   set.Breaker > 0 && r.Streak >= set.Breaker,
		state.PauseBudget:    set.Budget > 0 && r.Dollars() > set.Budget-crumb,
		state.PauseForecast:  set.Budget == 0 && r.Forecast != nil,
		state.PauseLimit:     u.limited > 0,
		state.PauseThrottled: u.limited > 0,
		state.PauseError:     r.Detail == errDisk.Error(),
		state.PausePending:   command == sched.Retry,
		state.PauseBaseline:  u.broke || u.flaky > 0,
		state.PauseAudit:     u.broke,
		state.PauseSquashed:  u.squashed != nil,
		state.PauseStopped:   u.meddled,
	}
	if !caused[r.Reason] {
		u.t.Errorf("paused without cause: %+v", r.Stop)
	}
	if r.Reason == state.PauseBudget {
		set.Budget = r.Dollars() + 5
	}
	if red := u.head().red; red != nil {
		u.tip = u.commit(u.tip, "", &change{paths: red.paths})
		u.tip.red = nil
	}
}

func (u *user) meddle(ctx context.Context, random *rand.Rand) {
	defer u.lock()()
	for range random.IntN(7) {
		if !u.spend(ctx, 1+time.Duration(random.Int64N(int64(5*time.Minute))), new(time.Duration)) {
			return
		}
		u.meddled = true
		history := u.head().history("")
		switch action := random.IntN(9); {
		case action == 0:
			u.current.kill()
		case action == 1:
			u.current.interrupt()
		case action == 2:
			u.current.orders = append(u.current.orders, state.Order{Stop: true, Now: random.IntN(2) == 0})
		case u.tip == nil:
		case action <= 5:
			ch := &change{paths: []string{pick(random, "mine.go", sharedFiles[0])}, red: action == 5}
			u.tip, u.broke = u.commit(u.tip, "", ch), u.broke || ch.red
		case len(history) == 0:
		case action == 6:
			u.resetTo(pick(random, history...).parent)
		case action == 7:
			u.resetTo(nil)
		default:
			u.squash()
		}
	}
}

// resetTo moves the branch back, or with nil deletes it.
func (u *user) resetTo(c *commit) {
	u.checkNothingLandedTwice()
	lost := u.tip.content()
	u.tip = c
	for _, ch := range lost {
		if ch.unit != "" && !u.head().hasUnit(ch.unit) {
			u.records[ch.unit].finished = false
		}
	}
}

func (u *user) squash() {
	u.checkNothingLandedTwice()
	squashed := u.commit(u.base, "", u.tip.content()...)
	squashed.lastEdit, squashed.red = u.tip.lastEdit, u.tip.red
	u.tip, u.squashed = squashed, squashed
}

func (w *world) checkNothingLandedTwice() {
	seen := map[string]bool{}
	for _, c := range w.head().history("") {
		if c.trailer != "" && seen[c.trailer] {
			w.t.Errorf("%s landed twice", c.trailer)
		}
		seen[c.trailer] = true
	}
}

// checkFinished compares the journal with the branch and the receipts.
func (u *user) checkFinished() {
	r := u.stored
	// A run with nothing left to do does not ask about a new squash, and so does not follow it.
	tip := u.head()
	if u.squashed != nil && !u.commits[r.Tip].descendsFrom(u.squashed) {
		tip = u.commits[r.Tip]
	}
	if r.State != state.Finished || r.Count(state.Pending, state.Running, state.Queued)+len(r.Reserving) > 0 || r.Tip != tip.id {
		u.t.Errorf("ended as %+v at %s with %d pending; the branch is at %s", r.Stop, r.Tip, r.Count(state.Pending), tip.id)
	}
	for _, unit := range r.Units {
		if on := tip.hasUnit(unit.ID); on != (unit.State == state.Landed) {
			u.t.Errorf("%s is %s; its work is on the branch: %t", unit.ID, unit.State, on)
		}
	}
	if math.Abs(r.Dollars()-u.paid) > crumb {
		u.t.Errorf("the journal counts $%.2f of $%.2f", r.Dollars(), u.paid)
	}
}
