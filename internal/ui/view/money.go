package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Dollars never rounds a cost down to nothing.
func Dollars(usd float64) string {
	if usd < 0.01 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Incomplete follows a total that lacks some of what the models used.
const Incomplete = "incomplete: some usage went unreported"

// Spent is the cost and the tokens, as far as they are known, or "" if no model has run.
func Spent(u worker.Usage) string {
	var parts []string
	if u.Dollars() > 0 && u.Estimated {
		parts = append(parts, "about "+Dollars(u.Dollars()))
	} else if u.Dollars() > 0 {
		parts = append(parts, Dollars(u.Dollars()))
	}
	if u.InputTokens+u.OutputTokens > 0 {
		in := short(u.InputTokens) + " tokens in"
		if u.CachedTokens > 0 {
			in += " (" + short(u.CachedTokens) + " cached)"
		}
		parts = append(parts, in, short(u.OutputTokens)+" out")
	}
	switch spent := strings.Join(parts, ", "); {
	case !u.Incomplete:
		return spent
	case spent == "":
		return "cost unknown"
	default:
		return spent + " (" + Incomplete + ")"
	}
}

func short(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return fmt.Sprint(n)
}

// Forecast puts the run's forecast in words, or is "".
func Forecast(r *state.Run) string {
	f := r.Forecast
	if f == nil {
		return ""
	}
	return fmt.Sprintf("Forecast for the %s after the canaries: %s", text.Count(f.Units, "unit"), forecastFigures(*f))
}

// standingForecast is Forecast for a later time, when some of its units may have ended.
func standingForecast(r *state.Run) string {
	f := r.Forecast
	if f == nil || r.Count(state.Pending, state.Running, state.Asking) >= f.Units {
		return Forecast(r)
	}
	return fmt.Sprintf("Earlier forecast, for %s: %s", text.Count(f.Units, "unit"), forecastFigures(*f))
}

func forecastFigures(f state.Forecast) string {
	line := "about " + text.Duration(time.Duration(f.Seconds*float64(time.Second)))
	if f.CostUSD != nil {
		line += fmt.Sprintf(" and %s, %s in all", Dollars(*f.CostUSD), Dollars(*f.TotalUSD))
	}
	return line + "."
}

// Waiting puts a wait in words, or is "".
func Waiting(w state.Wait) string {
	if w.Reason == "" {
		return ""
	}
	layout := time.TimeOnly
	if time.Until(w.Until) > 12*time.Hour {
		layout = time.DateTime
	}
	return fmt.Sprintf("Waiting until %s: %s", w.Until.Local().Format(layout), text.Line(w.Reason))
}

// Windows says how full a subscription's windows are, or is "".
func Windows(r *state.Run, live Live) string {
	var parts []string
	for _, w := range windows(r, live) {
		parts = append(parts, fmt.Sprintf("%s %.0f%% full", text.Line(w.Name), 100*w.Used))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Subscription: " + strings.Join(parts, ", ")
}

// windows leaves out those that have been reset since.
func windows(r *state.Run, live Live) []worker.Window {
	latest := r.Windows
	if len(live.Windows) > 0 {
		latest = live.Windows
	}
	return slices.DeleteFunc(slices.Clone(latest), func(w worker.Window) bool { return !w.ResetAt.IsZero() && time.Until(w.ResetAt) < 0 })
}

// rungs counts the landed units by who finished them.
func rungs(r *state.Run) map[string]int {
	counts := map[string]int{}
	for _, u := range r.Units {
		if a := u.TaskAttempt(); u.State == state.Landed && a != nil && a.Rung != "" {
			counts[a.Rung]++
		}
	}
	return counts
}

// Rungs says how many units each rung finished, or is "" for a run with only one.
func Rungs(r *state.Run) string {
	counts, settings := rungs(r), r.Start.Settings
	if len(counts) == 0 || len(counts) == 1 && settings["codemod"] == "" && !strings.Contains(settings["model"], ",") {
		return ""
	}
	var parts []string
	for _, rung := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprintf("%s %d", text.Line(rung), counts[rung]))
	}
	return "Landed by: " + strings.Join(parts, ", ")
}

// Facts are the lines about money and waits that apply to the run as it is.
func Facts(r *state.Run, live Live) []string {
	lines := append(FindingsLines(r), text.Clean(live.Warning), Waiting(r.Wait), live.Idle.Line(), QueueWait(r), Rungs(r), Windows(r, live), live.Behind.Line(r))
	if r.State != state.Finished {
		lines = append(lines, standingForecast(r))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
