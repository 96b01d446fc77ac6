package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Cause is the failed units that one gate stopped with one kind of error.
type Cause struct {
	// Name depends only on Gate and Summary, so a command that holds it keeps its meaning.
	Name string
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
	var causes []Cause
	index := map[string]int{}
	for _, u := range r.In(state.Failed) {
		f := cmp.Or(u.Failure, &state.Failure{Reason: u.Reason})
		gate, kind := cmp.Or(f.Template, f.Gate), f.Kind
		if kind == "" {
			kind = Kind(u, *f) // an older journal
		}
		name := causeName(gate, kind)
		at, known := index[name]
		if !known {
			at, index[name] = len(causes), len(causes)
			causes = append(causes, Cause{Name: name, Gate: gate, Summary: kind})
		}
		causes[at].Units = append(causes[at].Units, u)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(len(b.Units), len(a.Units)) })
	for i := range causes {
		causes[i].Number, causes[i].Example = i+1, example(causes[i].Units[0], i < parsed)
		causes[i].Retry = Command(r, "retry") + " --cause " + causes[i].Name
	}
	return causes
}

// causeName is the first words of kind and a digest, as in ts2304-cannot-find-3fa9c1. It needs no
// quotes and is never a number. Users keep names in scripts, so it must not change.
func causeName(gate, kind string) string {
	const longest = 20
	name := ""
	for word := range strings.FieldsFuncSeq(strings.ToLower(kind), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		if word == "n" || word == "a" || word == "the" { // N stands for any number
			continue
		}
		if name != "" && len(name)+len(word) > longest {
			break
		}
		name += word[:min(len(word), longest)] + "-"
	}
	return cmp.Or(name, "failed-") + text.Hash(gate, kind)[:6]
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

// Kind is the Summary of the cause that u has if it ends with f.
func Kind(u *state.Unit, f state.Failure) string {
	if !f.NoEdits { // the agent found a way round its denials, so they are not the cause
		f.Reason, _ = f.SplitDenials(f.Reason)
	}
	return finding.Kind(finding.Failure{Gate: f.Gate, Reason: f.Reason, Output: f.Output, Names: append([]string{u.ID}, u.Files...)})
}
