package run

import (
	"context"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/guard"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// reruns are those of a verification. The queue tries a unit again before it blames it, but the tip only once.
func (b *openBatch) reruns(gates []merge.Gate, later bool) *worker.Reruns {
	reruns := &worker.Reruns{Flaky: b.Flaky, Serial: b.Serial, Later: later, Needs: make([][]int, len(gates))}
	index := map[string]int{}
	for i, g := range gates {
		index[g.ID] = i
	}
	for _, list := range b.gatesOf {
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
func (b *openBatch) observe(ctx context.Context, request worker.GateRequest, gates []merge.Gate, report worker.GateReport) (failure *merge.Failure, err error) {
	if _, failed := report.FirstFailure(); failed == nil && request.Commit != request.Base {
		o := Observation{Flakes: report.Flakes}
		o.Tests = testCounts(report.Verdicts, func(i int) bool { return gates[i].ID == string(gate.Gate(request.Gates[i]).SharedID()) })
		if o.LostTests, failure, err = b.compareTests(ctx, request, gates, o.Tests); failure == nil && err == nil {
			b.keep(request.Commit, o)
			return nil, nil
		}
	}
	b.OnObserved(Observation{Flakes: report.Flakes})
	return failure, err
}

// keep adds to what is known of a commit, whose gates may be spread over several verifications.
func (b *openBatch) keep(commit string, o Observation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.passed[commit]
	maps.Copy(o.Tests, before.Tests)
	for _, lost := range o.LostTests {
		if !slices.Contains(before.LostTests, lost) {
			before.LostTests = append(before.LostTests, lost)
		}
	}
	b.passed[commit] = Observation{Commit: commit, Tests: o.Tests, Flakes: append(before.Flakes, o.Flakes...), LostTests: before.LostTests}
}

// observeLanding passes on what the verification of the landings showed.
func (b *openBatch) observeLanding(landings []merge.Landing) {
	b.mu.Lock()
	defer b.mu.Unlock()
	o, all := b.passed[b.base], []string{}
	delete(b.passed, b.base)
	for _, l := range landings {
		all = append(all, l.Unit)
	}
	for _, f := range o.Flakes {
		b.OnObserved(Observation{Flakes: []worker.Flake{f}, Units: slices.DeleteFunc(slices.Clone(all), func(unit string) bool {
			return !slices.ContainsFunc(b.gatesOf[unit], func(g merge.Gate) bool { return b.gates[g.ID].Command == f.Gate })
		})})
	}
	o.Units, o.Flakes, b.tests = all, nil, o.Tests
	b.OnObserved(o)
}

// observeRest passes on the flakes of the commits that passed and never were the tip. No verification is running.
func (b *openBatch) observeRest() {
	for _, o := range b.passed {
		b.OnObserved(Observation{Flakes: o.Flakes})
	}
}

// testsOnBase returns the counts of tests on base. If they are not known, and needed, the gates run there.
func (b *openBatch) testsOnBase(ctx context.Context, base string, needed bool) (map[string]int, error) {
	b.mu.Lock()
	tests := b.tests
	b.mu.Unlock()
	if tests != nil || !needed {
		return tests, nil
	}
	report, _, err := b.runHere(ctx, state.Verifying, worker.GateRequest{Commit: base, Base: base, Gates: asGates(b.setup.SharedGates(base)),
		Timeout: b.setup.Settings.GateTimeout, KeepGoing: true})
	if err != nil {
		return nil, err
	}
	tests = testCounts(report.Verdicts, func(int) bool { return true })
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tests = tests
	return tests, nil
}

// compareTests does for the merge gates what each attempt has done for the others. now are the counts on the request's commit.
func (b *openBatch) compareTests(ctx context.Context, request worker.GateRequest, gates []merge.Gate, now map[string]int) (lost []worker.TestCount, failure *merge.Failure, err error) {
	var counted []int
	for i, g := range gates {
		if _, counts := now[request.Gates[i].Command]; g.Late && counts {
			counted = append(counted, i)
		}
	}
	if len(counted) == 0 {
		return nil, nil, nil
	}
	changes, err := b.setup.Repo.Changes(ctx, request.Base, request.Commit)
	if err != nil {
		return nil, nil, err
	}
	var renamed []string
	if checks := b.Offers[0].Request.Checks; checks.KeepTests {
		renamed = guard.RenamedTests(changes, checks.Protect)
	}
	tests, err := b.testsOnBase(ctx, request.Base, len(renamed) > 0)
	if err != nil {
		return nil, nil, err
	}
	var counts []guard.Count
	for command, after := range now {
		if before, known := tests[command]; known {
			counts = append(counts, guard.Count{Gate: command, Before: before, After: after})
		}
	}
	fallen := guard.Fallen(counts)
	for _, n := range counted {
		switch i := slices.IndexFunc(fallen, func(c guard.Count) bool { return c.Gate == request.Gates[n].Command }); {
		case i >= 0 && len(renamed) > 0:
			return nil, &merge.Failure{Gate: gates[n], Reason: guard.LostByRenaming(renamed, fallen[i])}, nil
		case i >= 0:
			lost = append(lost, worker.TestCount(fallen[i]))
		}
	}
	return lost, nil, nil
}
