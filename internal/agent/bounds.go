package agent

import (
	"math"
	"time"
)

// An agent's numbers go into the journal and into sums over the whole run, and
// JSON holds neither an infinity nor a year past 9999.
const (
	maxTokens  = 1e12
	maxDollars = 1e6
	maxYear    = 3000
)

// bounded returns a copy of u whose counts and cost can be added up, and refund nothing.
func (u Usage) bounded() Usage {
	u.InputTokens, u.OutputTokens = min(max(0, u.InputTokens), maxTokens), min(max(0, u.OutputTokens), maxTokens)
	u.CachedTokens = min(max(0, u.CachedTokens), u.InputTokens)
	if u.CostUSD != nil && math.IsNaN(*u.CostUSD) {
		u.CostUSD = nil
	} else if u.CostUSD != nil {
		u.CostUSD = new(min(max(0, *u.CostUSD), maxDollars))
	}
	return u
}

// boundedTime takes a time that cannot be meant for one that was not given.
func boundedTime(t time.Time) time.Time {
	if t.Unix() <= 0 || t.Year() > maxYear {
		return time.Time{}
	}
	return t
}

// unixTime reads a Unix time in seconds, or in milli-, micro- or nanoseconds, which its size tells apart.
func unixTime(n float64) time.Time {
	for range 4 {
		if n > 0 && n < 1e11 {
			return boundedTime(time.Unix(int64(n), 0))
		}
		n /= 1000
	}
	return time.Time{}
}
