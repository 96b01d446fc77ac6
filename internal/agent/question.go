package agent

import (
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxQuestion is the most bytes of a question that are kept.
const maxQuestion = 2000

var (
	questionLine = regexp.MustCompile("^[#> \t]*([*_`]*)QUESTION([*_`]*):(.*)")
	noQuestion   = regexp.MustCompile(`(?i)^[(*_]*(none|n/a|no questions?)?[.)*_]*$`)
)

// Question returns what the answer's last line asks after "QUESTION:", emphasised or not, or "" if it asks nothing.
func Question(answer string) string {
	m := questionLine.FindStringSubmatch(LastLine(answer))
	if m == nil {
		return ""
	}
	emphasis, question := m[1], m[3]
	if m[2] == "" { // it closes after the colon, or at the end of the line
		var closed bool
		if question, closed = strings.CutPrefix(question, emphasis); !closed {
			question = strings.TrimSuffix(question, emphasis)
		}
	}
	if question = text.Line(question); noQuestion.MatchString(question) {
		return ""
	}
	return text.Head(question, maxQuestion)
}
