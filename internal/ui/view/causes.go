package view

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Cause is the failed units that one gate stopped with one kind of error.
type Cause struct {
	// Number counts from 1. It holds until a unit fails or is retried.
	Number int
	// Gate has its placeholders, and is empty for a failure that was not a gate's.
	Gate, Summary string
	// Units are in plan order.
	Units []*state.Unit
	// Example is the lines that matter, of Units[0].
	Example string
	// Retry is the command that runs these units again.
	Retry string
}

// Title is the gate and the error, on one line.
func (c Cause) Title() string {
	if c.Gate == "" {
		return c.Summary
	}
	return "`" + text.Head(text.Line(c.Gate), 80) + "`: " + c.Summary
}

// Causes groups the failed units, largest group first, and else in plan order.
func Causes(r *state.Run) []Cause {
	type key struct{ gate, kind string }
	var causes []Cause
	index := map[key]int{}
	for _, u := range r.In(state.Failed) {
		f := cmp.Or(u.Failure, &state.Failure{Reason: u.Reason})
		k := key{cmp.Or(f.Template, f.Gate), f.Kind}
		if k.kind == "" {
			k.kind = Kind(u, *f) // an older journal
		}
		at, known := index[k]
		if !known {
			at, index[k] = len(causes), len(causes)
			causes = append(causes, Cause{Gate: k.gate, Summary: k.kind})
		}
		causes[at].Units = append(causes[at].Units, u)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(len(b.Units), len(a.Units)) })
	for i := range causes {
		causes[i].Number, causes[i].Example = i+1, example(causes[i].Units[0], i < parsed)
		causes[i].Retry = Command(r, "retry") + " --cause " + strconv.Itoa(i+1)
	}
	return causes
}

// parsed bounds the examples that are picked with care, for a run with thousands of causes.
const parsed = 200

func example(u *state.Unit, parse bool) string {
	switch {
	case u.Failure == nil || u.Failure.Output == "":
		return text.Line(u.Reason)
	case parse:
		return finding.Brief(u.Failure.Output, 8, 1000)
	}
	return text.Tail(u.Failure.Output, 8, 1000)
}

// CauseNumbers gives each failed unit's cause.
func CauseNumbers(causes []Cause) map[*state.Unit]int {
	numbers := map[*state.Unit]int{}
	for _, c := range causes {
		for _, u := range c.Units {
			numbers[u] = c.Number
		}
	}
	return numbers
}

// Kind is the Summary of the cause that u has if it ends with f.
func Kind(u *state.Unit, f state.Failure) string {
	return finding.Kind(finding.Failure{Gate: f.Gate, Reason: f.Reason, Output: f.Output, Names: append([]string{u.ID}, u.Files...)})
}
