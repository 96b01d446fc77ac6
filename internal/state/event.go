// Package state holds a run's events, the journal that stores them, and the
// fold from events to the run's present state. It decides nothing.
package state

import "time"

// An Event is one record of the journal. Its parts apply together, in the order
// that Run.Apply gives them.
type Event struct {
	Time time.Time `json:"time"`

	// The run's life.

	Open     *Open     `json:"open,omitempty"`
	Plan     *Plan     `json:"plan,omitempty"`
	Start    *Start    `json:"start,omitempty"`
	Wait     *Wait     `json:"wait,omitempty"`
	Forecast *Forecast `json:"forecast,omitempty"`
	Stop     *Stop     `json:"stop,omitempty"`
	// Hooked is a tip for which --on-success has succeeded.
	Hooked string `json:"hooked,omitempty"`

	// A unit.

	Begin *Begin `json:"begin,omitempty"`
	End   *End   `json:"end,omitempty"`
	Move  *Move  `json:"move,omitempty"`
	Hint  *Hint  `json:"hint,omitempty"`
	// InFlight is about all that are running.
	InFlight *InFlight `json:"in_flight,omitempty"`
	// Answer settles a question. A Move goes with it.
	Answer *Answer `json:"answer,omitempty"`
	// Refund is a unit that gets back an attempt, since its failure was the agent's fault.
	Refund string `json:"refund,omitempty"`
	// Saved is the work of an attempt that had ended without being able to commit it.
	Saved *End `json:"saved,omitempty"`
	// Shifted is what a rewritten branch has made of the landing of a unit that is being done again.
	Shifted *Landing `json:"shifted,omitempty"`
	// Unmarked is a story whose false mark we have taken out of the PRD.
	Unmarked string `json:"unmarked,omitempty"`

	// Refusal answers an order that changed nothing.
	Refusal *Refusal `json:"refusal,omitempty"`
	Retried *Retried `json:"retried,omitempty"`

	// The branch, its gates and the checkout.

	// Trunk is the ref of the branch that the run began on, and follows.
	Trunk   string   `json:"trunk,omitempty"`
	Recheck *Recheck `json:"recheck,omitempty"`
	// Tip is where the branch now is.
	Tip string `json:"tip,omitempty"`
	// Reset says that it went back to get there, or was deleted.
	Reset bool `json:"reset,omitempty"`
	// Sync opens one, or replaces the open one, and Synced closes it.
	Sync   *Sync   `json:"sync,omitempty"`
	Picked *Picked `json:"picked,omitempty"`
	Synced bool    `json:"synced,omitempty"`
	// Merged are units whose work the base has, with its commits.
	Merged []Landing `json:"merged,omitempty"`
	// Green are gates that have passed on the branch.
	Green []string `json:"green,omitempty"`
	// Flaky is a gate that failed and then passed on one commit.
	Flaky string `json:"flaky,omitempty"`
	// Findings are the ratchets' counts that have changed.
	Findings []FindingCounts `json:"findings,omitempty"`
	Observed *Observed       `json:"observed,omitempty"`
	// Proof is one that is due, or its result.
	Proof *Proof `json:"proof,omitempty"`
	// Kept are caches and derived files that the merger's gates have seen.
	Kept  []string `json:"kept,omitempty"`
	Audit *Audit   `json:"audit,omitempty"`
	// Found are the gates that a new project turned out to have.
	Found []string `json:"found,omitempty"`
	// Merger is a job that the merger has ended.
	Merger *MergerJob `json:"merger,omitempty"`
	// Verification is one that has ended.
	Verification *Verification `json:"verification,omitempty"`
	// Outside are writes to the user's checkout.
	Outside *Outside `json:"outside,omitempty"`

	// Effects is nil only in the records of older releases.
	Effects *Effects `json:"effects,omitempty"`
}

// Effects are what the rules made of an event when it happened. They are stored
// with it, so that a later change of rule leaves the past as it was.
type Effects struct {
	// CountStart counts the Begin for --max-iterations, and RefundStart takes that back at the End.
	CountStart  bool `json:"count_start,omitempty"`
	RefundStart bool `json:"refund_start,omitempty"`
	// Tally is what the Move counts as for the canary and the breaker: Landed, Failed, Unchanged, Asking or "".
	Tally UnitState `json:"tally,omitempty"`
	// Escalated is the unit's after a Move, and FalseMark after a Move or a Shifted.
	Escalated bool `json:"escalated,omitempty"`
	FalseMark bool `json:"false_mark,omitempty"`
	// ForgetLanding is about the moved unit, and ForgetGreen about the gates that have passed.
	ForgetLanding bool `json:"forget_landing,omitempty"`
	ForgetGreen   bool `json:"forget_green,omitempty"`
	// ForgetCanaries drops the examples, the forecast and the review that came of earlier canaries.
	ForgetCanaries bool `json:"forget_canaries,omitempty"`
	// ForgetColliding lets gates run side by side again.
	ForgetColliding bool `json:"forget_colliding,omitempty"`
	// CommentApplied says that the Move settles the unit's open comment.
	CommentApplied bool `json:"comment_applied,omitempty"`
	// Reprove are the files whose proofs are due again.
	Reprove []string `json:"reprove,omitempty"`
	// Rework are the hinted units whose edits need an agent, even if one had finished with them.
	Rework []string `json:"rework,omitempty"`
}

