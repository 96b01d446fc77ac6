package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/bisect"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	simulatedUnits   = 100_000
	simulatedWorkers = 1000
	simulatedGate    = 10 * time.Minute
)

// A simulation drives the real scheduler and the real bisection by a clock of its own.
type simulation struct {
	run    *state.Run
	policy sched.Policy
	world  sched.World
	random *rand.Rand
	// red are the units whose first attempt fails when merged. named says that the failure names their files.
	red   map[string]bool
	named bool

	now time.Duration
	// agenda is what will happen, the soonest last.
	agenda []appointment
	// working and merging add up the time that workers and the merger were busy, and fed is when the last unit had its first attempt.
	working, merging, fed time.Duration
}

type appointment struct {
	at time.Duration
	do func()
}

func (s *simulation) after(d time.Duration, do func()) {
	i, _ := slices.BinarySearchFunc(s.agenda, s.now+d, func(a appointment, at time.Duration) int { return cmp.Compare(at, a.at) })
	s.agenda = slices.Insert(s.agenda, i, appointment{s.now + d, do})
}

func (s *simulation) record(e state.Event) { s.run.Apply(sched.WithEffects(s.run, e)) }

func (s *simulation) move(m state.Move) { s.record(state.Event{Move: &m}) }

func simulate(redShare float64, named bool) *simulation {
	s := &simulation{run: state.New(), random: rand.New(rand.NewPCG(1, 2)), red: map[string]bool{}, named: named,
		policy: sched.Policy{Jobs: simulatedWorkers, Attempts: 3, Canary: 3, Breaker: 10, Model: true, SameTask: true}}
	specs := make([]state.Spec, simulatedUnits)
	for i := range specs {
		specs[i] = state.Spec{ID: strconv.Itoa(i), Rank: i}
		s.red[specs[i].ID] = s.random.Float64() < redShare
	}
	s.record(state.Event{Plan: &state.Plan{Units: specs}, Start: &state.Start{}})
	for {
		d := sched.Next(s.run, s.policy, s.world)
		if d.Stop != nil {
			if landed := s.run.Count(state.Landed); landed != simulatedUnits {
				must(fmt.Errorf("the simulation landed %d units", landed))
			}
			return s
		}
		for _, u := range d.Start {
			s.attempt(u)
		}
		if len(d.Merge) > 0 {
			s.world.Merging = true
			var search bisect.Search
			for _, u := range d.Merge {
				search.Units = append(search.Units, bisect.Unit{Paths: func() []string { return []string{"<" + u.ID + ">"} }})
			}
			s.search(d.Merge, search)
		}
		next := s.agenda[len(s.agenda)-1]
		s.now, s.agenda = next.at, s.agenda[:len(s.agenda)-1]
		next.do()
	}
}

func (s *simulation) attempt(u *state.Unit) {
	took := time.Minute + time.Duration(s.random.Int64N(int64(9*time.Minute)))
	if s.working += took; u.Spent == 0 {
		s.fed = max(s.fed, s.now+took)
	}
	s.record(state.Event{Begin: &state.Begin{Unit: u.ID}})
	s.after(took, func() {
		result := worker.Result{Outcome: worker.Passed}
		s.record(state.Event{End: state.EndOf(u.ID, result), Move: new(sched.AfterAttempt(u, result))})
	})
}

// search takes the merger's next step on a batch.
func (s *simulation) search(batch []*state.Unit, at bisect.Search) {
	step := at.Next()
	if step.Action != bisect.Verify {
		if step.Action == bisect.BlameUnit {
			culprit := batch[step.Height-1]
			s.red[culprit.ID] = false
			s.move(sched.AfterFailure(culprit, s.policy, state.Failure{Merged: true}, 0))
		}
		s.world.Merging = false
		return
	}
	s.merging += simulatedGate
	s.after(simulatedGate, func() {
		var failure *bisect.Failure
		if culprit := slices.IndexFunc(batch[:step.Height], func(u *state.Unit) bool { return s.red[u.ID] }); culprit < 0 {
			for _, u := range batch[at.Landed:step.Height] {
				s.move(state.Move{Unit: u.ID, To: state.Landed})
			}
		} else if failure = new(bisect.Failure); s.named {
			failure.Output = "<" + batch[culprit].ID + ">"
		}
		s.search(batch, at.After(step, failure))
	})
}

func (*lab) simulation() []row {
	var rows []row
	for _, c := range []struct {
		name  string
		red   float64
		named bool
	}{{"none red", 0, false}, {"1% red when merged, and the failure names the file", 0.01, true}, {"1% red, and it does not", 0.01, false}} {
		s := simulate(c.red, c.named)
		rows = append(rows, row{measure: "Simulated: 100,000 units, 1,000 workers, a 10-minute merge gate; " + c.name,
			result: fmt.Sprintf("%.1f h; workers **%.1f%%** busy (%.0f%% until the last first attempt, at %.1f h); merger %.0f%% busy", s.now.Hours(),
				100*s.working.Hours()/s.now.Hours()/simulatedWorkers, min(100, 100*s.working.Hours()/s.fed.Hours()/simulatedWorkers), s.fed.Hours(), 100*s.merging.Hours()/s.now.Hours())})
	}
	return rows
}
