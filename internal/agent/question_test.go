package agent

import (
	"strings"
	"testing"
)

func TestQuestion(t *testing.T) {
	for answer, want := range map[string]string{
		"Done.\r\nQUESTION: Which one?\r\n\r\n":  "Which one?",
		"**QUESTION:** Keep `a`":                 "Keep `a`",
		"**QUESTION**: Keep **a**":               "Keep **a**",
		"**QUESTION: Which?**":                   "Which?",
		"`QUESTION:` Keep `a`":                   "Keep `a`",
		"## QUESTION:\tRed\x1b[31m or not?":      "Red or not?",
		"QUESTION: " + strings.Repeat("x", 3000): strings.Repeat("x", maxQuestion) + "…",
		"QUESTION: Which?\nI chose the first.":   "",
		"No QUESTION: here":                      "",
		"QUESTIONS: two":                         "",
		"QUESTION:":                              "",
		"**QUESTION:** None.":                    "",
	} {
		if got := Question(answer); got != want {
			t.Errorf("Question(%.50q) = %.50q, want %.50q", answer, got, want)
		}
	}
}
