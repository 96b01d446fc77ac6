package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// faultUnits that a model ends in a row with one error, before any edit, show that the agent is at fault.
const faultUnits = 3

// errorKind drops the words with digits, which differ between two reports of one error: ids of requests, times and worktrees.
func errorKind(reason string) string {
	words := strings.FieldsFunc(reason, func(r rune) bool { return strings.ContainsRune(` ",:/`, r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return strings.ContainsAny(word, "0123456789") }), " ")
}

// An ErrorStreak is the latest attempts, all of which a model ended with the same error before any edit.
// It catches the spend caps, bans and broken set-ups that no driver knows by name.
type ErrorStreak struct {
	kind string
	// units has one entry for each attempt that was charged.
	units []string
	// proven says that the error is the agent's. That holds for the rest of the process.
	proven bool
}

// After takes in the result of u's attempt. Once the agent is at fault, it returns the result as a refusal, which
// costs no attempt and pauses the run, with the events that give the earlier units their attempts back.
func (s ErrorStreak) After(r *state.Run, u *state.Unit, result worker.Result) (ErrorStreak, worker.Result, []state.Event) {
	kind := ""
	if result.Outcome == worker.Failed && result.Stopped != "" {
		kind = errorKind(result.Failure.Reason)
	}
	worked := slices.Contains([]worker.Outcome{worker.Passed, worker.Failed, worker.Unchanged, worker.Asked}, result.Outcome)
	switch {
	case u.Role() != state.ByAgent || !worked || s.proven && kind != s.kind:
		return s, result, nil
	case kind == "":
		return ErrorStreak{}, result, nil
	case kind != s.kind:
		s = ErrorStreak{kind: kind}
	}
	charged := s.units
	s.units = append(slices.Clone(charged), u.ID)
	units := slices.Compact(slices.Sorted(slices.Values(s.units)))
	if !s.proven && len(units) < faultUnits {
		return s, result, nil
	}
	var events []state.Event
	if !s.proven {
		events = refunds(r, charged)
	}
	s.proven, result.Outcome = true, worker.Refused
	result.Failure = worker.Failure{Reason: fmt.Sprintf("%s; that ended %s before any edit, so we take the agent to be at fault and count none of those attempts. "+
		"See that it works by itself; if the units are the cause, reword or skip them", result.Failure.Reason, text.List(units))}
	return s, result, events
}

// refunds gives back an attempt for each entry of ids, and returns the failed among them to work.
func refunds(r *state.Run, ids []string) (events []state.Event) {
	for i, id := range ids {
		e := state.Event{Refund: id}
		if u := r.Unit(id); u != nil && u.State == state.Failed && !slices.Contains(ids[i+1:], id) {
			e.Move = &state.Move{Unit: id, To: state.Pending, Reason: "the agent was at fault"}
		}
		events = append(events, e)
	}
	return events
}
