// Package state holds a run's events, the journal that stores them, and the
// fold from events to the run's present state. It decides nothing.
package state

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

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
	// Saved is the work of an attempt that had ended without being able to commit it.
	Saved *End `json:"saved,omitempty"`
	// Shifted is what a rewritten branch has made of the landing of a unit that is being done again.
	Shifted *Landing `json:"shifted,omitempty"`
	// Unmarked is a story whose false mark we have taken out of the PRD.
	Unmarked string `json:"unmarked,omitempty"`

	// The branch, its gates and the checkout.

	// Tip is where the branch now is.
	Tip string `json:"tip,omitempty"`
	// Reset says that it went back to get there, or was deleted.
	Reset bool `json:"reset,omitempty"`
	// Green are gates that have passed on the branch.
	Green []string `json:"green,omitempty"`
	// Flaky is a gate that failed and then passed on one commit.
	Flaky string `json:"flaky,omitempty"`
	// Proof is one that is due, or its result.
	Proof *Proof `json:"proof,omitempty"`
	// Kept are caches and derived files that the merger's gates have seen.
	Kept  []string `json:"kept,omitempty"`
	Audit *Audit   `json:"audit,omitempty"`
	// Found are the gates that a new project turned out to have.
	Found []string `json:"found,omitempty"`
	// Merger is a job that the merger has ended.
	Merger *MergerJob `json:"merger,omitempty"`
	// Outside are writes to the user's checkout.
	Outside *Outside `json:"outside,omitempty"`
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
	// Rung is who does the work: Codemod, a model, or else the agent.
	Rung string `json:"rung,omitempty"`
	// Tree is what the user's worktree held, for work by hand.
	Tree string `json:"tree,omitempty"`
	// Site names the fleet that it went to, if any.
	Site string `json:"site,omitempty"`
	// BudgetUSD is the most that it may cost, unless it is 0.
	BudgetUSD float64 `json:"budget_usd,omitempty"`
}

// Codemod is the rung below the agent.
const Codemod = "codemod"

// Hand is the rung of work that the user did.
const Hand = "hand"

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
	Unit   string        `json:"unit"`
	Result worker.Result `json:"result"`
}

// Move puts a unit in another state.
type Move struct {
	Unit   string    `json:"unit"`
	To     UnitState `json:"to"`
	Reason string    `json:"reason,omitempty"`
	// Commit is a landed unit's commit on the branch.
	Commit string `json:"commit,omitempty"`
	// Failure uses up an attempt, and is told to the next.
	Failure *Failure `json:"failure,omitempty"`
	// Free says that the Failure uses up none.
	Free bool `json:"free,omitempty"`
	// Conflict are paths for the unit to reserve.
	Conflict []string `json:"conflict,omitempty"`
	// Inherit is another unit's gate, which this one must pass from now on.
	Inherit *worker.Gate `json:"inherit,omitempty"`
	// InheritBefore are that unit's earlier gates, which may build what Inherit needs.
	InheritBefore []worker.Gate `json:"inherit_before,omitempty"`
	// Renew gives the unit all its attempts again.
	Renew bool `json:"renew,omitempty"`
	// Fresh drops its edits.
	Fresh bool `json:"fresh,omitempty"`
	// Rework sends its edits to an agent again, even if one had finished with them.
	Rework bool `json:"rework,omitempty"`
	// Redo says that the user wants it done again although it was done.
	Redo bool `json:"redo,omitempty"`
}

// A Landing is a unit's commit on the branch, or "" for none.
type Landing struct {
	Unit   string `json:"unit"`
	Commit string `json:"commit"`
}

// A Hint replaces the guidance that the user has given for some units.
type Hint struct {
	Units []string `json:"units"`
	Text  string   `json:"text"`
}

// A Failure is a failed attempt.
type Failure struct {
	worker.Failure
	// Signature is equal for failures that are the same error; "" is like no other.
	Signature string `json:"signature,omitempty"`
	// Kind and Template group a unit's final failure with others: the error without
	// its particulars, and the gate with its placeholders if it has any.
	Kind     string `json:"kind,omitempty"`
	Template string `json:"template,omitempty"`
	// Merged says that the work passed alone and failed on the merged result.
	Merged bool `json:"merged,omitempty"`
}
