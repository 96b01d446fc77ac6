package run

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Screen stacks the offers as a landing would, and runs their gates there.
func (m *queueMerger) Screen(ctx context.Context, s Screening) (screened sched.Screened, err error) {
	s.OnRejected = func(r sched.Rejection) { screened.Aside = append(screened.Aside, r.Unit) }
	b, candidates, err := m.open(ctx, s.Batch)
	if err != nil {
		return screened, err
	}
	preview, err := m.queue.Preview(ctx, s.Tip, candidates)
	if err != nil {
		return screened, err
	}
	screened.Aside, screened.KeptBoth, b.stacked = append(screened.Aside, preview.Aside...), preview.KeptBoth, preview.Stacked
	commit, gates := preview.Commit, preview.Gates
	if last := slices.IndexFunc(gates, func(g merge.Gate) bool { return g.ID == s.Until }); last >= 0 {
		screened.Partial, gates = last+1 < len(gates), gates[:last+1]
	}
	if s.Bare {
		commit = s.Tip
	}
	request, gates := b.request(commit, gates)
	// The gates before the one in question may be red on the tip by design.
	request.KeepGoing = s.Bare && s.Until != ""
	var report worker.GateReport
	if s.Remote && m.fleet != nil && commit != s.Tip && len(gates) > 0 {
		if report, screened.Lost = b.runOnFleet(ctx, request, gates); screened.Lost {
			return sched.Screened{Lost: true}, nil
		}
	} else if report, _, err = b.runHere(ctx, state.Screening, request); err != nil {
		return screened, err
	}
	if len(report.Flakes) > 0 && s.OnObserved != nil {
		s.OnObserved(Observation{Flakes: report.Flakes})
	}
	failed, failure := report.FirstFailure()
	if request.KeepGoing && report.Setup == nil {
		failed, failure = failureOfGate(s.Until, gates, report)
	}
	if failure == nil {
		return screened, nil
	}
	g := gates[failed]
	rejection := onMerged(merge.Failure{Gate: g, Reason: failure.Reason, Output: failure.Output})
	if len(s.Offers) == 1 {
		rejection.Output = rejection.Plain().Without(s.Offers[0].LeftOut).Output
	}
	screened.Failure, screened.Gate, screened.Late, screened.Partial = &rejection, g.ID, g.Late, false
	return screened, m.diskFull(*failure)
}

// errNoVerdict ends the record of a screening that no worker saw through.
var errNoVerdict = errors.New("no worker gave a verdict")

// runOnFleet has a worker run a screening's gates. lost says that none did.
func (b *openBatch) runOnFleet(ctx context.Context, request worker.GateRequest, gates []merge.Gate) (report worker.GateReport, lost bool) {
	s := fleet.Screening{Request: request}
	for _, g := range gates {
		s.Green = append(s.Green, b.Green[g.ID])
	}
	watched := b.Watch.Begin(state.Screening, -1, b.units(request))
	report, machine := b.fleet.Screen(ctx, s)
	if machine == "" {
		watched.End(nil, errNoVerdict)
		return report, true
	}
	_, failure := report.FirstFailure()
	watched.RanOn(machine, report.Verdicts)
	watched.End(failure, nil)
	return report, false
}

// failureOfGate returns the place of a gate among those of a report, and its failure if it has one.
func failureOfGate(id string, gates []merge.Gate, report worker.GateReport) (int, *worker.Failure) {
	for i, v := range report.Verdicts {
		if gates[i].ID == id {
			return i, v.Failure
		}
	}
	return 0, nil
}
