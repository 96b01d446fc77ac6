package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/guard"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// reruns are those of a verification. The queue tries a unit twice before it blames it, but the tip only once.
func (m *queueMerger) reruns(commit string, gates []merge.Gate) *worker.Reruns {
	reruns := &worker.Reruns{Flaky: m.batch.Flaky, Later: commit != m.base, Needs: make([][]int, len(gates))}
	index := map[string]int{}
	for i, g := range gates {
		index[g.ID] = i
	}
	for _, list := range m.gatesOf {
		var earlier []int
		for _, g := range list {
			if i, runs := index[g.ID]; runs {
				reruns.Needs[i], earlier = append(reruns.Needs[i], earlier...), append(earlier, i)
			}
		}
	}
	return reruns
}

// observe keeps what a verification showed for the units that land with it, and passes on the rest.
// It returns a failure if the verification passed, but tests were lost by renaming.
func (m *queueMerger) observe(ctx context.Context, commit string, gates []merge.Gate, report worker.GateReport) (failure *merge.Failure, err error) {
	o := Observation{Commit: commit, Flakes: report.Flakes}
	_, failed := report.FirstFailure()
	if failed == nil && commit != m.base {
		o.Tests = testCounts(report.Verdicts, func(i int) bool { return gates[i].ID == string(gate.Gate(m.gates[gates[i].ID]).SharedID()) })
		if o.LostTests, failure, err = m.compareTests(ctx, commit, gates, o.Tests); failure == nil && err == nil {
			m.passed = o
			return nil, nil
		}
	}
	m.batch.OnObserved(Observation{Flakes: report.Flakes})
	return failure, err
}

// observeLanding passes on what the verification of the landings showed.
func (m *queueMerger) observeLanding(landings []merge.Landing) {
	o, all := m.passed, []string{}
	for _, l := range landings {
		all = append(all, l.Unit)
	}
	for _, f := range o.Flakes {
		m.batch.OnObserved(Observation{Flakes: []worker.Flake{f}, Units: slices.DeleteFunc(slices.Clone(all), func(unit string) bool {
			return !slices.ContainsFunc(m.gatesOf[unit], func(g merge.Gate) bool { return m.gates[g.ID].Command == f.Gate })
		})})
	}
	o.Units, o.Flakes, m.tests, m.passed = all, nil, o.Tests, Observation{}
	m.batch.OnObserved(o)
}

// compareTests does for the merge gates what each attempt has done for the others. now are the counts on commit.
func (m *queueMerger) compareTests(ctx context.Context, commit string, gates []merge.Gate, now map[string]int) (lost []worker.TestCount, failure *merge.Failure, err error) {
	counted := slices.DeleteFunc(slices.Clone(gates), func(g merge.Gate) bool {
		_, counts := now[m.gates[g.ID].Command]
		return !g.Late || !counts
	})
	if len(counted) == 0 {
		return nil, nil, nil
	}
	changes, err := m.setup.Repo.Changes(ctx, m.base, commit)
	if err != nil {
		return nil, nil, err
	}
	var renamed []string
	if checks := m.batch.Offers[0].Request.Checks; checks.KeepTests {
		renamed = guard.RenamedTests(changes, checks.Protect)
	}
	if m.tests == nil && len(renamed) > 0 { // there was no baseline
		commands := m.setup.SharedGates(m.base)
		report, err := m.local.RunGates(ctx, worker.GateRequest{Commit: m.base, Gates: asGates(commands), Timeout: m.setup.Settings.GateTimeout, KeepGoing: true},
			worker.GateWatcher{OnStart: m.batch.OnGate})
		if err != nil {
			return nil, nil, err
		}
		m.tests = testCounts(report.Verdicts, func(int) bool { return true })
	}
	var counts []guard.Count
	for command, after := range now {
		if before, known := m.tests[command]; known {
			counts = append(counts, guard.Count{Gate: command, Before: before, After: after})
		}
	}
	fallen := guard.Fallen(counts)
	for _, g := range counted {
		switch i := slices.IndexFunc(fallen, func(c guard.Count) bool { return c.Gate == m.gates[g.ID].Command }); {
		case i >= 0 && len(renamed) > 0:
			return nil, &merge.Failure{Gate: g, Reason: guard.LostByRenaming(renamed, fallen[i])}, nil
		case i >= 0:
			lost = append(lost, worker.TestCount(fallen[i]))
		}
	}
	return lost, nil, nil
}
