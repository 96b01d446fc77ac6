package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// WriteGap is the pause that GitHub asks for between calls that change something. Only tests change it.
var WriteGap = time.Second

const (
	maxRetries = 3
	// maxWait is the longest that we keep the user waiting at a time.
	maxWait = 5 * time.Minute
)

// ErrRateLimited says that the forge takes no more calls for now.
var ErrRateLimited = errors.New("the forge's rate limit is reached")

// GitHub tells a secondary limit from a refusal only in words.
var limitWords = regexp.MustCompile(`(?i)rate.limit|abuse detection|submitted too quickly`)

// rateLimited reports whether a call that failed did so for a rate limit.
func (r response) rateLimited() bool {
	switch r.status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusOK: // the last is GraphQL's
		return r.header.Get("Retry-After") != "" || r.limit("Remaining") == "0" || limitWords.Match(r.body)
	}
	return false
}

// limit reads a header as GitHub or as GitLab spells it.
func (r response) limit(name string) string {
	return cmp.Or(r.header.Get("X-RateLimit-"+name), r.header.Get("RateLimit-"+name))
}

// pause is how long no call may follow this response. A refused call was refused earlier so many times.
func (r response) pause(refused bool, earlier int, now time.Time) time.Duration {
	if date, err := http.ParseTime(r.header.Get("Date")); err == nil {
		now = date // our clock may be wrong
	}
	after := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if until, err := http.ParseTime(after); err == nil {
		return until.Sub(now)
	}
	if reset, err := strconv.ParseInt(r.limit("Reset"), 10, 64); err == nil && r.limit("Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second
	}
	if refused {
		return time.Minute << earlier
	}
	return 0
}

func (c *Client) awaitTurn(ctx context.Context, write bool) error {
	wait := c.next.Sub(c.now())
	if wait > maxWait {
		return c.limitError()
	} else if wait > 0 {
		c.warn(fmt.Sprintf("%v; waiting %s", ErrRateLimited, text.Duration(wait.Round(time.Second))))
	}
	if write {
		wait = max(wait, c.nextWrite.Sub(c.now()))
	}
	if wait <= 0 {
		return nil
	}
	return c.sleep(ctx, wait)
}

func (c *Client) limitError() error {
	return fmt.Errorf("%w; repeat this command after %s", ErrRateLimited, c.next.Add(time.Minute-1).Format("15:04"))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
