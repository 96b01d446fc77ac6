package state

import (
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A UnitState is how far a unit is.
type UnitState string

// The states of a unit.
const (
	Pending   UnitState = "pending"
	Running   UnitState = "running"
	Asking    UnitState = "asking"
	Queued    UnitState = "queued"
	Landed    UnitState = "landed"
	Skipped   UnitState = "skipped"
	Unchanged UnitState = "unchanged"
	Failed    UnitState = "failed"
	Blocked   UnitState = "blocked"
	Abandoned UnitState = "abandoned"
)

// UnitStates lists the states in the order that summaries use.
var UnitStates = []UnitState{Landed, Skipped, Unchanged, Abandoned, Failed, Blocked, Asking, Queued, Running, Pending}

// Done reports whether the unit's dependents may start.
func (s UnitState) Done() bool {
	return s == Landed || s == Skipped || s == Unchanged || s == Abandoned
}

// Stuck reports whether the unit's dependents are blocked.
func (s UnitState) Stuck() bool { return s == Failed || s == Blocked }

// A Unit is a Spec and what has happened to it.
type Unit struct {
	Spec
	State  UnitState
	Reason string
	Cause  Cause
	// Since is when it entered its state.
	Since time.Time
	// Commit is its commit on the branch, or else its latest work.
	Commit string
	// Landing is its commit on the branch, even while it is being done again.
	Landing string
	// Landings are the commits of that work as they first landed, oldest first.
	Landings []string
	// RevertedBy is a commit that took that work off during the attempt that is running.
	RevertedBy string
	// Merged says that the run's base has all that work, and MergedAs is the base's latest commit with any of it.
	Merged   bool
	MergedAs string
	// Paths are those that its latest work changes.
	Paths []string
	// LeftOut are the ignored files that the agent of that work touched.
	LeftOut []string

	// Prior is the commit of the edits that its next attempt starts from.
	Prior string
	// AgentDone says that Prior needs only the gates, and Unclaimed that it is an iteration after which there is more to do.
	AgentDone, Unclaimed bool
	// Begun says that it has started and has not yet come to an end.
	Begun bool
	// Redo says that it was done and the user asked for it again.
	Redo bool
	// FalseMark says that it is a story which has left the branch, and still has our mark in the PRD.
	FalseMark bool
	// Attempts is the number of its latest attempt, and Spent how many have failed.
	Attempts, Spent int
	// Failure is the latest, and Repeats how many times running it has occurred.
	Failure *Failure
	Repeats int
	// Hint is the guidance that the user last gave for it.
	Hint string
	// Commenting says that Hint is a reviewer's comment that is still open, and Commented is the last that was settled.
	Commenting bool
	Commented  string
	// Question is the last that its agent asked, until that is answered. Questions counts those that were put to the user.
	Question  string
	Questions int
	// Charged is what it has cost since it last got all its attempts.
	Charged float64
	// Escalated says that the codemod has had its turn.
	Escalated bool
	// Approach is the run's when the unit last started.
	Approach Approach
	// StartedTaskHash and StartedNotesHash are its TaskHash and NotesHash then.
	StartedTaskHash, StartedNotesHash string
	// Summary is what its agent last said that it did.
	Summary string
	// Notes are all that its agents have left for people.
	Notes   []string
	Account Account
	// Ticked are the criteria that its agents have ticked, and Gates each gate's last result.
	Ticked []string
	Gates  []worker.GateResult

	// KeptBoth says that one of its Landings kept both sides' insertions, in an order that no agent saw.
	KeptBoth bool
	// BothFailed is that of the conflict which it is back for, until an attempt has passed or failed.
	BothFailed *Failure

	Conflicts int
	// Reserved are the paths that it has reserved.
	Reserved  []string
	Inherited []worker.Gate

	Learnings []string
	History   []Attempt

	// BlockedBy is the failed unit at the root of why it is blocked.
	BlockedBy *Unit

	// renamed are the Files of its latest Move that had any.
	renamed           []string
	needs, dependents []*Unit
	node              *node
	// These count its dependencies that are not done, that are queued, and that are stuck.
	waiting, landing, stuck int
	// excluded units are outside the Start's Only, or wait for a sync.
	excluded bool
}

// An Attempt is one entry in a unit's history.
type Attempt struct {
	Begin
	Number int
	// Ended is zero while the attempt is open.
	Started, Ended time.Time
	// Outcome is empty until its result has come. One that is CutShort may still be running.
	Outcome worker.Outcome
	Reason  string
	worker.Usage
	Spans []worker.Span
	// Seen is when it was last known to be running. CutShort says that its end is not known, and Ended is Seen.
	Seen     time.Time
	CutShort bool
	// Conflicted says that its work did not apply to the branch, as Reason tells.
	Conflicted bool
	// Machine is the worker of a fleet that ran it.
	Machine string
	// Commit is the work that it saved, if any, and Output that of its failure.
	Commit, Output string
	// Action is the last thing that it did.
	Action string
	// Unsaved says that its edits are still in its worktree, and AgentDone that they are finished.
	Unsaved, AgentDone bool
	// counted says that it counts as an agent's start.
	counted bool
	// landed says that its work is among the unit's Landings.
	landed bool
}

// Last returns the unit's latest attempt, or nil.
func (u *Unit) Last() *Attempt {
	if len(u.History) == 0 {
		return nil
	}
	return &u.History[len(u.History)-1]
}

// Mended reports whether an attempt has passed since u last failed.
func (u *Unit) Mended() bool {
	for _, a := range slices.Backward(u.History) {
		if a.Outcome == worker.Passed || a.Outcome == worker.Failed {
			return a.Outcome == worker.Passed
		}
	}
	return false
}

// Needs are the units that it depends on.
func (u *Unit) Needs() []*Unit { return u.needs }

// Dependents are the units that depend on it.
func (u *Unit) Dependents() []*Unit { return u.dependents }

// Usage adds up its attempts.
func (u *Unit) Usage() worker.Usage {
	var total worker.Usage
	for _, a := range u.History {
		total = total.Plus(a.Usage)
	}
	return total
}

// Role is who made its latest attempt.
func (u *Unit) Role() Role {
	if a := u.Last(); a != nil {
		return a.Role
	}
	return ByAgent
}

// Rung names who made its latest attempt, or is "".
func (u *Unit) Rung() string {
	if a := u.Last(); a != nil {
		return a.Rung
	}
	return ""
}

// Excluded reports whether the latest command was for other units only.
func (u *Unit) Excluded() bool { return u.excluded }

// Ready reports whether u may start now.
func (u *Unit) Ready() bool { return u.State == Pending && u.waiting == 0 && !u.excluded && u.inTurn() }
