package worker

import "time"

// An Outcome is how an attempt ended.
type Outcome string

const (
	// Passed work is ready to be merged.
	Passed Outcome = "passed"
	// Failed uses up an attempt.
	Failed Outcome = "failed"
	// Skipped means that DoneWhen held, so no agent ran.
	Skipped Outcome = "skipped"
	// Unchanged means that the gates pass and nothing differs from the base.
	Unchanged Outcome = "unchanged"
	// Asked means that a model ended its answer with Result.Question. Its edits are kept, and have not been checked.
	Asked Outcome = "asked"
	// Interrupted means that the context ended.
	Interrupted Outcome = "interrupted"
	// Refused means that the agent would not work, for a reason that is not the unit's.
	Refused Outcome = "refused"
	// Limited is a usage limit, which lifts at Result.ResetAt.
	Limited Outcome = "limited"
	// Throttled is a rate limit, an overloaded service or no connection.
	Throttled Outcome = "throttled"
	// Overage is a subscription that would go on at a charge.
	Overage Outcome = "overage"
	// OverBudget means that Request.BudgetUSD is spent.
	OverBudget Outcome = "over_budget"
)

// A Result is what came of an attempt.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Commit is the work as one commit, or "" if there is none to keep.
	Commit string `json:"commit,omitempty"`
	// Paths are those that Commit changes.
	Paths []string `json:"paths,omitempty"`
	// LeftOut are ignored files and dependency folders that the agent made or edited. No commit holds them.
	LeftOut []string `json:"left_out,omitempty"`
	// Escaped maps each branch on which the agent has put a commit of its own to that commit.
	Escaped map[string]string `json:"escaped,omitempty"`
	// LineEnds maps each file whose line ends the work changes throughout to its new kind, "LF" or "CRLF".
	LineEnds map[string]string `json:"line_ends,omitempty"`
	// AgentDone says that the agent finished, so that only the checks remain.
	AgentDone bool `json:"agent_done,omitempty"`
	// Unclaimed is AgentDone for an Iteration whose agent has not claimed completion.
	Unclaimed bool `json:"unclaimed,omitempty"`
	// Unsaved says that the edits could not be committed and are still in the worktree, for Salvage.
	Unsaved bool `json:"unsaved,omitempty"`
	// Failure says why the work was turned down, or the agent would not go on.
	Failure   Failure  `json:"failure,omitzero"`
	Learnings []string `json:"learnings,omitempty"`
	// Notes are what a model wants people to know.
	Notes []string `json:"notes,omitempty"`
	Usage
	// Windows are the latest that an agent reported.
	Windows []Window `json:"windows,omitempty"`
	// Stopped names the agent that would not go on, and ResetAt is when its limit lifts, if it said.
	// With Failed, it names a model's agent that ended with an error before any edit.
	Stopped string    `json:"stopped,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"`
	Spans   []Span    `json:"spans,omitempty"`
	// Machine names the worker that ran it, unless that was this process.
	Machine string `json:"machine,omitempty"`
	// Summary is the start of the agent's answer, from a model or for a unit that must change something.
	Summary string `json:"summary,omitempty"`
	// Question is what the model asks of the user. It is set with Asked, and with Interrupted if the attempt was cut short after that.
	Question string `json:"question,omitempty"`
	// Found are the gates that Checks.Detect added.
	Found []string `json:"found,omitempty"`
	// Flakes are the failures of gates that passed on a rerun.
	Flakes []Flake `json:"flakes,omitempty"`
	// LostTests are the gates that run fewer tests with the work than without it.
	LostTests []TestCount `json:"lost_tests,omitempty"`

	// The rest is for an Iteration: the agent's last step, the labels of the task's
	// ticked boxes (nil if unknown), and how each gate fared.
	Action string       `json:"action,omitempty"`
	Ticked []string     `json:"ticked,omitzero"`
	Gates  []GateResult `json:"gates,omitempty"`
}

// needsAgent takes back that only the checks remain.
func (r *Result) needsAgent() { r.AgentDone, r.Unclaimed = false, false }

// A GateResult is how a gate ended.
type GateResult struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
}

// Conflicting begins the reason of work that no longer applies to the branch. The paths follow.
const Conflicting = "conflicts with the branch in "

// A Failure is why work was turned down.
type Failure struct {
	// Reason is one line.
	Reason string `json:"reason"`
	// Gate is the command that failed, if one did.
	Gate string `json:"gate,omitempty"`
	// Output is an excerpt, free of control characters.
	Output string `json:"output,omitempty"`
	// Denied are what the agent tried and was not permitted.
	Denied []string `json:"denied,omitempty"`
	// Headway says that an iteration went well and only has more to do.
	Headway bool `json:"headway,omitempty"`
	// NoEdits says that the agent left the work as it had found it.
	NoEdits bool `json:"no_edits,omitempty"`
}

// A Stage is a part of an attempt.
type Stage string

// The stages, in order.
const (
	StagePrepare Stage = "prepare"
	StageAgent   Stage = "agent"
	StageGate    Stage = "gate"
	// StageWait is for a turn to run a gate.
	StageWait   Stage = "wait"
	StageVerify Stage = "verify"
)

// A Span is a stage and when it began. It lasts until the next, or the attempt's end.
type Span struct {
	Stage Stage     `json:"stage"`
	Start time.Time `json:"start"`
	// Command is the start of the gate that runs, if one does.
	Command string `json:"command,omitempty"`
}

// Progress is what a running attempt is doing.
type Progress struct {
	Stage Stage `json:"stage"`
	// Action is the agent's latest step or the running command, in one line.
	Action string `json:"action,omitempty"`
	// Machine is as in a Result.
	Machine string `json:"machine,omitempty"`
	// Usage and Windows are the attempt's so far.
	Usage
	Windows []Window `json:"windows,omitempty"`
}
