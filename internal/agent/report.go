package agent

import "time"

// Ending says how an agent's process ended.
type Ending string

// The endings. Those from Limited on are not the unit's fault.
const (
	Finished Ending = "finished"
	// Failed is a crash, a turn or context limit, or a mode that gave up.
	Failed Ending = "failed"
	// TimedOut is too long in all, or too long silent.
	TimedOut    Ending = "timed_out"
	OverBudget  Ending = "over_budget"
	Interrupted Ending = "interrupted"
	// Limited is a usage limit, which lifts by itself.
	Limited Ending = "limited"
	// Throttled is a rate limit, an overloaded service or no connection.
	Throttled Ending = "throttled"
	// Overage is a subscription that would go on at a charge, without Options.Overage.
	Overage Ending = "overage"
	// Refused needs a person: no login, no credit, an unknown model.
	Refused Ending = "refused"
)

// A Report is the outcome of one attempt.
type Report struct {
	Ending Ending
	Reason string // One line; for Refused it includes the remedy.
	Answer string // The end of the last message, or of a command's output.
	Usage
	// Incomplete says that it may have used more than Usage, since it was cut short or reports nothing.
	Incomplete bool
	// MayBeAgentFault says that it failed with an error other than a limit on its context or turns.
	MayBeAgentFault bool
	Denied          []Denial
	// ResetAt is when a usage limit lifts, and zero if the agent did not say.
	ResetAt time.Time
}

// Usage is what an attempt has used.
type Usage struct {
	// InputTokens includes those read from and written to a cache.
	InputTokens, OutputTokens int64
	// CachedTokens are the input tokens that were read from a cache.
	CachedTokens int64
	// CostUSD is nil when unknown, and Estimated when it comes from Options.Price.
	CostUSD   *float64
	Estimated bool
	// Windows are a subscription's.
	Windows []Window
}

// A Window is a period for which a subscription limits usage.
type Window struct {
	Name string // such as "5-hour" or "weekly"
	// Used is from 0 to 1.
	Used    float64
	ResetAt time.Time
}

// A Denial is something that a model was not permitted to do.
type Denial struct {
	// Action is one line, the same whenever it is the same thing.
	Action string
	// Flag is ours that would allow it, ready for a shell, or "" if none should.
	Flag string
}