// Open is a journal's first record.
type Open struct {
	// Format is the version of the journal's records.
	Format int    `json:"format"`
	ID     string `json:"id"`
	Branch string `json:"branch"`
}

// Begin is an attempt being handed to a worker.
type Begin struct {
	Unit string `json:"unit"`
	Key  string `json:"key"`
	Base string `json:"base"`
	// Agent is the model agent's name, or "" for a command.
	Agent string `json:"agent,omitempty"`
	Role  Role   `json:"role,omitempty"`
	// Rung names who does the work, for views only: the role, or else the model or the agent.
	Rung string `json:"rung,omitempty"`
	// Tree is what the user's worktree held, for work by hand.
	Tree string `json:"tree,omitempty"`
	// Site names the fleet that it went to, if any.
	Site string `json:"site,omitempty"`
	// BudgetUSD is the most that it may cost, unless it is 0.
	BudgetUSD float64 `json:"budget_usd,omitempty"`
}

// ByModel is false for a plain command, which cannot carry on from unfinished edits and costs nothing.
func (b Begin) ByModel() bool { return b.Agent != "" }

// A Role is what kind of worker makes an attempt.
type Role string

// The roles.
const (
	ByAgent   Role = ""
	ByCodemod Role = "codemod"
	ByHand    Role = "hand"
)

// A Cause is why a unit moved or a run stopped, where code needs to know. Reasons and details are only for people.
type Cause string

// The causes.
const (
	CauseDropped     Cause = "dropped"     // the unit had landed until the user reset the branch
	CauseMarkedDone  Cause = "marked_done" // its source says that it is done
	CauseSetAside    Cause = "set_aside"   // its source says that it is not to be done
	CauseConflict    Cause = "conflict"    // its work does not apply to the branch
	CauseDeleted     Cause = "deleted"     // its files are gone from the run's new base
	CauseOffends     Cause = "offends"     // it was done until the run came to a new base
	CauseReverted    Cause = "reverted"    // a later commit has taken its work off
	CauseUncommented Cause = "uncommented" // its open comment was given up
	CauseAnswered    Cause = "answered"    // the user has answered its question
	CauseInterrupted Cause = "interrupted"
	CauseDiskFull    Cause = "disk_full"
)

// A Wait is why no agent may start for now. The zero value ends it.
type Wait struct {
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

// A Forecast is what the canaries suggest of the rest of the run.
type Forecast struct {
	Units int `json:"units"`
	// CostUSD is for those units, and TotalUSD for the whole run. They are nil when unknown.
	CostUSD  *float64 `json:"cost_usd"`
	TotalUSD *float64 `json:"total_usd"`
	Seconds  float64  `json:"seconds"`
}

// End is the result of a unit's open attempt. A Move goes with it.
type End struct {
	Unit   string `json:"unit"`
	Result Result `json:"result"`
}

// Move puts a unit in another state.
type Move struct {
	Unit   string    `json:"unit"`
	To     UnitState `json:"to"`
	Reason string    `json:"reason,omitempty"`
	Cause  Cause     `json:"cause,omitempty"`
	// Commit is a landed unit's commit on the branch.
	Commit string `json:"commit,omitempty"`
	// KeptBoth says that Commit has the unit's insertions after the branch's, where the two conflicted.
	KeptBoth bool `json:"kept_both,omitempty"`
	// BothFailed is how a gate failed with both sides' insertions kept, which makes this a Conflict.
	BothFailed *Failure `json:"both_failed,omitempty"`
	// Failure uses up an attempt, and is told to the next.
	Failure *Failure `json:"failure,omitempty"`
	// Free says that the Failure uses up none.
	Free bool `json:"free,omitempty"`
	// Conflict are paths for the unit to reserve.
	Conflict []string `json:"conflict,omitempty"`
	// Inherit is another unit's gate, which this one must pass from now on.
	Inherit *Gate `json:"inherit,omitempty"`
	// InheritBefore are that unit's earlier gates, which may build what Inherit needs.
	InheritBefore []Gate `json:"inherit_before,omitempty"`
	// Renew gives the unit all its attempts again.
	Renew bool `json:"renew,omitempty"`
	// Fresh drops its edits.
	Fresh bool `json:"fresh,omitempty"`
	// Prior, if set, replaces them with those of this commit.
	Prior string `json:"prior,omitempty"`
	// Rework sends its edits to an agent again, even if one had finished with them.
	Rework bool `json:"rework,omitempty"`
	// Files, if set, are the unit's files as its landed work has renamed them.
	Files []string `json:"files,omitempty"`
	// Redo says that the user wants it done again although it was done.
	Redo bool `json:"redo,omitempty"`
	// Comment says that its task is done, and only its hint is open.
	Comment bool `json:"comment,omitempty"`
}

// A Landing is a unit's commit on the branch, or "" for none.
type Landing struct {
	Unit   string `json:"unit"`
	Commit string `json:"commit"`
	// RevertedBy is the commit that has taken it off, if one has.
	RevertedBy string `json:"reverted_by,omitempty"`
}

// A Hint replaces the guidance that the user has given for some units.
type Hint struct {
	Units []string `json:"units"`
	Text  string   `json:"text"`
}
