package agent

import (
	"regexp"
	"time"
)

// Anthropic's API answers these with a 400, as if the request were at fault. Several CLIs pass them on.
var (
	spendCapReached = regexp.MustCompile(`(?i)reached your specified (\w+ )?API usage limits`)
	spendCapLifts   = regexp.MustCompile(`regain access on (\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`)
	accountDisabled = regexp.MustCompile(`(?i)organization has been disabled|disabled organization`)
)

// accountTrouble classifies an API's error that is about the account. ok is false for any other.
func accountTrouble(name, message string) (ending Ending, reason string, ok bool) {
	switch {
	case spendCapReached.MatchString(message) && !spendCapReset(message).IsZero():
		return Limited, withDetail(name, message), true
	case spendCapReached.MatchString(message):
		ending, reason = refusal(name, message, "raise the spend limit in the provider's console")
	case accountDisabled.MatchString(message):
		ending, reason = refusal(name, message, "use the key or login of another organization, or ask this one's administrator")
	}
	return ending, reason, ending != ""
}

// spendCapReset is when the spend cap that message tells of lifts, or zero.
func spendCapReset(message string) (reset time.Time) {
	if m := spendCapLifts.FindStringSubmatch(message); m != nil {
		reset, _ = time.Parse("2006-01-02 at 15:04", m[1])
	}
	return reset
}

// taskTooLarge matches each CLI's words for its limits on context, output and turns.
var taskTooLarge = regexp.MustCompile(`(?i)too (long|large)|context[ _]?(window|length|limit|overflow)|token count|token maximum|maximum number of (turns|tokens)|max[ _](session )?turns|answer: length`)

// mayBeAgentFault reports whether an ending may have nothing to do with the task.
func (a attempt) mayBeAgentFault(r Report) bool {
	if r.Ending == TimedOut {
		return !a.acted && a.spent.InputTokens == 0 && a.IsModel()
	}
	return r.Ending == Failed && a.halted.Load() == nil && !taskTooLarge.MatchString(r.Reason)
}

// unaccounted reports whether a model that ended so may have used more than we have seen.
func (a attempt) unaccounted(ending Ending) bool {
	stopped := ending == TimedOut || ending == Interrupted || a.halted.Load() != nil && (ending == Failed || ending == OverBudget)
	switch {
	case stopped && !a.betweenCalls: // A last word leaves out the call that we cut off.
		return true
	case a.spent.InputTokens+a.spent.OutputTokens > 0 || a.spent.CostUSD != nil && *a.spent.CostUSD > 0:
		return !a.terminal.Load()
	case a.spent.CostUSD != nil && a.terminal.Load():
		return false
	case a.acted || ending == Finished:
		return true
	}
	// A first request that was turned down costs nothing.
	return !a.terminal.Load() && ending != Refused && ending != Throttled && ending != Limited && ending != Overage
}
