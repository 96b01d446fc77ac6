package state

import "slices"

// A RetryOrder is `retry` for a live run.
type RetryOrder struct {
	// Key is how the sender finds that it was Retried, or a Refusal of it.
	Key   string   `json:"key"`
	Units []string `json:"units"`
	// Hint, if set, replaces the guidance that the units carry, and Fresh drops their edits.
	Hint  *string `json:"hint,omitempty"`
	Fresh bool    `json:"fresh,omitempty"`
}

// Retried is a live run taking on a RetryOrder. Like a Start, it begins the breaker's count again.
type Retried struct {
	Key string `json:"key"`
	// Also are units that join the Start's Only.
	Also []string `json:"also,omitempty"`
	// Canary replaces the count of how the canaries have fared.
	Canary Canary `json:"canary"`
}

func (r *Run) retried(e Retried) {
	r.Retries, r.Canary = append(r.Retries, e.Key), e.Canary
	r.Streak, r.StreakAsking = 0, nil
	r.Start.Only = slices.Concat(r.Start.Only, e.Also)
	r.reindex()
}
