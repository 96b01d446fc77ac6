package agent

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// What to do about each refusal.
const (
	geminiLogIn  = "run `gemini` and log in, or check GEMINI_API_KEY"
	geminiPay    = "add credit or turn on billing, or choose another --model"
	geminiRepair = "see that `gemini -p hello` works, and update gemini if it is old"
)

const geminiExitNoLogin = 41

// These go by the words of the result's error.
var (
	geminiLimited   = regexp.MustCompile(`(?i)exhausted your (daily quota|capacity)|quota will reset|usage limit reached`)
	geminiUnpaid    = regexp.MustCompile(`(?i)\blimit: 0\b|credits are depleted|billing (account|is not|to be enabled)|spending cap`)
	geminiLoggedOut = regexp.MustCompile(`(?i)API[ _]key|authentication credentials|UNAUTHENTICATED|PERMISSION_DENIED|invalid_grant`)
	geminiNoModel   = regexp.MustCompile(`(?i)\bmodels?\b.*not found|entity was not found`)
	geminiThrottled = regexp.MustCompile(`(?i)try again later|overloaded|fetch failed|ECONN|ETIMEDOUT|ENOTFOUND|EAI_AGAIN`)
	geminiResets    = regexp.MustCompile(`(?:reset|retry) after ((?:[\d.]+(?:h|ms|m|s))+)`)
)

func (d *gemini) report(exit proc.Exit, stderr string) Report {
	d.lines.flush()
	d.endMessage()
	if d.result != nil && d.result.Status == "success" {
		return finished(d.lastText)
	}
	var r Report
	r.Ending, r.Reason = d.classifyFailure(exit, stderr)
	if r.Ending == Limited {
		if m := geminiResets.FindStringSubmatch(d.result.Error.Message); m != nil {
			if wait, err := time.ParseDuration(m[1]); err == nil {
				r.ResetAt = time.Now().Add(wait)
			}
		}
	}
	return r
}

func (d *gemini) classifyFailure(exit proc.Exit, stderr string) (Ending, string) {
	if ending, reason, ok := d.cutShort(exit); ok {
		// Retries show only on standard error.
		if ending == TimedOut && !d.midTurn && strings.Contains(stderr, "Retrying with backoff") {
			return Throttled, "gemini: the API was not answering; " + reason
		}
		return ending, reason
	}
	if d.result == nil {
		if exit.Code == geminiExitNoLogin {
			return withoutResult("gemini", d.started, exit, stderr, geminiLogIn)
		}
		return withoutResult("gemini", d.started, exit, stderr, geminiRepair)
	}
	// After an API error, the exit code is the HTTP status modulo 256.
	status := exit.Code + 256
	switch message := d.result.Error.Message; {
	case geminiUnpaid.MatchString(message), status == http.StatusPaymentRequired:
		return refusal("gemini", message, geminiPay)
	case geminiLimited.MatchString(message):
		return Limited, withDetail("gemini", message)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError, geminiThrottled.MatchString(message):
		return Throttled, withDetail("gemini", message)
	case status == http.StatusUnauthorized, status == http.StatusForbidden, exit.Code == geminiExitNoLogin, geminiLoggedOut.MatchString(message):
		if kind, _ := geminiLogin(d.Dir); kind == geminiVertex {
			return refusal("gemini", message, vertexLogIn)
		}
		return refusal("gemini", message, geminiLogIn)
	case status == http.StatusNotFound, geminiNoModel.MatchString(message):
		return refusal("gemini", message, chooseModel)
	default:
		return Failed, withDetail("gemini failed", message)
	}
}
