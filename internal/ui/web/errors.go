package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// mostParsed bounds the failed units whose rows have their own error, since each costs a parse.
const mostParsed = 1000

// leadLines is as much of an error as is shown first.
const leadLines = 12

// errorText is what a row has of its unit's failures.
type errorText struct {
	// Error is the line that says most of why a gate failed the unit.
	Error string `json:"error,omitempty"`
	// Words are for the search: those of the latest failure and of every reason, each once.
	Words string `json:"words,omitempty"`
}

func newErrorText(u *state.Unit, failed int) errorText {
	var e errorText
	var texts []string
	for _, a := range u.History {
		texts = append(texts, a.Reason)
	}
	if f := u.Failure; f != nil {
		texts = append(texts, u.Reason, f.Gate, f.Kind, f.Output)
		if u.State == state.Failed && f.Gate != "" && f.Kind != finding.TimedOut && failed <= mostParsed {
			e.Error = text.Head(text.Line(finding.Lead(f.Output, 1)), 300)
		}
	}
	words := strings.Fields(text.Clean(strings.Join(texts, "\n")))
	slices.Sort(words)
	e.Words = strings.Join(slices.Compact(words), " ")
	return e
}

// leadOf is the error to show above an output that is too long to take in at once.
func leadOf(output string) string {
	if strings.Count(output, "\n") < leadLines {
		return ""
	}
	return finding.Lead(output, leadLines)
}

// errorFirst drops what a cause's example has before its error.
func errorFirst(example string) string { return cmp.Or(finding.Lead(example, leadLines), example) }
