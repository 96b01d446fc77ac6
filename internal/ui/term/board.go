package term

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A board is what the frame says, in words, before it is fitted to a window.
type board struct {
	ended, total int
	time, counts string
	workers      []row
	// notes come most urgent first, which is how a low window chooses among them.
	notes []note
}

// A row is one worker. An idle one has no unit.
type row struct {
	unit, attempt, stage, time, action string
	again                              bool
}

type note struct{ label, colour, text string }

func (b board) equal(c board) bool {
	return b.ended == c.ended && b.total == c.total && b.time == c.time && b.counts == c.counts &&
		slices.Equal(b.workers, c.workers) && slices.Equal(b.notes, c.notes)
}

// A rowOrder keeps each running unit on one row, so that the rows do not jump when another ends.
type rowOrder []*state.Unit

func (s *rowOrder) update(running []*state.Unit) {
	unplaced := make(map[*state.Unit]bool, len(running))
	for _, u := range running {
		unplaced[u] = true
	}
	for i, u := range *s {
		if !unplaced[u] {
			(*s)[i] = nil
		}
		delete(unplaced, u)
	}
	for _, u := range running {
		if !unplaced[u] {
			continue
		}
		if free := slices.Index(*s, nil); free >= 0 {
			(*s)[free] = u
		} else {
			*s = append(*s, u)
		}
	}
}

// newBoard takes time in the number of workers, never in the size of the plan.
func newBoard(r *state.Run, live view.Live, order rowOrder, left time.Duration, now time.Time) board {
	b := board{ended: view.Ended(r), total: len(r.Units), time: clock(now.Sub(r.Started)), counts: view.Counts(r)}
	if left > 0 {
		b.time += ", about " + text.Duration(left) + " left"
	}
	var inFlight worker.Usage
	for _, u := range order {
		if u == nil {
			b.workers = append(b.workers, row{})
			continue
		}
		attempt, doing := u.Last(), live.Workers[u.ID]
		if doing.Since.Before(attempt.Started) {
			doing = view.Activity{} // an earlier attempt's, whose cost the journal has
		}
		inFlight = inFlight.Plus(doing.Usage)
		if doing.Machine != "" {
			doing.Action = "[" + doing.Machine + "] " + doing.Action
		}
		b.workers = append(b.workers, row{unit: text.Name(u.ID), attempt: fmt.Sprintf("attempt %d/%s", attempt.Number, r.Start.Settings["attempts"]), again: attempt.Number > 1,
			stage: cmp.Or(doing.Stage, string(worker.StagePrepare)), time: clock(now.Sub(attempt.Started)), action: text.Line(text.Head(doing.Action, 1000))})
	}
	b.notes = slices.DeleteFunc([]note{
		{"Wait", yellow, waitNote(r.Wait, now)},
		{"Asks", magenta, questionNote(r)},
		{"Queue", faint, queueNote(r, live, now)},
		{"Jobs", faint, view.JobsNote(r, live)},
		{"Idle", faint, live.Idle.Note()},
		{"Cost", faint, costNote(r, inFlight)},
		{"Usage", faint, strings.TrimPrefix(view.Windows(r, live), "Subscription: ")},
	}, func(n note) bool { return n.text == "" })
	return b
}

func waitNote(w state.Wait, now time.Time) string {
	if w.Reason == "" {
		return ""
	}
	return clock(w.Until.Sub(now)) + " more, " + strings.TrimPrefix(view.Waiting(w), "Waiting ")
}

func questionNote(r *state.Run) string {
	if len(r.Asking) == 0 {
		return ""
	}
	oldest := r.Asking[0]
	who := text.Name(oldest.ID)
	if more := len(r.Asking) - 1; more > 0 {
		who += fmt.Sprintf(" (and %d more)", more)
	}
	return who + ": " + text.Line(oldest.Question)
}

func queueNote(r *state.Run, live view.Live, now time.Time) string {
	line, merger := "empty", live.Merger
	if len(r.Queue) > 0 {
		line = fmt.Sprintf("%d to land", len(r.Queue))
	} else if merger.Landing {
		return line // they have landed since the merger last reported
	}
	if merger.Stage != "" {
		line += fmt.Sprintf(" · merger: %s, %s", merger.Stage, clock(now.Sub(merger.Since)))
	}
	if action := live.MergerAction(); action != "" {
		line += " · " + text.Line(action)
	}
	return line
}

func costNote(r *state.Run, inFlight worker.Usage) string {
	total := r.Plus(inFlight)
	var parts []string
	spent := view.Spent(worker.Usage{CostUSD: total.CostUSD, Estimated: total.Estimated})
	if budget, _ := strconv.ParseFloat(r.Start.Settings["budget"], 64); budget > 0 {
		spent = fmt.Sprintf("%s of %s (%.0f%%)", cmp.Or(spent, "$0.00"), view.Dollars(budget), 100*total.Dollars()/budget)
	}
	if inFlight.Dollars() > 0 {
		spent += ", with " + view.Dollars(inFlight.Dollars()) + " in flight"
	}
	parts = append(parts, spent, view.Spent(worker.Usage{InputTokens: total.InputTokens, OutputTokens: total.OutputTokens}))
	if r.Incomplete {
		parts = append(parts, view.Incomplete)
	}
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), " · ")
}

// clock is "0:07", "12:30" or "1:02:03": its width seldom changes.
func clock(d time.Duration) string {
	s := max(0, int(d.Seconds()))
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
