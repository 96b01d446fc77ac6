package state

import "time"

// A Verification is one run of gates on units that were stacked on the tip. Only views read it.
type Verification struct {
	Kind VerificationKind `json:"kind"`
	// Job is the merge job that ran it, from 1. It is 0 on a fleet, whose worker is Machine.
	Job     int    `json:"job,omitempty"`
	Machine string `json:"machine,omitempty"`
	// Units are the first of the Count that were stacked. With none, it is of the tip itself.
	Units   []string  `json:"units,omitempty"`
	Count   int       `json:"count"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Each of Gates lasts until the next, or the end.
	Gates []GateStart `json:"gates,omitempty"`
	// Outcome is "" while it lasts. Reason is why it failed.
	Outcome VerificationOutcome `json:"outcome,omitempty"`
	Reason  string              `json:"reason,omitempty"`
}

// A VerificationKind is what a verification is for.
type VerificationKind string

// The kinds. Only the merger's own verifications can move the branch.
const (
	Verifying VerificationKind = "verifying"
	Screening VerificationKind = "screening"
)

// A VerificationOutcome is how a verification ended.
type VerificationOutcome string

// The outcomes. One that was stopped has no verdict.
const (
	VerificationPassed  VerificationOutcome = "passed"
	VerificationFailed  VerificationOutcome = "failed"
	VerificationStopped VerificationOutcome = "stopped"
)
