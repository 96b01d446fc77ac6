package state

import (
	"cmp"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// maxExamples is more than fit in a prompt.
const maxExamples = 5

// Dropped is the reason of a unit that had landed until the user reset the branch.
const Dropped = "no longer on the branch"

// Apply folds one event into the run and returns the units that changed state.
// Parts that name a unit which has left the plan are passed over.
func (r *Run) Apply(e Event) []Change {
	r.Updated, r.changes = e.Time, nil
	if e.Open != nil {
		r.Open = *e.Open
	}
	if e.Plan != nil {
		r.replan(*e.Plan)
	}
	r.applyChecks(e)
	if e.Start != nil {
		r.start(*e.Start)
	}
	if e.Begin != nil {
		r.Keys++
		if u := r.byID[e.Begin.Unit]; u != nil {
			r.begin(u, *e.Begin)
		}
	}
	if e.End != nil {
		r.Usage = r.Plus(e.End.Result.Usage)
		if len(e.End.Result.Windows) > 0 {
			r.Windows = e.End.Result.Windows
		}
		if u := r.byID[e.End.Unit]; u != nil && u.Last() != nil {
			r.end(u, e.End.Result)
		}
	}
	if e.Move != nil {
		if u := r.byID[e.Move.Unit]; u != nil {
			r.move(u, *e.Move)
		}
	}
	if e.Hint != nil {
		r.hint(*e.Hint)
	}
	if e.Saved != nil {
		if u := r.byID[e.Saved.Unit]; u != nil && u.Last() != nil {
			u.Last().Unsaved = false
			u.keep(e.Saved.Result)
		}
	}
	if e.Shifted != nil {
		if u := r.byID[e.Shifted.Unit]; u != nil {
			u.Landing, u.FalseMark = e.Shifted.Commit, u.Kind == Story && e.Shifted.Commit == ""
		}
	}
	if u := r.byID[e.Unmarked]; u != nil && u.FalseMark {
		u.FalseMark, u.Redo = false, false
	}
	if e.Tip != "" {
		r.Tip = e.Tip
	}
	// What passed on commits that the branch has lost says nothing of those that are left.
	if e.Reset || e.Move != nil && e.Move.Reason == Dropped {
		clear(r.Green)
	}
	for _, gate := range e.Green {
		r.Green[gate] = true
	}
	if e.Start != nil {
		r.Outside = nil
	}
	if e.Outside != nil {
		r.Outside = append(r.Outside, *e.Outside)
	}
	if e.Flaky != "" && !slices.Contains(r.Flaky, e.Flaky) {
		r.Flaky = append(r.Flaky, e.Flaky)
	}
	if e.Found != nil {
		r.Found = e.Found
	}
	r.NewProject = r.NewProject || e.Found != nil || e.Stop != nil && e.Stop.Reason == PauseGates
	if e.Merger != nil {
		r.MergerJobs = append(r.MergerJobs, *e.Merger)
	}
	if e.Hooked != "" {
		r.Hooked = e.Hooked
	}
	if e.Wait != nil {
		r.Wait = *e.Wait
	}
	if e.Forecast != nil {
		r.Forecast = e.Forecast
	}
	if e.Stop != nil {
		r.Stop, r.Wait = *e.Stop, Wait{}
		if r.Reason != PauseError {
			r.Settled = e.Time
		}
	}
	return r.changes
}

func (r *Run) start(s Start) {
	r.Start, r.Stop, r.Started, r.Streak = s, Stop{State: Active}, r.Updated, 0
	r.Wait, r.Reviewed = Wait{}, r.Reviewed || s.Reviewed
	if s.Reforecast {
		r.Forecast = nil
	}
	if s.Recount {
		r.Starts = 0
	}
	if s.Canary != nil {
		if r.Canary = *s.Canary; r.Canary.Landed == 0 {
			r.Examples, r.Forecast, r.Reviewed = nil, nil, false
		}
	}
	r.reindex()
}

func (r *Run) hint(h Hint) {
	for _, id := range h.Units {
		if u := r.byID[id]; u != nil {
			// Work that only waited for its gates has not seen the hint.
			u.Hint, u.AgentDone = h.Text, u.AgentDone && (u.State == Queued || h.Text == u.Hint)
		}
	}
}

func (r *Run) begin(u *Unit, b Begin) {
	u.Attempts, u.Approach, u.Worded = u.Spent+1, r.Start.Approach, u.Wording
	counted := !u.AgentDone && b.Rung != Codemod && b.Rung != Hand
	if counted {
		r.Starts++
	}
	u.History = append(u.History, Attempt{Begin: b, Number: u.Attempts, Started: r.Updated, counted: counted})
	r.enter(u, Running, "", true)
}

func (r *Run) end(u *Unit, result worker.Result) {
	a := u.Last()
	a.Ended, a.Outcome, a.Usage, a.Spans = r.Updated, result.Outcome, result.Usage, result.Spans
	a.Unsaved, a.AgentDone, a.Machine = result.Unsaved, result.AgentDone, result.Machine
	u.Charged += result.Dollars()
	a.Action, u.Summary = result.Action, cmp.Or(result.Summary, u.Summary)
	if a.counted && slices.Contains([]worker.Outcome{worker.Skipped, worker.Refused, worker.Limited, worker.Throttled, worker.Overage}, result.Outcome) {
		r.Starts--
	}
	if result.Gates != nil {
		u.Gates = result.Gates
	}
	if result.Ticked != nil {
		u.Ticked = result.Ticked
	}
	u.keep(result)
	if result.Outcome != worker.Passed && result.Outcome != worker.Unchanged {
		u.Attempts = u.Spent
	}
	for _, learning := range result.Learnings {
		if !r.learned[learning] {
			r.learned[learning] = true
			r.Learnings, u.Learnings = append(r.Learnings, learning), append(u.Learnings, learning)
		}
	}
}

func (u *Unit) keep(result worker.Result) {
	if result.Commit != "" {
		u.Commit, u.Prior, u.Paths = result.Commit, result.Commit, result.Paths
		u.AgentDone, u.Unclaimed, u.LeftOut = result.AgentDone || result.Unclaimed, result.Unclaimed, result.LeftOut
	}
}

func (r *Run) move(u *Unit, m Move) {
	if m.Renew {
		u.Spent, u.Attempts, u.Repeats, u.Conflicts, u.Charged = 0, 0, 0, 0, 0
	}
	if m.Failure != nil {
		u.Repeats = u.RepeatsWith(*m.Failure)
		u.Failure, u.AgentDone = m.Failure, false
		u.Escalated = true
		if m.Failure.Merged {
			r.Culprits++
		}
		if m.Free {
			u.Repeats = 0
		} else {
			u.Spent++
		}
		u.Attempts = u.Spent
		if a := u.Last(); a != nil {
			a.Outcome, a.Reason = worker.Failed, m.Failure.Reason
		}
	}
	if m.Inherit != nil {
		u.Inherited = append(append(u.Inherited, m.InheritBefore...), *m.Inherit)
	}
	if len(m.Conflict) > 0 {
		u.Conflicts++
		if len(u.Reserved) == 0 {
			r.Reserving = append(r.Reserving, u)
		}
		u.Reserved = slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.Reserved, m.Conflict))))
	}
	if m.Rework {
		u.AgentDone, u.Worded, u.Failure = false, u.Wording, nil
	}
	if m.Fresh {
		u.Prior, u.AgentDone, u.Paths, u.Ticked = "", false, nil, nil
		u.Escalated = u.Escalated && !m.Renew
	}
	switch {
	case m.To == Skipped && u.Prior != "":
		// It was cancelled, and its work is kept.
		u.AgentDone, u.Failure = false, nil
	case m.To.Done() && m.To != Abandoned:
		u.Commit, u.Prior, u.AgentDone, u.Failure, u.Inherited = m.Commit, "", false, nil, nil
		if u.Kind == Files {
			u.Paths = nil // they are many, and nothing reads them again
		}
	}
	if m.To == Landed || m.Fresh && u.State == Landed && m.Reason == Dropped {
		u.Landing = m.Commit
	}
	u.Redo = m.Redo || u.Redo && !m.To.Done()
	u.FalseMark = m.Redo && m.Reason == Dropped || u.FalseMark && m.To != Landed
	// Work by hand says nothing about the prompt.
	if u.State != m.To && u.Kind != Before && u.Kind != After && u.Rung() != Hand {
		r.tally(u, m.To)
	}
	begun := u.Begun && !m.Renew && !m.To.Done() && !m.To.Stuck() || m.To == Queued
	r.enter(u, m.To, m.Reason, begun)
}

// RepeatsWith returns how many times running the unit has failed like f, f included.
func (u *Unit) RepeatsWith(f Failure) int {
	if u.Failure != nil && f.Signature != "" && f.Signature == u.Failure.Signature {
		return u.Repeats + 1
	}
	return 1
}

// tally counts a unit's ending towards the canary and the breaker.
func (r *Run) tally(u *Unit, to UnitState) {
	switch to {
	case Landed:
		r.Canary.Landed++
		r.Streak = 0
		if u.Charged > 0 {
			r.Paid++
		}
		if len(r.Examples) < maxExamples {
			r.Examples = append(r.Examples, u)
		}
	case Failed:
		r.Canary.Failed++
		r.Streak++
	case Unchanged:
		if u.Rung() != Codemod {
			r.Canary.Unchanged++
		}
	}
}
