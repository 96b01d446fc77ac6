package finding

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

type pytestState struct {
	// section is the part of pytest's report that is being read.
	section string
	// unnamed are the tracebacks that wait for the short summary to give their file, by title.
	unnamed map[string][]*finding
}

const shortSummary = "short test summary info"

var (
	pytestSection = regexp.MustCompile(`^=+ (test session starts|ERRORS|FAILURES|X?PASSES|XFAILURES|warnings summary|` + shortSummary + `) =+$`)
	pytestTotal   = regexp.MustCompile(`^(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	pytestWords   = regexp.MustCompile(`passed|failed|error|skipped|deselected|warning|no tests ran`)
	pytestOutcome = regexp.MustCompile(`^(?:PASSED|SKIPPED|XFAIL|XPASS) `)
	pytestStop    = regexp.MustCompile(`^!{3,} (.+) !{3,}$`)
	// The frames of one failure are parted by "_ _ _", which is no title.
	pytestTitle = regexp.MustCompile(`^_+ (_*[^_ ].*) _+$`)
	pytestError = regexp.MustCompile(`^ERROR (?:at \w+ of|(collecting)) (.*)`)
	pytestPlace = regexp.MustCompile(`^([^\s>][^:]*\.py):(\d+):`)
)

func (s *scanner) pytest() bool {
	line := s.line()
	switch {
	case line[0] == '=':
		if m := pytestSection.FindStringSubmatch(line); m != nil {
			return s.pytestSection(m[1])
		}
	case line[0] == '!':
		if m := pytestStop.FindStringSubmatch(line); m != nil && s.py.section != "" {
			return s.pytestStopped(m[1])
		}
	case isPytestTitle(line):
		return s.pytestFailure()
	case s.py.section == shortSummary && (strings.HasPrefix(line, "FAILED ") || strings.HasPrefix(line, "ERROR ")):
		return s.pytestName()
	case strings.HasPrefix(line, "-- Docs: "):
		s.py.section = shortSummary // under -qq nothing may follow the warnings
	}
	if strings.Contains(line, " in ") && (line[0] == '=' || line[0] == 'n' || line[0] >= '0' && line[0] <= '9') {
		if m := pytestTotal.FindStringSubmatch(line); m != nil && pytestWords.MatchString(m[1]) {
			n := tally(m[1])
			s.py = pytestState{}
			return s.sumUp("pytest", n["passed"]+n["failed"]+n["xpassed"]+n["xfailed"], n["failed"]+n["error"]+n["errors"])
		}
	}
	if s.py.section == shortSummary {
		return pytestOutcome.MatchString(line)
	}
	// The rest of these sections is what the tests printed.
	return s.py.section != "" && !strings.HasPrefix(line, "FAIL Required") && !strings.HasPrefix(line, "INTERNALERROR>")
}

func isPytestTitle(line string) bool {
	return strings.HasPrefix(line, "_") && pytestTitle.MatchString(line)
}

func (s *scanner) pytestSection(name string) bool {
	switch s.py.section = name; name {
	case "test session starts":
		if slices.Contains(s.running, "pytest") {
			s.settle()
		}
		s.py = pytestState{}
		s.begin("pytest")
	case "ERRORS", "FAILURES":
		s.begin("pytest")
	case shortSummary:
		s.finish("pytest") // -qq prints no totals
	}
	return true
}

func (s *scanner) pytestStopped(why string) bool {
	switch {
	case strings.Contains(why, "during collection"):
		return s.stop("pytest ran no test, since it could not load a file; add --continue-on-collection-errors")
	case strings.Contains(why, "stopping after"):
		return s.stop("pytest stopped early; run it without -x and --maxfail")
	}
	return s.stop("pytest was interrupted: " + text.Head(why, 160))
}

// pytestFailure reads one traceback.
func (s *scanner) pytestFailure() bool {
	first := s.at
	lines := s.take(func(line string) bool {
		return !isPytestTitle(line) && !strings.HasPrefix(line, "===") && !strings.HasPrefix(line, "!!!") && (!strings.Contains(line, " in ") || !pytestTotal.MatchString(line))
	})
	f := &finding{}
	f.traceback(lines)
	switch s.py.section {
	case "ERRORS", "FAILURES":
	case "":
		if !slices.ContainsFunc(f.lines, explains) {
			s.at = first // some other program's rule
			return false
		}
	default:
		return true
	}
	title := pytestTitle.FindStringSubmatch(lines[0])[1]
	key := "FAILED " + strings.TrimPrefix(title, "[doctest] ")
	if m := pytestError.FindStringSubmatch(title); m != nil {
		if title, key = m[2], "ERROR "+m[2]; m[1] != "" {
			f.File, f.Line, title = m[2], lineIn(m[2], lines[1:]), ""
		}
	}
	name, parameters, _ := strings.Cut(title, "[")
	if f.Test = strings.ReplaceAll(name, ".", "::"); parameters != "" {
		f.Test += "[" + parameters
	}
	if s.py.unnamed == nil {
		s.py.unnamed = map[string][]*finding{}
	}
	s.py.unnamed[key] = append(s.py.unnamed[key], f)
	return s.addTest(f)
}

func explains(line string) bool { return line == "E" || strings.HasPrefix(line, "E ") }

// traceback keeps so few lines above the explanation that any excerpt has room for it: the
// title, the exception that began a chain, and the first and last frame of the one that ended it.
func (f *finding) traceback(lines []string) {
	var cause, frames, above, why, below []string
	for i := 1; i < len(lines) && (!strings.HasPrefix(lines[i], "--") || !strings.Contains(lines[i], "- Captured ")); i++ {
		switch line := lines[i]; {
		case explains(line):
			if !explains(lines[i-1]) {
				if len(cause) == 0 && len(why) > 0 {
					cause = why[:1]
				}
				above, frames, why = frames, nil, nil
			}
			why = append(why, line)
		case strings.HasPrefix(line, ">"), pytestPlace.MatchString(line):
			frames = append(frames, text.Head(line, 120))
		case len(why) == 0 && exception.MatchString(line):
			f.Message = line // --tb=native
		case strings.HasPrefix(line, "During handling of"), strings.HasPrefix(line, "The above exception was"):
			frames = nil
		}
	}
	if below = frames[:min(1, len(frames))]; len(above) > 4 {
		above = slices.Concat(above[:2], above[len(above)-2:])
	}
	f.lines = slices.Concat(lines[:1], cause, above, why[:min(len(why), mostLines-8)], below)
	if len(why) == 0 {
		f.lines = slices.Clone(lines)
	}
	for _, line := range slices.Concat(above, below) {
		if m := pytestPlace.FindStringSubmatch(line); m != nil {
			f.File, f.Line = m[1], number(m[2])
			break
		}
	}
	for i, line := range why {
		// A syntax error is explained below its source.
		if message := strings.TrimSpace(line[1:]); i == 0 || !exception.MatchString(f.Message) && !strings.HasPrefix(f.Message, "assert ") && exception.MatchString(message) {
			f.Message = message
		}
	}
	f.Kind = pytestKind(f.Message)
}

func pytestKind(message string) string {
	if strings.HasPrefix(strings.TrimPrefix(message, "AssertionError: "), "assert ") {
		return "AssertionError"
	}
	return general(message)
}

// pytestName reads "FAILED file::class::test[parameters] - message".
func (s *scanner) pytestName() bool {
	verdict, rest, _ := strings.Cut(s.line(), " ")
	id, message, _ := strings.Cut(rest, " - ")
	if _, test, _ := strings.Cut(id, "::"); strings.Contains(test, "[") && !strings.HasSuffix(id, "]") {
		var closed bool
		if id, message, closed = strings.Cut(rest, "] - "); closed {
			id += "]"
		}
	}
	file, test, _ := strings.Cut(id, "::")
	name, _, _ := strings.Cut(test, "[")
	key := verdict + " " + cmp.Or(strings.ReplaceAll(name, "::", ".")+test[len(name):], file)
	if waiting := s.py.unnamed[key]; len(waiting) > 0 {
		f := waiting[0]
		if s.py.unnamed[key] = waiting[1:]; f.File != file {
			f.Line = 0
		}
		f.File, f.Test = file, test
		return true
	}
	if test == "" && !extension.MatchString(file) {
		return true // a line of a long message
	}
	return s.addTest(&finding{Finding: Finding{File: file, Test: test, Message: message, Kind: pytestKind(message)}, lines: []string{s.line()}, bare: true})
}
