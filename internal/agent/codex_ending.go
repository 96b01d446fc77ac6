package agent

import (
	"regexp"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// What to do about each refusal.
const (
	codexLogIn  = "log in with `codex login`, or check CODEX_API_KEY or the provider's key"
	codexPay    = "add credit or upgrade the plan, or unset CODEX_API_KEY to use a subscription"
	codexRaise  = "have the workspace's spend cap raised, or use another account"
	codexRepair = "see that `codex exec hello` works, and update codex if it is old"
)

// codex gives no codes for its failures, so these go by the words of turn.failed.
var (
	codexLimited   = regexp.MustCompile(`^You['’]ve hit your usage limit`)
	codexNoModel   = regexp.MustCompile(`(?i)^unexpected status 404|model_not_found|\bmodel\b.*(does not exist|not supported|not found)`)
	codexLoggedOut = regexp.MustCompile(`(?i)^unexpected status 40[13]|^Missing environment variable|access token could not be refreshed|sign in again`)
	codexUnpaid    = regexp.MustCompile(`(?i)^Quota exceeded|^unexpected status 402|out of credits|upgrade to Plus`)
	codexCapped    = regexp.MustCompile(`(?i)\bspend(ing)? (cap|limit)|hard limit`)
	codexThrottled = regexp.MustCompile(`(?i)^(unexpected status (408|429|5\d\d)|exceeded retry limit|rate limit|stream disconnected|connection failed|request timed out)|at capacity|high demand`)
	codexResets    = regexp.MustCompile(`(?i)try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`)
)

func (d *codex) report(exit proc.Exit, stderr string) Report {
	d.lines.flush()
	d.session.close()
	d.removeSession()
	// A broken sandbox outranks a success, which may come before our signal does.
	if v := d.halted.Load(); d.end != nil && d.end.Type == "turn.completed" && (v == nil || v.ending != Refused) {
		return finished(d.lastText)
	}
	var r Report
	r.Ending, r.Reason = d.classifyFailure(exit, stderr)
	if r.Ending == Limited {
		r.ResetAt = codexResetAt(d.end.Error.Message, time.Now())
	}
	return r
}

func (d *codex) classifyFailure(exit proc.Exit, stderr string) (Ending, string) {
	if ending, reason, ok := d.cutShort(exit); ok {
		if ending == TimedOut && d.reconnects > 0 {
			return Throttled, "codex: the API was not answering; " + reason
		}
		return ending, reason
	}
	if d.end == nil {
		return withoutResult("codex", d.started, exit, stderr, codexRepair)
	}
	message := d.end.Error.Message
	if ending, reason, ok := accountTrouble("codex", message); ok {
		return ending, reason
	}
	switch {
	case codexLimited.MatchString(message):
		return Limited, withDetail("codex", message)
	case codexCapped.MatchString(message):
		return refusal("codex", message, codexRaise)
	case codexThrottled.MatchString(message):
		return Throttled, withDetail("codex", message)
	case codexNoModel.MatchString(message):
		return refusal("codex", message, chooseModel)
	case codexLoggedOut.MatchString(message):
		return refusal("codex", message, codexLogIn)
	case codexUnpaid.MatchString(message):
		return refusal("codex", message, codexPay)
	default:
		return Failed, withDetail("codex failed", message)
	}
}

// codexResetAt reads a time that is local, cut to the minute, and has no date if it is today's.
// The limit may last up to a minute more; asking again meanwhile is free.
func codexResetAt(message string, now time.Time) time.Time {
	m := codexResets.FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	const layout = "Jan 2, 2006"
	day := m[1] + m[2]
	if day == "" {
		day = now.Format(layout)
	}
	reset, err := time.ParseInLocation(layout+" 3:04 PM", day+" "+m[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return reset
}
