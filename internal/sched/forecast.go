package sched

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// ForecastDue reports whether the canaries have just given grounds for a forecast.
// When a codemod did them for nothing, the first units that cost something give another.
func ForecastDue(r *state.Run, p Policy) bool {
	return r.Sync == nil && p.Canary > 0 && r.Canary.Landed >= p.Canary && r.Unstarted() > 0 &&
		(r.Forecast == nil || r.Forecast.TotalUSD == nil && r.Paid >= p.Canary)
}

// Project extends the units that have ended, failed ones included, to the rest.
// speedUp is how many of those can be in work at once.
func Project(r *state.Run, speedUp float64) state.Forecast {
	var cost float64
	var took time.Duration
	var f state.Forecast
	ended, paid := 0, 0
	for _, u := range r.Units {
		switch {
		case u.State == state.Pending || u.State == state.Running || u.State == state.Asking:
			if !u.Excluded() {
				f.Units++
			}
		case len(u.History) > 0 && u.State != state.Skipped && u.State != state.Blocked:
			ended++
			if dollars := u.Usage().Dollars(); dollars > 0 {
				cost, paid = cost+dollars, paid+1
			}
			for _, a := range u.History {
				if a.Timed() {
					took += a.Ended.Sub(a.Started)
				}
			}
		}
	}
	f.Seconds = took.Seconds() / float64(max(ended, 1)) * float64(f.Units) / speedUp
	if paid > 0 {
		f.CostUSD = new(cost / float64(paid) * float64(f.Units))
		f.TotalUSD = new(r.Dollars() + *f.CostUSD)
	}
	return f
}

func reviewPause(r *state.Run, p Policy) *state.Stop {
	if !p.Review || r.Reviewed || r.Forecast == nil || r.Unstarted() == 0 {
		return nil
	}
	return paused(state.PauseReview, "The canaries have landed. Read their diffs before the rest start.")
}
