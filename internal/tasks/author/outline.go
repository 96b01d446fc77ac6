package author

import (
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/markdown"
)

// A line is a markdown.Line that we may promote to a story's heading.
type line struct {
	number int
	text   string
	code   bool
	// level is a heading's, and 0 for any other line.
	level int
	title string
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// boldLevel is for a story that is opened by a bold line and not by a heading.
const boldLevel = 7

var (
	boldLine = pattern(`^(\*\*|__)`)
	rule     = pattern(`^\s*([-*_]\s*){3,}$`)
)

func readLines(source string) ([]line, error) {
	read, err := markdown.Lines(source, func(s string) bool { return readLabel(line{text: s}).value != "" })
	lines := make([]line, len(read))
	for i, l := range read {
		lines[i] = line{number: l.Number, text: l.Text, code: l.Code, level: l.Level, title: l.Title}
	}
	return lines, err
}

// A section is lines[start:end]: a heading and all that is below it.
type section struct{ start, end int }

func sectionAt(lines []line, start int) section {
	end := start + 1
	for end < len(lines) && (lines[end].level == 0 || lines[end].level > lines[start].level) {
		end++
	}
	return section{start, end}
}

// join is the text of lines, without rules and runs of blank lines.
func join(lines []line) string {
	var out []string
	for _, l := range lines {
		if l.code || !l.blank() && !rule().MatchString(l.text) {
			out = append(out, l.text)
		} else if len(out) > 0 && out[len(out)-1] != "" {
			out = append(out, "")
		}
	}
	return strings.TrimSpace(strings.Join(out, "\n"))
}
