package worker

import "time"

// Usage is what agents have used.
type Usage struct {
	// InputTokens includes those read from and written to a cache.
	InputTokens  int64 `json:"input_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens,omitempty"`
	// CachedTokens are the input tokens that were read from a cache.
	CachedTokens int64 `json:"cached_tokens,omitempty"`
	// CostUSD is nil when no agent reported one. Estimated says that some of it is not an agent's own figure.
	CostUSD   *float64 `json:"cost_usd,omitempty"`
	Estimated bool     `json:"estimated,omitempty"`
	// Incomplete says that a model may have used more: it is still running, was cut short, or reports nothing.
	// A sum is also incomplete when its cost leaves out some of its tokens.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Plus adds two usages.
func (u Usage) Plus(v Usage) Usage {
	sum := Usage{InputTokens: u.InputTokens + v.InputTokens, OutputTokens: u.OutputTokens + v.OutputTokens, Estimated: u.Estimated || v.Estimated}
	sum.CachedTokens, sum.Incomplete = u.CachedTokens+v.CachedTokens, u.Incomplete || v.Incomplete
	if u.CostUSD != nil || v.CostUSD != nil {
		sum.CostUSD = new(u.Dollars() + v.Dollars())
		sum.Incomplete = sum.Incomplete || u.unpriced() || v.unpriced()
	}
	return sum
}

func (u Usage) unpriced() bool { return u.CostUSD == nil && u.InputTokens+u.OutputTokens > 0 }

// Dollars is the known cost, for sums and limits. To show a cost, use CostUSD.
func (u Usage) Dollars() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

// A Window is a period for which a subscription limits an agent's usage.
type Window struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	// Used is from 0 to 1.
	Used    float64   `json:"used"`
	ResetAt time.Time `json:"reset_at,omitzero"`
}
