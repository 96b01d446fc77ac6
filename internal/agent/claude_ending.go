package agent

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// What to do about each refusal.
const (
	claudeLogIn  = "log in with `claude auth login`, or check ANTHROPIC_API_KEY"
	claudePay    = "add credit, or unset ANTHROPIC_API_KEY to use a subscription"
	claudeAllot  = "add usage to the plan, or ask its administrator"
	claudeRepair = "see that `claude -p hello` works, and update claude if it is old"
)

// The starts of a subscription's messages: for limits that lift, and for those that may not.
var (
	claudeLimitPrefixes = []string{"You've hit your", "You've reached your"}
	claudeSpentPrefixes = []string{
		"You're out of", "Your org is out of usage", "Your seat type doesn't include",
		"Your usage allocation has been disabled", "Your group's usage limit",
	}
)

func (c *claude) report(exit proc.Exit, stderr string) Report {
	c.lines.flush()
	removePlaceholders(c.placeholders)
	var r Report
	r.Ending, r.Reason = c.classify(exit, stderr)
	if r.Ending == Finished {
		// The result is empty once the Stop hook has had its last say.
		return finished(cmp.Or(c.result.Result, c.lastText))
	}
	if r.Ending == Limited || r.Ending == Overage {
		r.ResetAt = c.resetAt
	}
	return r
}

// classify goes by the result event. The exit code is 0 after an interrupt,
// and the rest of the stream may quote any error.
func (c *claude) classify(exit proc.Exit, stderr string) (Ending, string) {
	if c.result != nil && !c.result.IsError {
		return Finished, "" // even if the process then had to be stopped
	}
	if ending, reason, ok := c.cutShort(exit); ok {
		if ending == TimedOut && c.retries > 0 {
			return Throttled, "claude: the API was not answering; " + reason
		}
		return ending, reason
	}
	if c.result != nil {
		return c.classifyFailure()
	}
	return withoutResult("claude", c.started, exit, stderr, claudeRepair)
}

func (c *claude) classifyFailure() (Ending, string) {
	result, status := c.result, c.result.APIErrorStatus
	message := cmp.Or(strings.Join(result.Errors, "; "), result.Result, result.Subtype)
	kind := func(kinds ...string) bool { return slices.Contains(kinds, c.apiError) }
	// Without an API error, the result's text is the model's own.
	says := func(prefixes []string) bool {
		return c.apiError != "" && slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(result.Result, p) })
	}
	if ending, reason, ok := accountTrouble("claude", message); ok && c.apiError != "" {
		return ending, reason
	}
	switch {
	case result.Subtype == "error_max_budget_usd":
		return OverBudget, withDetail("claude", message)
	case says(claudeSpentPrefixes) && c.resetAt.IsZero():
		return refusal("claude", message, claudeAllot)
	case says(claudeSpentPrefixes), says(claudeLimitPrefixes), result.APIError == "usage_limit_reached":
		return Limited, withDetail("claude", message)
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		kind("authentication_failed", "oauth_org_not_allowed", "account_on_hold", "verification_required", "cloud_credential_error"):
		return refusal("claude", message, c.logIn())
	case kind("billing_error"):
		return refusal("claude", message, claudePay)
	case kind("model_not_found"):
		return refusal("claude", message, chooseModel)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError, kind("rate_limit", "server_error", "overloaded"):
		return Throttled, withDetail("claude", message)
	case result.Subtype == "error_during_execution" && result.TerminalReason == "" && !c.answered:
		if c.sandboxed() {
			return refusal("claude", message, "repair its sandbox, or use --permissions edits")
		}
		return refusal("claude", message, claudeRepair)
	}
	return Failed, withDetail("claude failed", message)
}
