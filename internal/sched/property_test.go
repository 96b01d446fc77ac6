package sched

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// planned returns a started run of units.
func planned(units []planner.Unit) *state.Run {
	plan := state.Plan{}
	for i, rank := range Ranks(units) {
		plan.Units = append(plan.Units, state.Spec{ID: units[i].ID, DependsOn: units[i].DependsOn, Rank: rank})
	}
	r := state.New()
	apply(r, state.Event{Plan: &plan, Start: &state.Start{}})
	return r
}

func randomGraph(t *rapid.T) []planner.Unit {
	units := make([]planner.Unit, rapid.IntRange(1, 14).Draw(t, "units"))
	for i := range units {
		units[i] = planner.Unit{ID: fmt.Sprint("u", i), Priority: rapid.IntRange(0, 2).Draw(t, "priority")}
		for j := range i {
			if rapid.IntRange(0, 6).Draw(t, "edge") == 6 {
				units[i].DependsOn = append(units[i].DependsOn, units[j].ID)
			}
		}
	}
	return rapid.Permutation(units).Draw(t, "order")
}

// A world plays the workers and the merger, in any order and with any outcome.
type world struct {
	*rapid.T
	run      *state.Run
	policy   Policy
	batch    []*state.Unit
	landings map[string]int
}

func (w *world) move(m state.Move) {
	if m.To == state.Landed {
		if w.landings[m.Unit]++; w.landings[m.Unit] > 1 {
			w.Fatalf("%s landed twice", m.Unit)
		}
	}
	apply(w.run, state.Event{Move: &m})
}

func (w *world) failure() state.Failure {
	return state.Failure{Signature: rapid.SampledFrom([]string{"a", "b"}).Draw(w.T, "error")}
}

func (w *world) start(u *state.Unit) {
	if u.State != state.Pending {
		w.Fatalf("%s started while %s", u.ID, u.State)
	}
	for _, id := range u.DependsOn {
		if need := w.run.Unit(id); !need.State.Done() {
			w.Fatalf("%s started while %s is %s", u.ID, id, need.State)
		}
	}
	apply(w.run, state.Event{Begin: &state.Begin{Unit: u.ID}})
}

func (w *world) endAttempt(u *state.Unit) {
	result := worker.Result{Commit: "c",
		Outcome: rapid.SampledFrom([]worker.Outcome{worker.Passed, worker.Passed, worker.Passed, worker.Failed, worker.Unchanged, worker.Skipped}).Draw(w.T, "outcome"),
		Paths:   rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"x", "y", "z"}), 1, 2, rapid.ID).Draw(w.T, "paths")}
	move := AfterAttempt(u, result)
	if result.Outcome == worker.Failed {
		move = AfterFailure(u, w.policy, w.failure(), 0)
	}
	apply(w.run, state.Event{End: state.EndOf(u.ID, result), Move: &move})
}

func (w *world) endMerge() {
	for i, u := range w.batch {
		switch fate := rapid.IntRange(0, 5).Draw(w.T, "fate"); {
		case fate == 5 && i > 0: // left for the next round
		case fate == 4:
			w.move(AfterFailure(u, w.policy, w.failure(), 0))
		case fate == 3:
			w.move(AfterConflict(u, w.policy, u.Paths[:1]))
		default:
			w.move(state.Move{Unit: u.ID, To: state.Landed})
		}
	}
	w.batch = nil
}

func (w *world) check() {
	r, p := w.run, w.policy
	if len(r.Running) > p.Jobs {
		w.Fatalf("%d running with -j %d", len(r.Running), p.Jobs)
	}
	if landed := r.Count(state.Landed); landed < p.Canary && r.Count(state.Landed, state.Running, state.Queued) > p.Canary {
		w.Fatalf("%d landed, %d running and %d queued with %d canaries", landed, len(r.Running), len(r.Queue), p.Canary)
	}
	for _, u := range r.Units {
		stuck := slices.ContainsFunc(u.Needs(), func(need *state.Unit) bool { return need.State.Stuck() })
		if stuck != (u.State == state.Blocked) || stuck && u.BlockedBy.State != state.Failed {
			w.Fatalf("%s is %s; a dependency is stuck: %t", u.ID, u.State, stuck)
		}
		if u.Spent > p.Attempts {
			w.Fatalf("%s spent %d of %d attempts", u.ID, u.Spent, p.Attempts)
		}
	}
}

// play runs to a stop.
func (w *world) play() *state.Stop {
	for range 20 * len(w.run.Units) * (w.policy.Attempts + freeConflicts) {
		d := Next(w.run, w.policy, World{Merging: w.batch != nil})
		if d.Stop != nil {
			return d.Stop
		}
		for _, u := range d.Start {
			w.start(u)
		}
		if len(d.Merge) > 0 {
			w.batch = d.Merge
		}
		w.check()
		if i := rapid.IntRange(0, len(w.run.Running)).Draw(w.T, "next"); i == len(w.run.Running) && w.batch != nil {
			w.endMerge()
		} else {
			w.endAttempt(w.run.Running[i%len(w.run.Running)])
		}
	}
	w.Fatalf("the run does not end")
	return nil
}

func TestEveryRunKeepsItsLimitsAndEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{T: t, run: planned(randomGraph(t)), landings: map[string]int{}, policy: Policy{
			Jobs: rapid.IntRange(1, 5).Draw(t, "jobs"), Attempts: rapid.IntRange(1, 4).Draw(t, "attempts"),
			Canary: rapid.IntRange(0, 3).Draw(t, "canary"), Breaker: rapid.IntRange(0, 3).Draw(t, "breaker"),
			Model: rapid.Bool().Draw(t, "model"), SameTask: rapid.Bool().Draw(t, "alike")}}
		stop := w.play()
		if stop.State == state.Paused && stop.Reason != state.PauseCanary && stop.Reason != state.PauseBreaker {
			t.Fatalf("paused for %q with %d pending", stop.Reason, w.run.Count(state.Pending))
		}

		// Released and retried, every unit comes to an end.
		w.policy.Canary, w.policy.Breaker = 0, 0
		moves, _ := renew(w.run.In(state.Failed))
		for _, m := range moves {
			w.move(m)
		}
		if stop := w.play(); stop.State != state.Finished || w.run.Count(state.Pending, state.Running, state.Queued) > 0 || len(w.run.Reserving) > 0 {
			t.Fatalf("stopped as %+v with %d pending", stop, w.run.Count(state.Pending))
		}
	})
}
