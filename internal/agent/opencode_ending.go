package agent

import (
	"cmp"
	"net/http"
	"regexp"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// What to do about each refusal.
const (
	opencodeLogIn  = "log in with `opencode auth login`, or check the provider's API key"
	opencodePay    = "add credit with the model's provider"
	opencodeModel  = "choose one of `opencode models` with --model, or log in with `opencode auth login`"
	opencodeRepair = "see that `opencode run hello` works, and update opencode if it is old"
)

const opencodeOverflow = "ContextOverflowError"

// Providers differ in their statuses, so these go by the words of the error.
var (
	opencodeUnpaid  = regexp.MustCompile(`(?i)credit balance|insufficient[ _](quota|credits?|balance)|check your plan and billing`)
	opencodeLimited = regexp.MustCompile(`(?i)usage[ _]?limit`)
	opencodeNoKey   = regexp.MustCompile(`(?i)API key`)
	opencodeNoModel = regexp.MustCompile(`(?i)model ?not ?found|no (providers|models) (found|available)`)
	opencodeOffline = regexp.MustCompile(`(?i)(unable to|cannot) connect|ECONN|ENOTFOUND|fetch failed|timed out|overloaded`)
	// Processes that start together race to set up one database.
	opencodeRaced = regexp.MustCompile(`Failed query:\s+(CREATE|ALTER|PRAGMA)|database is locked`)
)

type opencodeError struct {
	Name string
	Data struct {
		Message, ResponseBody string
		StatusCode            int
		IsRetryable           bool
		ResponseHeaders       struct {
			RetryAfter string `json:"retry-after"`
		}
	}
}

func (e opencodeError) message() string { return cmp.Or(e.Data.Message, e.Name) }

func (d *opencode) report(exit proc.Exit, stderr string) Report {
	d.lines.flush()
	if d.failure == nil && d.stopReason == "stop" {
		return finished(d.lastText)
	}
	var r Report
	r.Ending, r.Reason = d.classifyFailure(exit, stderr)
	if r.Ending == Limited {
		if wait, err := time.ParseDuration(d.failure.Data.ResponseHeaders.RetryAfter + "s"); err == nil {
			r.ResetAt = time.Now().Add(wait)
		}
	}
	return r
}

func (d *opencode) classifyFailure(exit proc.Exit, stderr string) (Ending, string) {
	if ending, reason, ok := d.cutShort(exit); ok {
		return ending, reason
	}
	switch {
	case d.failure != nil:
		return d.failure.classify(d.turnsTaken > 0)
	case !d.started && opencodeRaced.MatchString(stderr):
		return Throttled, "opencode: its database was busy with another opencode's start"
	case d.stopReason != "" && exit.Code == 0:
		return Failed, withDetail("opencode stopped before its answer", d.stopReason)
	}
	return withoutResult("opencode", d.started, exit, stderr, opencodeRepair)
}

func (e opencodeError) classify(answered bool) (Ending, string) {
	message, status := e.message(), e.Data.StatusCode
	says := func(words *regexp.Regexp) bool {
		return words.MatchString(e.Name + " " + message + " " + e.Data.ResponseBody)
	}
	if ending, reason, ok := accountTrouble("opencode", message); ok {
		return ending, reason
	}
	switch {
	case e.Name == opencodeOverflow:
	case status == http.StatusPaymentRequired, says(opencodeUnpaid):
		return refusal("opencode", message, opencodePay)
	case status == http.StatusTooManyRequests && says(opencodeLimited):
		return Limited, withDetail("opencode", message)
	case status == http.StatusNotFound, says(opencodeNoModel):
		return refusal("opencode", message, opencodeModel)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError, e.Data.IsRetryable, status == 0 && says(opencodeOffline):
		return Throttled, withDetail("opencode", message)
	case status == http.StatusUnauthorized, status == http.StatusForbidden, e.Name == "ProviderAuthError", says(opencodeNoKey):
		return refusal("opencode", message, opencodeLogIn)
	case status == 0 && !answered: // The prompt has had no effect yet.
		return refusal("opencode", message, opencodeModel)
	}
	return Failed, withDetail("opencode failed", message)
}
