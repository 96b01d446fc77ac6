package state

import (
	"iter"
	"maps"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A Run is the fold of a journal. Only Apply changes it. Beside the facts it
// keeps indexes, so that no event or decision costs time in the size of the plan.
type Run struct {
	Open
	// Start is the latest.
	Start Start
	// Stop is the run's state, and why.
	Stop
	// Started is when the latest process took over, and Updated the time of the last event.
	Started, Updated time.Time
	// Settled is when a process last let go with progress.txt and the PRD up to date.
	Settled time.Time
	// Hooked is the latest tip for which --on-success has succeeded.
	Hooked string

	// The units.

	// Units are in plan order.
	Units []*Unit
	Links []Link
	// Running, Queue and Reserving are oldest first. Resuming are the pending units that have begun.
	Running, Queue, Reserving, Resuming []*Unit
	// Asking are oldest first, and so are Decisions.
	Asking    []*Unit
	Decisions []Decision
	// Keys counts the attempts that were ever begun.
	Keys int
	// Starts counts the agents that were started, for --max-iterations.
	Starts int
	// Learnings are oldest first.
	Learnings []Learning

	// What decides whether more start.

	Canary Canary
	// Examples are the units that have landed since the canary was armed, oldest first.
	Examples []*Unit
	// Streak counts the failed units since the last landing.
	Streak int
	// StreakAsking are those that have asked since then, and still wait.
	StreakAsking []*Unit
	Reviewed     bool
	Wait         Wait

	// Money.

	worker.Usage
	// Paid counts the landed units that had a cost.
	Paid     int
	Windows  []worker.Window
	Forecast *Forecast

	// The branch, its gates and the checkout.

	Base, Tip string
	// FirstBase is as in a Plan, and Trunk as in an Event.
	FirstBase, Trunk string
	// RecheckDue says that the units have not been compared with the tip since the base changed, and Ungated that the tip has not been gated.
	RecheckDue, Ungated bool
	// Sync is the one that is open, if any, and Syncs counts those before it.
	Sync  *Sync
	Syncs int
	// BaseFindings are those that a burn-down was planned from, by file.
	BaseFindings map[string]int

	Green map[string]bool
	Flaky []string
	Flakiness
	Proofs []Proof
	// Findings are those of the ratchets that need no unit.
	Findings []*Findings
	// Kept are the caches and derived files that the merger's gates have seen since an audit last passed.
	Kept []string
	// Audit is the latest.
	Audit Audit
	// Found are the gates that a new project turned out to have.
	Found []string
	// NewProject says that the run began without gates, and its first unit has since passed.
	NewProject bool
	// MergerJobs and Verifications are in the order in which they ended. The process that drives the run does not keep its own.
	MergerJobs    []MergerJob
	Verifications []Verification
	// Backlog[n] is for how long, since the latest process took over, n units were running and more than n were queued.
	Backlog []time.Duration
	// Culprits counts the failures that showed only on merged results.
	Culprits int
	// Outside are the writes to the checkout since the latest process took over.
	Outside []Outside

	// Refusals are the reasons why orders changed nothing, by their keys.
	Refusals map[string]string
	// Retries are the keys of the orders that were Retried.
	Retries []string

	// Indexes.

	byID, byFile map[string]*Unit
	// former are the units that have left the plan, and may come back.
	former  map[string]*Unit
	byRank  []*Unit
	counts  map[UnitState]int
	learned map[string]bool
	// next holds, by rank, the pending units whose dependencies are all done or queued.
	next bitset.BitSet
	// unstarted counts the pending units that have not begun and may.
	unstarted int
	changes   []Change
}

// A Change is a unit entering a state.
type Change struct {
	Unit   *Unit
	State  UnitState
	Reason string
	Cause  Cause
}

// New returns a run before its first event.
func New() *Run {
	return &Run{Stop: Stop{State: Planned}, Green: map[string]bool{}, Refusals: map[string]string{}, former: map[string]*Unit{}, learned: map[string]bool{}, counts: map[UnitState]int{}}
}

// Unit returns the unit with this id, or nil.
func (r *Run) Unit(id string) *Unit { return r.byID[id] }

// UnitOf returns the unit that is to migrate a file, or nil.
func (r *Run) UnitOf(file string) *Unit { return r.byFile[file] }

// Former are the units that have left the plan, in no order.
func (r *Run) Former() iter.Seq[*Unit] { return maps.Values(r.former) }

// Count adds up the units in the given states.
func (r *Run) Count(states ...UnitState) int {
	n := 0
	for _, s := range states {
		n += r.counts[s]
	}
	return n
}

// In returns the units in a state, in plan order.
func (r *Run) In(state UnitState) []*Unit {
	var units []*Unit
	for _, u := range r.Units {
		if u.State == state {
			units = append(units, u)
		}
	}
	return units
}

// Unstarted counts the units that are waiting for their first attempt.
func (r *Run) Unstarted() int { return r.unstarted }

// Next yields, by rank, each pending unit that is ready (true) or will be once
// the queue has landed (false).
func (r *Run) Next() iter.Seq2[*Unit, bool] {
	return func(yield func(*Unit, bool) bool) {
		for rank := range r.next.EachSet() {
			if u := r.byRank[rank]; !yield(u, u.waiting == 0) {
				return
			}
		}
	}
}

// IDs returns the units' ids.
func IDs(units []*Unit) []string {
	ids := make([]string, len(units))
	for i, u := range units {
		ids[i] = u.ID
	}
	return ids
}

// A Learning is a line that an agent left for later ones.
type Learning struct {
	Text string
	// Unit.History[Attempt] is where it came from.
	Unit    *Unit
	Attempt int
}
