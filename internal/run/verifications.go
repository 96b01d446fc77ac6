package run

import (
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	// A verification's record names so many of its units and gates at most, and the live view so many of its units.
	namedUnits, namedGates, namedLive = 1000, 200, 10
	// longVerification is worth a sync of the journal, so that views need not wait for the next event.
	longVerification = time.Second
)

// A Watch tells the journal and the views of verifications. It is used off the loop's goroutine. A nil one tells nobody.
type Watch struct{ loop *loop }

// Watched is a verification in flight.
type Watched struct {
	loop *loop
	// record is for the loop's goroutine only.
	record state.Verification
}

// Begin is told that a job, counted from 0, starts to verify these units. On a fleet, job is -1.
func (w *Watch) Begin(kind state.VerificationKind, job int, units []string) *Watched {
	if w == nil {
		return nil
	}
	v := &Watched{w.loop, state.Verification{Kind: kind, Job: job + 1, Units: slices.Clone(units[:min(len(units), namedUnits)]), Count: len(units)}}
	v.post(func(l *loop) {
		v.record.Started = journalTime()
		l.verifying = append(l.verifying, &v.record)
	})
	return v
}

func (v *Watched) post(f func(*loop)) {
	if v != nil {
		v.loop.post(func() { f(v.loop) })
	}
}

// RanOn is told which worker of a fleet has just run it, and how long each gate took there.
func (v *Watched) RanOn(machine string, verdicts []worker.Verdict) {
	v.post(func(*loop) {
		r, at := &v.record, journalTime()
		r.Machine, r.Gates = machine, make([]state.GateStart, min(len(verdicts), namedGates))
		for i, verdict := range slices.Backward(verdicts) {
			if at = at.Add(-verdict.Took).Truncate(time.Millisecond); at.Before(r.Started) {
				at = r.Started
			}
			if i < namedGates {
				r.Gates[i] = gateStart(verdict.Gate)
				r.Gates[i].At = at
			}
		}
	})
}

// OnGate is told of each gate that starts.
func (v *Watched) OnGate(g worker.Gate) {
	if v == nil {
		return
	}
	var kept []string
	if v.record.Kind == state.Verifying { // the audit is of what moved the branch
		kept = v.loop.env.Merger.Kept()
	}
	v.post(func(l *loop) {
		// Past the limit, the last entry stands for all the rest.
		if gates := v.record.Gates; len(gates) < namedGates {
			v.record.Gates = append(gates, gateStart(g))
		} else {
			gates[namedGates-1].Command = gateStart(g).Command
		}
		l.noteKept(kept)
	})
}

// End is told of the first failure, or of an error that left no verdict.
func (v *Watched) End(failure *worker.Failure, err error) {
	outcome, reason := state.VerificationPassed, ""
	if err != nil {
		outcome = state.VerificationStopped
	} else if failure != nil {
		outcome, reason = state.VerificationFailed, text.Head(text.Line(failure.Reason), 200)
	}
	v.post(func(l *loop) {
		r := &v.record
		r.Ended, r.Outcome, r.Reason = journalTime(), outcome, reason
		l.verifying = slices.DeleteFunc(l.verifying, func(open *state.Verification) bool { return open == r })
		if e := (state.Event{Time: r.Ended, Verification: r}); r.Ended.Sub(r.Started) >= longVerification {
			l.env.Journal.Append(e)
		} else {
			l.env.Journal.Note(e)
		}
	})
}

func gateStart(g worker.Gate) state.GateStart {
	return state.GateStart{Command: text.Head(text.Line(g.Command), 80), At: journalTime()}
}

// liveVerifications are those in flight, each with only the gate that it is at.
func (l *loop) liveVerifications() []state.Verification {
	var all []state.Verification
	for _, open := range l.verifying {
		v := *open
		v.Units, v.Gates = v.Units[:min(len(v.Units), namedLive)], slices.Clone(v.Gates[max(0, len(v.Gates)-1):])
		all = append(all, v)
	}
	return all
}
