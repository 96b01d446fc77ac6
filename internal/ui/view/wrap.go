package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Wrap breaks a line only at spaces, so that paths and flags stay whole, and begins
// each further line with indent. A word that is too long has a line of its own.
func Wrap(line string, width int, indent string) string {
	var out strings.Builder
	for column := 0; ; {
		rest := strings.TrimLeft(line, " ")
		if rest == "" {
			return out.String()
		}
		word, _, _ := strings.Cut(rest, " ")
		gap, cells := line[:len(line)-len(rest)], ansi.StringWidth(word)
		if out.Len() > 0 && column+len(gap)+cells > width {
			gap, column = "\n"+indent, ansi.StringWidth(indent)
		} else {
			column += len(gap)
		}
		out.WriteString(gap + word)
		column, line = column+cells, rest[len(word):]
	}
}
