// Package sched holds a run's policy as pure functions: state in, next steps
// out. It performs no I/O and reads no clock.
package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Policy is the user's limits.
type Policy struct {
	Jobs, Attempts int
	// MergeJobs is how many verifications may run on this machine at once.
	MergeJobs int
	// Canary and Breaker are off when 0.
	Canary, Breaker int
	// Model is set when the agent is a model rather than a command.
	Model bool
	// SameTask is set when all units get the same task, so that one's failure
	// foretells the others'.
	SameTask bool
	// Serial keeps a unit from starting until the one before it has landed.
	Serial bool
	// MaxStarts caps the agents that the run starts, unless it is 0.
	MaxStarts int
	// Codemod gets each unit before the agent does, and Models is how many the agent moves up through.
	Codemod bool
	Models  int
	// The budgets are off when 0.
	BudgetUSD, UnitBudgetUSD float64
	// Review pauses once the forecast is made.
	Review bool
	// NoQuestions has the agents decide for themselves.
	NoQuestions bool
	// CheckGates proves the gates and audits the end.
	CheckGates bool
}

// World is what the scheduler must know beyond the journal.
type World struct {
	// Merging is set while the merger is busy.
	Merging bool
	// NeedsBaseline is set while the branch's tip still needs its baseline.
	NeedsBaseline bool
	// Red are the gates that fail on the tip of a run that may start red. One unit at a time is told to mend them.
	Red []worker.Failure
	// Stop, if set, starts nothing more and ends the run in this way. NoLanding also keeps the merger from starting.
	Stop      *state.Stop
	NoLanding bool
	// StopAfter is set for a process that only carries out `land` or `skip`, and is how it ends.
	StopAfter *state.Stop
	Proof     ProofStage
	// Took is how long a verification and an attempt have taken of late, and Now is the time.
	Took struct{ Verification, Attempt time.Duration }
	Now  time.Time
	// Replanning starts nothing and ends nothing, while the work that a new plan cancels comes to its end.
	Replanning bool
	// Allowance, if set, limits the starts of the agent.
	Allowance *Allowance
	// Screener, if set, knows which queued units are ready for the merger.
	Screener *Screener
}

// A Decision is what to do now. The zero value means wait.
type Decision struct {
	// Baseline asks the merger to gate the tip.
	Baseline bool
	Merge    []*state.Unit
	Start    []*state.Unit
	// Screen lets the Screener start what it has.
	Screen bool
	// Prove is a proof to begin, and ProveMerged gives the merger's turn to the one in flight.
	Prove       *state.Proof
	ProveMerged bool
	// Audit asks the merger to gate the tip in a new worktree.
	Audit bool
	// Recheck asks the merger which units are still done, on a new base.
	Recheck bool
	// Replay are the places of the picks to replay, and MoveBranch ends the sync.
	Replay     []int
	MoveBranch bool
	// ShareUSD is how much of the run's budget each of Start may use, unless it is 0.
	ShareUSD float64
	// Waiting says that more would start but for the Allowance.
	Waiting bool
	// Stop is set, alone, when nothing is in flight and nothing more will be.
	Stop *state.Stop
}

// Next decides the next steps.
func Next(r *state.Run, p Policy, w World) Decision {
	var d Decision
	if w.Replanning {
		return d
	}
	if w.StopAfter != nil {
		// The queue looks at the tip itself before it blames anyone.
		w.Stop, w.NeedsBaseline = cmp.Or(w.Stop, w.StopAfter), false
		w.NoLanding = w.NoLanding || !slices.ContainsFunc(r.Queue, func(u *state.Unit) bool { return u.Role() == state.ByHand })
	}
	if d, ok := nextInSync(r, w); ok {
		return d
	}
	if r.RecheckDue && r.Sync == nil && w.Stop == nil {
		return beforeRecheck(r, w)
	}
	p.Serial = p.Serial || len(w.Red) > 0
	pause := duePause(r, p, w)
	if w.Stop == nil {
		d.Start = withinIterations(r, p, starts(r, p, w, pause != nil))
		if d.Start, d.Waiting = w.Allowance.limit(p, d.Start); d.Waiting && w.Allowance.Pause != nil {
			pause, d.Waiting = w.Allowance.Pause, false
		}
		if spent := moneyPause(r, p); spent != nil {
			pause, d.Start, d.Waiting = spent, nil, false
		}
		d.Start, d.ShareUSD = withinBudget(r, p, d.Start)
	}
	if !w.Merging && !w.NoLanding {
		d.Merge = batch(r, w)
	}
	d.Screen = !w.NoLanding && w.Screener.due()
	// A migration's first step may be what makes the gates pass.
	if w.NeedsBaseline && (d.Screen || slices.ContainsFunc(slices.Concat(d.Start, d.Merge), func(u *state.Unit) bool { return u.Kind != state.Before })) {
		return Decision{Baseline: !w.Merging}
	}
	proving := prove(r, p, w, &d)
	if len(d.Start)+len(d.Merge)+len(r.Running) == 0 && !w.Merging && !d.Waiting && !proving && !d.Screen && !w.Screener.busy() {
		return audited(r, p, w, ending(r, pause))
	}
	return d
}

// duePause is how the run is to end once the units that have begun are through, or nil.
func duePause(r *state.Run, p Policy, w World) *state.Stop {
	pause := w.Stop
	for _, reason := range []func(*state.Run, Policy) *state.Stop{canaryPause, breakerPause, iterationsPause, reviewPause} {
		if pause == nil {
			pause = reason(r, p)
		}
	}
	return pause
}

func ending(r *state.Run, pause *state.Stop) *state.Stop {
	left := r.Count(state.Pending, state.Queued, state.Asking)
	// An earlier pause for questions is worded anew, since some may have been answered.
	if pause == nil && (asking(r) > 0 || len(r.Asking) > 0 && len(r.Start.Asked) == 0 && r.Sync == nil) || pause != nil && pause.Reason == state.PauseQuestion {
		pause = questionPause(r)
	}
	switch {
	case r.Sync != nil:
		return cmp.Or(pause, syncPause(r))
	case left == 0 && r.Count(state.Failed) == 1 && r.Units[0].Kind == state.Loop:
		return paused(state.PauseIterations, "The task is not complete after "+text.Count(r.Units[0].Attempts, "iteration")+". Its work is kept.")
	case left == 0:
		return &state.Stop{State: state.Finished}
	case pause != nil:
		return pause
	}
	return paused(state.PausePending, "This command did not ask for the "+text.Count(left, "unit")+" still to do.")
}

func paused(reason state.PauseReason, detail string) *state.Stop {
	return &state.Stop{State: state.Paused, Reason: reason, Detail: detail}
}
