package state

// Stop is the process letting go of the run.
type Stop struct {
	State RunState `json:"state"`
	// Reason is why it is paused, in a word.
	Reason PauseReason `json:"reason,omitempty"`
	// Detail is the same for people, and may span lines.
	Detail string `json:"detail,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
}

// A RunState is how far a run is.
type RunState string

// The states of a run.
const (
	Planned     RunState = "planned"
	Active      RunState = "running"
	Paused      RunState = "paused"
	Interrupted RunState = "interrupted"
	Finished    RunState = "finished"
)

// A PauseReason is the public name of why a run paused.
type PauseReason string

// The reasons to pause.
const (
	PauseCanary     PauseReason = "canary"
	PauseBreaker    PauseReason = "breaker"
	PauseQuestion   PauseReason = "question" // all that is left waits for answers
	PauseBaseline   PauseReason = "baseline" // a gate fails on the branch itself
	PauseAgent      PauseReason = "agent"
	PauseSquashed   PauseReason = "squashed"
	PauseError      PauseReason = "error"   // git, the disk, a worktree
	PausePending    PauseReason = "pending" // a retry is over, and other units never started
	PauseIterations PauseReason = "iterations"
	PauseBudget     PauseReason = "budget"
	PauseForecast   PauseReason = "forecast" // spending is far above it
	PauseReview     PauseReason = "review"
	PauseLimit      PauseReason = "usage_limit"
	PauseThrottled  PauseReason = "throttled"
	PauseOverage    PauseReason = "overage"
	PauseStopped    PauseReason = "stopped"
	PauseUngated    PauseReason = "ungated" // an agent put a commit on the branch
	PauseGates      PauseReason = "gates"   // a new project has none
	PauseSync       PauseReason = "sync"    // a commit cannot be replayed
	PauseAudit      PauseReason = "audit"   // the final tip fails in a new worktree
)
