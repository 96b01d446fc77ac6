package finding

import (
	"regexp"
	"strings"
)

var rustError = regexp.MustCompile(`^error(?:\[(E\d+)\])?: (.*)`)

// rustc takes only errors with a place; the others are cargo summing up.
func (s *scanner) rustc() *finding {
	if !strings.HasPrefix(s.line(), "error") || !strings.HasPrefix(strings.TrimSpace(s.next()), "--> ") {
		return nil
	}
	m := rustError.FindStringSubmatch(s.line())
	if m == nil {
		return nil
	}
	return &finding{kind: strings.TrimPrefix(m[1]+": ", ": ") + general(m[2]), lines: s.take(func(line string) bool { return !blank(line) })}
}

func (s *scanner) rustPanic() *finding {
	if !strings.HasPrefix(s.line(), "thread '") || !strings.Contains(s.line(), " panicked at ") {
		return nil
	}
	// The backticks hold the assertion or the method, which is the kind and not a name.
	kind := "panicked: " + general(strings.ReplaceAll(s.next(), "`", ""))
	return &finding{kind: kind, lines: s.take(func(line string) bool {
		return !blank(line) && line != "stack backtrace:" && !strings.HasPrefix(line, "note: run with")
	})}
}
