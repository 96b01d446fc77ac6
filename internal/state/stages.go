package state

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// InFlight says that the open attempts were still running. It is all that is known of their times if the process is killed.
type InFlight struct {
	// Stages are those entered since the last such record, oldest first.
	Stages []Stage `json:"stages,omitempty"`
}

// A Stage is one that a unit's open attempt has entered.
type Stage struct {
	Unit string `json:"unit"`
	span
}

// StageOf returns the record of a span.
func StageOf(unit string, s worker.Span) Stage { return Stage{unit, span(s)} }

func (r *Run) applyInFlight(f InFlight) {
	for _, u := range r.Running {
		u.Last().Seen = r.Updated
	}
	for _, s := range f.Stages {
		if u := r.byID[s.Unit]; u != nil && u.State == Running {
			u.Last().Spans = append(u.Last().Spans, worker.Span(s.span))
		}
	}
}

// endTimes closes an attempt. One that was interrupted and has no spans to tell was found dead, perhaps days later.
func (a *Attempt) endTimes(now time.Time, result Result) {
	if len(result.Spans) == 0 && result.Outcome == worker.Interrupted {
		a.cutShort()
		return
	}
	a.Ended, a.CutShort = now, false
	if len(result.Spans) > 0 {
		a.Spans = each(result.Spans, func(s span) worker.Span { return worker.Span(s) })
	}
}

func (a *Attempt) cutShort() { a.Ended, a.CutShort = a.Seen, true }

// Timed reports whether the attempt ran and its end is known.
func (a *Attempt) Timed() bool { return len(a.Spans) > 0 && !a.Ended.IsZero() && !a.CutShort }
