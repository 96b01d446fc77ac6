package finding

import (
	"regexp"
	"slices"
	"strings"
)

var (
	tscError = regexp.MustCompile(`(?:^|\): | - )error (TS\d+): (.*)`)
	// TS2551 is TS2339 with a suggestion.
	tscProperty = regexp.MustCompile(`^Property '.*?' does not exist on type '(typeof |\{|\w+<)?`)
	// Types hold quotes of their own, so a quote ends only where the sentence goes on.
	tscQuoted     = regexp.MustCompile(`'.*?'( [a-z]|[.,:?](?: |$)|$)`)
	eslintProblem = regexp.MustCompile(`^\s+\d+:\d+\s+(error|warning)\s+(.*?)(?:\s{2,}(\S+))?$`)
	foreignFrame  = regexp.MustCompile(`^\s*(?:at|❯) .*(?:node_modules/|node:internal|\(<anonymous>\))`)
)

func (s *scanner) tsc() *finding {
	kind := tscKind(s.line())
	if kind == "" {
		return nil
	}
	return &finding{kind: kind, lines: s.take(indented)}
}

func tscKind(line string) string {
	if !strings.Contains(line, "error TS") {
		return ""
	}
	m := tscError.FindStringSubmatch(line)
	if m == nil {
		return ""
	}
	// Most of a migration's errors are this one, and the sort of type tells their remedies
	// apart: a class's fields, its statics, its props, or an object whose type was inferred.
	if property := tscProperty.FindStringSubmatch(m[2]); property != nil {
		sort := property[1] + "…"
		switch {
		case property[1] == "{":
			sort += "}"
		case strings.HasSuffix(property[1], "<"):
			sort += ">"
		}
		return "TS2339: Property '…' does not exist on type '" + sort + "'"
	}
	message, _, _ := strings.Cut(m[2], " Did you mean")
	return m[1] + ": " + general(tscQuoted.ReplaceAllString(message, "'…'$1"))
}

func (s *scanner) jest() *finding {
	line := strings.TrimSpace(s.line())
	if strings.HasPrefix(line, "FAIL ") {
		s.suite = line
	}
	if !strings.HasPrefix(s.line(), "  ● ") || line == "● Console" {
		return nil
	}
	lines := s.take(func(line string) bool { return blank(line) || strings.HasPrefix(line, "    ") })
	lines = slices.DeleteFunc(lines, func(line string) bool { return blank(line) || foreignFrame.MatchString(line) })
	f := &finding{heading: s.suite, lines: lines}
	if len(lines) > 1 {
		if f.kind = tscKind(lines[1]); f.kind == "" {
			f.kind = general(lines[1])
		}
	}
	return f
}

// vitest reads the report at the end, which names the tests that share an error and then gives it.
func (s *scanner) vitest() *finding {
	names := func(line string) bool { return strings.HasPrefix(line, " FAIL  ") }
	if !names(s.line()) {
		return nil
	}
	lines := s.take(names)
	message := s.next()
	if blank(message) || indented(message) {
		s.suite = strings.TrimSpace(s.line())
		return nil // Jest's heading, in colour
	}
	s.at++
	lines = append(lines[:min(len(lines), 3)], s.take(func(line string) bool { return !names(line) && !strings.HasPrefix(line, "⎯") })...)
	return &finding{kind: general(message), lines: slices.DeleteFunc(lines, foreignFrame.MatchString)}
}

func (s *scanner) eslint() *finding {
	line := s.line()
	if !indented(line) || !strings.Contains(line, "  error  ") && (!s.strict || !strings.Contains(line, "  warning  ")) {
		return nil
	}
	m := eslintProblem.FindStringSubmatch(line)
	if m == nil {
		return nil
	}
	f := &finding{heading: s.margin, lines: []string{line}, kind: "ESLint: " + m[3]}
	if m[3] == "" {
		f.kind += general(m[2]) // a parsing error has no rule
	}
	return f
}
