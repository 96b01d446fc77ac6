package agent

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Left alone, claude retries a failing request for three minutes.
const (
	// maxUnauthorized allows two rejections, which can be a token being refreshed.
	maxUnauthorized = 3
	// maxFirstRetries takes about four seconds, and maxLaterRetries about
	// thirty: by then stopping loses a conversation that was paid for.
	maxFirstRetries = 4
	maxLaterRetries = 7
)

// claudeLimits is a subscription's state. Times are Unix times.
type claudeLimits struct {
	Status       string   `json:"status"`
	Kind         string   `json:"rateLimitType"`
	ResetsAt     float64  `json:"resetsAt"`
	Utilization  *float64 `json:"utilization"`
	UsingOverage bool     `json:"isUsingOverage"`
	Windows      map[string]struct {
		Utilization float64 `json:"utilization"`
		ResetsAt    float64 `json:"resetsAt"`
	} `json:"unifiedWindows"`
}

var claudeWindowName = strings.NewReplacer("five_hour", "5-hour", "seven_day", "weekly", "_", " ").Replace

func (c *claude) limited(l claudeLimits) {
	for _, kind := range slices.Sorted(maps.Keys(l.Windows)) {
		c.setWindow(kind, l.Windows[kind].Utilization, l.Windows[kind].ResetsAt)
	}
	if _, listed := l.Windows[l.Kind]; !listed && l.Kind != "" && l.Utilization != nil {
		c.setWindow(l.Kind, *l.Utilization, l.ResetsAt)
	}
	c.used(c.totals)
	c.resetAt = time.Time{}
	if l.Status == "rejected" || l.UsingOverage {
		c.resetAt = unixTime(l.ResetsAt) // A mere throttle has none.
	}
	if l.UsingOverage && !c.Overage {
		c.stopEarly(Overage, "claude: the subscription's limit is reached, and further use is charged")
	}
}

func (c *claude) setWindow(kind string, used float64, resetsAt float64) {
	w := Window{Name: oneLine(claudeWindowName(kind)), Used: min(max(used, 0), 1), ResetAt: unixTime(resetsAt)}
	if i := slices.IndexFunc(c.totals.Windows, func(old Window) bool { return old.Name == w.Name }); i >= 0 {
		c.totals.Windows[i] = w
	} else {
		c.totals.Windows = append(c.totals.Windows, w)
	}
}

// retried hands lasting trouble back to the run, which can slow all its agents at once.
func (c *claude) retried(e claudeEvent) {
	c.retries++
	c.show(withDetail("Retrying the API", e.Error))
	// Bedrock and Vertex turn credentials down with a 403, and claude may fail to load them at all.
	if e.ErrorStatus == http.StatusUnauthorized || e.Error == "authentication_failed" || e.Error == "cloud_credential_error" {
		if c.unauthorized++; c.unauthorized >= maxUnauthorized {
			cause := "its credentials could not be loaded"
			if e.ErrorStatus != 0 {
				cause = fmt.Sprintf("the API rejected its key or login (%d)", e.ErrorStatus)
			}
			c.stopEarly(refusal("claude", cause, c.logIn()))
		}
		return
	}
	if c.retries >= maxLaterRetries || !c.answered && c.retries >= maxFirstRetries {
		cause := "no connection"
		if e.ErrorStatus != 0 {
			cause = fmt.Sprintf("%d, %s", e.ErrorStatus, cmp.Or(e.Error, "unknown"))
		}
		c.stopEarly(Throttled, oneLine(fmt.Sprintf("claude: %d requests in a row failed (%s)", c.retries, cause)))
	}
}
