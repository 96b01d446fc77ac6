package placeholder

import (
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Quote returns word as one word of a POSIX shell command, bare when that is
// safe. Unlike syntax.Quote, it accepts tabs, newlines and invalid UTF-8.
func Quote(word string) string {
	if harmless(word) && !syntax.IsKeyword(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// harmless reports whether no character of word means anything to a shell.
func harmless(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("_-./+@%:", r)
	})
}
