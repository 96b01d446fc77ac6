package run_test

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

var (
	simulatedUnits = flag.Int("units", 1000, "the size of the simulation, which has a worker for each 100 units")
	simulatedJobs  = flag.Int("merge-jobs", 32, "the coordinator's jobs in the simulation")
)

// migration has agents of 1 to 10 minutes, and a merge gate of 10.
func migration(t *testing.T, seed uint64, units int) scenario {
	s := scenario{seed: seed, settings: defaults(t), sameTask: true, agentTime: time.Minute, gateTime: 10 * time.Minute, maxReds: 1}
	s.settings.Agent = "claude"
	for i := range units {
		s.units = append(s.units, planner.Unit{ID: fmt.Sprint(i), Files: []string{fmt.Sprintf("src/%d.go", i)}})
	}
	return s
}

// landAll runs one session, in which every unit must land.
func (w *world) landAll() {
	if err := w.session(sched.Begin, 0); err != nil {
		w.t.Fatal(err)
	}
	if landed := w.stored.Count(state.Landed); landed != len(w.units) || w.tip.red != nil {
		w.t.Fatalf("%d of %d units landed; stopped as %+v", landed, len(w.units), w.stored.Stop)
	}
}

// TestSimulation logs the rows of the table in docs/performance.md; `make simulation` runs it at full size.
func TestSimulation(t *testing.T) {
	for _, c := range []struct {
		id, name   string
		red, pairs float64
		named      bool
		ownGate    time.Duration
		// most is the time that it may take, if there is a target.
		most time.Duration
	}{
		{id: "clean", name: "None", most: 12 * time.Hour},
		{id: "named", name: "1%, and the failure names the file", red: 0.01, named: true, most: 15 * time.Hour},
		{id: "unnamed", name: "1%, and it does not", red: 0.01, most: 15 * time.Hour},
		{id: "per-unit", name: "The same, with a 30 s gate for each unit", red: 0.01, ownGate: 30 * time.Second},
		{id: "pairs", name: "1%, in pairs that are red only together", pairs: 0.01},
	} {
		t.Run(c.id, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := migration(t, 1, *simulatedUnits)
				s.red, s.named, s.ownGateTime, s.checkTime = c.red, c.named, c.ownGate, c.ownGate
				s.pairs = randomPairs(s.stream(0), len(s.units), int(c.pairs*float64(len(s.units))/2))
				set := &s.settings
				set.Jobs, set.MergeJobs, set.Temporal = max(1, len(s.units)/100), *simulatedJobs, theFleet
				w, began := newWorld(t, s), time.Now()
				w.landAll()
				took := time.Since(began)
				if c.most > 0 && took > c.most {
					t.Errorf("it took %v, and may take %v", took, c.most)
				}
				share := func(busy time.Duration, places int) float64 {
					return 100 * busy.Hours() / took.Hours() / float64(places)
				}
				t.Logf("| %s | %.1f h | %.1f h | %.0f%% | %.0f%% | %.0f%% | %d of %d |", c.name, took.Hours(), w.fed.Sub(began).Hours(),
					share(w.working, set.Jobs), share(w.screening, set.Jobs), share(w.merging, set.MergeJobs), w.missed, w.stored.Culprits)
			})
		})
	}
}
