package state

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Apply folds one event into the run and returns the units that changed state.
// Parts that name a unit which has left the plan are passed over.
func (r *Run) Apply(e Event) []Change {
	if e.Effects == nil {
		e = r.upgrade(e)
	}
	fx := e.Effects
	r.noteBacklog(e.Time)
	r.Updated, r.changes = e.Time, nil
	if e.Open != nil {
		r.Open = *e.Open
	}
	r.applyBase(e)
	if e.Plan != nil {
		r.replan(*e.Plan)
	}
	r.applyChecks(e)
	r.applyObserved(e)
	if e.Start != nil {
		r.start(*e.Start)
	}
	if fx.ForgetCanaries {
		r.Examples, r.Forecast, r.Reviewed = nil, nil, false
	}
	if e.Begin != nil {
		r.Keys++
		if u := r.byID[e.Begin.Unit]; u != nil {
			r.begin(u, *e.Begin, fx.CountStart)
		}
	}
	if e.InFlight != nil {
		r.applyInFlight(*e.InFlight)
	}
	if e.End != nil {
		r.Usage = r.Plus(worker.Usage(e.End.Result.usage))
		if len(e.End.Result.Windows) > 0 {
			r.Windows = each(e.End.Result.Windows, func(w window) worker.Window { return worker.Window(w) })
		}
		if u := r.byID[e.End.Unit]; u != nil && u.Last() != nil {
			r.end(u, e.End.Result, fx.RefundStart)
		}
	}
	if u := r.byID[e.Refund]; u != nil && u.Spent > 0 {
		r.refund(u, e.Move != nil)
	}
	if e.Answer != nil {
		r.answer(*e.Answer)
	}
	if e.Move != nil {
		if u := r.byID[e.Move.Unit]; u != nil {
			r.move(u, *e.Move, fx)
		}
	}
	if e.Hint != nil {
		r.hint(*e.Hint, fx.Rework)
	}
	if e.Saved != nil {
		if u := r.byID[e.Saved.Unit]; u != nil && u.Last() != nil {
			u.Last().Unsaved = false
			u.keep(e.Saved.Result)
		}
	}
	if e.Shifted != nil {
		if u := r.byID[e.Shifted.Unit]; u != nil {
			u.Landing, u.FalseMark, u.RevertedBy = e.Shifted.Commit, fx.FalseMark, e.Shifted.RevertedBy
			u.Commenting = u.Commenting && u.Landing != ""
		}
	}
	if e.Retried != nil {
		r.retried(*e.Retried)
	}
	if e.Refusal != nil {
		r.Refusals[e.Refusal.Key] = e.Refusal.Reason
	}
	if u := r.byID[e.Unmarked]; u != nil && u.FalseMark {
		u.FalseMark, u.Redo = false, false
	}
	r.applySync(e)
	if e.Tip != "" {
		r.Tip = e.Tip
	}
	if fx.ForgetGreen {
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
	if e.Verification != nil {
		r.Verifications = append(r.Verifications, *e.Verification)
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
	r.Wait, r.Reviewed, r.StreakAsking = Wait{}, r.Reviewed || s.Reviewed, nil
	r.Backlog = nil
	if s.Reforecast {
		r.Forecast = nil
	}
	if s.Recount {
		r.Starts = 0
	}
	if s.Canary != nil {
		r.Canary = *s.Canary
	}
	r.reindex()
}

func (r *Run) hint(h Hint, rework []string) {
	for _, id := range h.Units {
		if u := r.byID[id]; u != nil {
			u.Hint = h.Text
		}
	}
	for _, id := range rework {
		if u := r.byID[id]; u != nil {
			u.AgentDone = false
		}
	}
}

func (r *Run) begin(u *Unit, b Begin, counted bool) {
	u.Attempts, u.Approach, u.StartedTaskHash = u.Spent+1, r.Start.Approach, u.TaskHash
	u.StartedNotesHash = u.NotesHash
	if counted {
		r.Starts++
	}
	u.History = append(u.History, Attempt{Begin: b, Number: u.Attempts, Started: r.Updated, Seen: r.Updated, counted: counted})
	r.enter(u, Running, "", "", true)
}

func (r *Run) end(u *Unit, result Result, refund bool) {
	a := u.Last()
	a.Outcome, a.Usage = result.Outcome, worker.Usage(result.usage)
	a.endTimes(r.Updated, result)
	a.Unsaved, a.AgentDone, a.Machine = result.Unsaved, result.AgentDone, result.Machine
	u.Charged += a.Dollars()
	a.Action, a.Commit = result.Action, result.Commit
	u.keepAccount(result)
	if result.Question != "" {
		u.Question = result.Question
	}
	if a.counted && refund {
		r.Starts--
	}
	if result.Gates != nil {
		u.Gates = each(result.Gates, func(g gateResult) worker.GateResult { return worker.GateResult(g) })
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
			r.Learnings, u.Learnings = append(r.Learnings, Learning{learning, u, len(u.History) - 1}), append(u.Learnings, learning)
		}
	}
}

// refund takes back a failed attempt, with what it counted for. revived says that it had ended the unit.
func (r *Run) refund(u *Unit, revived bool) {
	u.Spent, u.Attempts, u.Failure, u.Repeats = u.Spent-1, u.Attempts-1, nil, 0
	r.Starts = max(0, r.Starts-1)
	if revived {
		r.Canary.Failed, r.Streak = max(0, r.Canary.Failed-1), max(0, r.Streak-1)
	}
}

func (u *Unit) keep(result Result) {
	if result.Commit != "" {
		u.Commit, u.Prior, u.Paths = result.Commit, result.Commit, result.Paths
		u.AgentDone, u.Unclaimed, u.LeftOut = result.AgentDone || result.Unclaimed, result.Unclaimed, result.LeftOut
	}
}

func (r *Run) move(u *Unit, m Move, fx *Effects) {
	if u.State == Running && u.Last().Ended.IsZero() {
		u.Last().cutShort()
	}
	u.noteReview(m, fx)
	u.noteQuestion(m)
	if m.Renew {
		u.Spent, u.Attempts, u.Repeats, u.Conflicts, u.Charged = 0, 0, 0, 0, 0
	}
	if m.Failure != nil {
		u.Repeats = u.RepeatsWith(*m.Failure)
		u.Failure, u.AgentDone = m.Failure, false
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
			a.Outcome, a.Reason, a.Output = worker.Failed, m.Failure.Reason, m.Failure.Output
		}
	}
	if a := u.Last(); a != nil && m.Cause == CauseConflict && m.Failure == nil && (u.State == Queued || u.State == Running) {
		a.Conflicted, a.Reason = true, m.Reason
	}
	if m.Inherit != nil {
		u.Inherited = slices.Concat(u.Inherited, each(append(slices.Clip(m.InheritBefore), *m.Inherit), func(g Gate) worker.Gate { return worker.Gate(g) }))
	}
	if len(m.Conflict) > 0 || m.Failure != nil || m.Fresh || m.To == Queued || m.To.Done() {
		u.BothFailed = m.BothFailed
	}
	if len(m.Conflict) > 0 {
		u.Conflicts++
		if len(u.Reserved) == 0 {
			r.Reserving = append(r.Reserving, u)
		}
		u.Reserved = slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.Reserved, m.Conflict))))
	}
	if m.Files != nil {
		u.renamed = m.Files
	}
	if m.Rework {
		u.AgentDone, u.StartedTaskHash, u.Failure = false, u.TaskHash, nil
	}
	if m.Fresh {
		u.Prior, u.AgentDone, u.Paths, u.Ticked, u.Summary = "", false, nil, nil, ""
	}
	if m.Fresh || m.Redo && m.Prior == "" && u.State.Done() {
		u.Account = Account{}
	}
	if m.Prior != "" {
		u.Commit, u.Prior, u.AgentDone = m.Prior, m.Prior, false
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
	if m.To == Landed || fx.ForgetLanding {
		u.Landing = m.Commit
	}
	u.Redo, u.Escalated, u.FalseMark = m.Redo || u.Redo && !m.To.Done(), fx.Escalated, fx.FalseMark
	r.tally(u, fx.Tally)
	begun := u.Begun && !m.Renew && !m.To.Done() && !m.To.Stuck() || m.To == Queued
	r.enter(u, m.To, m.Reason, m.Cause, begun)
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
		r.Streak, r.StreakAsking = 0, nil
		if u.Charged > 0 {
			r.Paid++
		}
		r.Examples = append(r.Examples, u)
	case Failed:
		r.Canary.Failed++
		r.Streak++
	case Unchanged:
		r.Canary.Unchanged++
	case Asking:
		r.StreakAsking = append(r.StreakAsking, u)
	case Pending, Running, Queued, Skipped, Blocked, Abandoned:
	}
}
