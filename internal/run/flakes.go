package run

import (
	"cmp"
	"maps"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// known is what u's attempt is told of earlier runs of the gates.
func (l *loop) known(u *state.Unit) worker.Known {
	known := sched.Known(l.Run, u)
	known.Tests = l.merger.tests[u.Last().Base]
	return known
}

// nameFlakes gives flakes the commands of their gates as the user wrote them for a unit, and tells of the first that collides.
func (l *loop) nameFlakes(unit string, flakes []worker.Flake) {
	told := l.Run.Colliding != ""
	for i, f := range flakes {
		if planned := l.Setup.Unit(unit); planned != nil {
			flakes[i].Gate = cmp.Or(l.Setup.Template(planned, l.Run.Tip, f.Gate), f.Gate)
		}
		if f.Collides && !told {
			told = true
			l.note(view.Colliding("`" + text.Line(flakes[i].Gate) + "`"))
		}
	}
}

// observed journals what a verification showed. unit is one whose gates it ran, if any.
func (l *loop) observed(unit string, o Observation) {
	if l.nameFlakes(unit, o.Flakes); len(o.Flakes)+len(o.LostTests) > 0 {
		l.record(state.Event{Observed: state.ObservedOf(o.Units, o.Flakes, o.LostTests)})
	}
	if o.Tests != nil {
		tests := map[string]map[string]int{l.Run.Tip: l.merger.tests[l.Run.Tip]}
		tests[o.Commit], l.merger.tests = maps.Clone(o.Tests), tests
	}
}

// An Observation is what a verification showed besides its verdicts.
type Observation struct {
	// Units are those that land with the Flakes and LostTests.
	Units     []string
	Flakes    []worker.Flake
	LostTests []worker.TestCount
	// Tests is how many tests the gates that need no unit run on Commit, which is or is about to be the tip.
	Commit string
	Tests  map[string]int
}

// testCounts returns the counts of the verdicts that have one, and whose gates are shared.
func testCounts(verdicts []worker.Verdict, shared func(i int) bool) map[string]int {
	counts := map[string]int{}
	for i, v := range verdicts {
		if v.Tests != nil && shared(i) {
			counts[v.Gate.Command] = *v.Tests
		}
	}
	return counts
}
