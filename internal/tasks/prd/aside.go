package prd

import (
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// aside returns the word with which fields set a story aside, if any. Unlike
// "done", such a word counts in any of the marks: a status says it beside "passes": false.
func aside(fields []field) (word string, deferred bool) {
	for _, f := range fields {
		value, _ := scalar(f.value)
		switch {
		case slices.Contains(asideKeys, f.folded) && doneWords[fold(value)]:
			value = f.name
		case !slices.Contains(doneKeys, f.folded):
			continue
		}
		// Of two words, the one that holds more back counts.
		if forNow, known := asideWords[fold(value)]; known && !deferred {
			word, deferred = text.Line(strings.ToLower(value)), forNow
		}
	}
	return word, deferred
}
