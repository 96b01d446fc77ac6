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

var simulatedUnits = flag.Int("units", 1000, "the size of the simulation, which has a worker for each 100 units")

// TestSimulation logs the rows of the table in docs/performance.md; `make simulation` runs it at full size.
func TestSimulation(t *testing.T) {
	for _, c := range []struct {
		name  string
		red   float64
		named bool
	}{{"None", 0, false}, {"1%, and the failure names the file", 0.01, true}, {"1%, and it does not", 0.01, false}} {
		synctest.Test(t, func(t *testing.T) {
			s := scenario{seed: 1, settings: defaults(t), sameTask: true, agentTime: time.Minute, gateTime: 10 * time.Minute, red: c.red, maxReds: 1, named: c.named}
			s.settings.Agent, s.settings.Jobs = "claude", max(1, *simulatedUnits/100)
			for i := range *simulatedUnits {
				s.units = append(s.units, planner.Unit{ID: fmt.Sprint(i), Files: []string{fmt.Sprintf("src/%d.go", i)}})
			}
			w, began := newWorld(t, s), time.Now()
			if err := w.session(sched.Begin, 0); err != nil {
				t.Fatal(err)
			}
			if landed := w.stored.Count(state.Landed); landed != len(s.units) || w.tip.red != nil {
				t.Fatalf("%d of %d units landed; stopped as %+v", landed, len(s.units), w.stored.Stop)
			}
			hours, fed := time.Since(began).Hours(), w.fed.Sub(began).Hours()
			work := w.working.Hours() / float64(s.settings.Jobs)
			if work/fed < 0.9 {
				t.Errorf("%.1f h of work for each worker took %.1f h to hand out", work, fed)
			}
			t.Logf("| %s | %.1f h | %.1f%% | %.1f h | %.0f%% |", c.name, hours, 100*work/hours, fed, 100*w.merging.Hours()/hours)
		})
	}
}
