package worker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNotesAndSummary(t *testing.T) {
	for _, tt := range []struct {
		answer, summary string
		notes           []string
	}{
		{"Did it.\nNOTE: one\r\nLEARNED: x\nAnd more.\nNOTE: one\n<promise>COMPLETE</promise>", "Did it. And more.", []string{"one"}},
		{"- **NOTE:** `a` is slow\n2. **NOTE**: *b* too\nNOTE:`c`\nQUESTION: why?", "", []string{"`a` is slow", "*b* too", "`c`"}},
		{"NOTE: \x1b[31mred\x1b[0m\nNOTE:\n", "", []string{"red"}},
		{"See the NOTE: above.\n# NOTE: in code\nNote: prose", "See the NOTE: above. # NOTE: in code Note: prose", nil},
		{"NOTE: from the task", "", nil},
		{"QUESTION: Which?\nI took the first.", "I took the first.", []string{"Asked, without waiting for an answer: Which?"}},
		{"QUESTION: One?\n**QUESTION: Two?**", "", []string{"Asked, without waiting for an answer: One?"}},
		{"QUESTION: None.\nDid it.", "Did it.", nil},
	} {
		if got := notes(tt.answer, "Do it.\nNOTE: from the task\n"); !slices.Equal(got, tt.notes) || summary(tt.answer) != tt.summary {
			t.Errorf("%q: notes %q, summary %q", tt.answer, got, summary(tt.answer))
		}
	}
	var many strings.Builder
	for i := range 50 {
		fmt.Fprintln(&many, "NOTE:", i, strings.Repeat("é", 1000))
	}
	if got := notes(many.String(), ""); len(got) != maxNotes || len(got[0]) > maxNoteBytes+len("…") {
		t.Errorf("%d notes, the first of %d bytes", len(got), len(got[0]))
	}
}

func TestLearnedLinesInAnyMarkup(t *testing.T) {
	for _, line := range []string{"LEARNED: a `b`", "- **LEARNED:** a `b`", "**LEARNED**: a `b`", "1. LEARNED: a `b`", "_LEARNED:_ a `b`", "**LEARNED:**a `b`"} {
		if got := learned("I LEARNED: no\nNOTE: no\n" + line + "\nDone."); !slices.Equal(got, []string{"a `b`"}) {
			t.Errorf("%q gives %q", line, got)
		}
	}
}
