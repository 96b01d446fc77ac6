package finding

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// The frames of one failure are parted by "_ _ _", which is no title.
	pytestTitle = regexp.MustCompile(`^_+ [^_ ].* _+$`)
	// These are the failing statement, the explanation and the place.
	pytestLine = regexp.MustCompile(`^>|^E |^\S+\.py:\d+:`)
	exception  = regexp.MustCompile(`^[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)`)
)

func (s *scanner) pytest() *finding {
	title := func(line string) bool { return strings.HasPrefix(line, "_") && pytestTitle.MatchString(line) }
	if !title(s.line()) {
		return nil
	}
	first := s.at
	lines := s.take(func(line string) bool { return !title(line) && !strings.HasPrefix(line, "===") })
	f := &finding{lines: []string{lines[0]}}
	for _, line := range slices.DeleteFunc(lines, func(line string) bool { return !pytestLine.MatchString(line) }) {
		f.lines = append(f.lines, line)
		message, explains := strings.CutPrefix(line, "E ")
		switch message = strings.TrimSpace(message); {
		case !explains:
		case strings.HasPrefix(strings.TrimPrefix(message, "AssertionError: "), "assert "):
			f.kind = "AssertionError"
		case f.kind == "" || exception.MatchString(message):
			f.kind = general(message) // of chained exceptions, the last
		}
	}
	if f.kind == "" {
		s.at = first // some other program's rule
		return nil
	}
	return f
}
