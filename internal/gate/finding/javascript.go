package finding

import (
	"regexp"
	"strings"
)

var (
	tscError = regexp.MustCompile(`(?:^|\): | - )error (TS\d+): (.*)`)
	tscPlace = regexp.MustCompile(`^\s*(.+?)(?:\((\d+),\d+\): |:(\d+):\d+ - )error TS`)
	// These are the parser's errors, after which tsc checks no types.
	tscSyntax = regexp.MustCompile(`^TS(?:100[235]|101[01]|1068|1109|1110|112[6-9]|113[014-8]|114[46]|116[01]|118[015]|138[12]|143[4-7]|1472|2657|1700[28]|1701[45]|800[2-9]|801[0-7])$`)
	// An unknown option, or one of the wrong type, is the only fault of tsconfig.json that lets it go on.
	tscOption = regexp.MustCompile(`^TS502[345]$`)
	// TS2551 is TS2339 with a suggestion.
	tscProperty = regexp.MustCompile(`^Property '.*?' does not exist on type '(typeof |\{|\w+<)?`)
	// Types hold quotes of their own, so a quote ends only where the sentence goes on.
	tscQuoted     = regexp.MustCompile(`'.*?'( [a-z]|[.,:?](?: |$)|$)`)
	eslintProblem = regexp.MustCompile(`^\s+(\d+):\d+\s+(error|warning)\s+(.*?)(?:\s{2,}(\S+))?$`)
	eslintTotal   = regexp.MustCompile(`^✖ \d+ problems? \(`)
)

func (s *scanner) tsc() bool {
	line := s.line()
	kind := tscKind(line)
	if kind == "" {
		return false
	}
	// The message is the first line alone: those below it explain whichever member of a union came first.
	m := tscError.FindStringSubmatch(line)
	f := &finding{Finding: Finding{Kind: kind, Rule: m[1], Message: m[2]}}
	f.lines = s.take(func(next string) bool { return depth(next) > depth(line) })
	if place := tscPlace.FindStringSubmatch(line); place != nil {
		f.File, f.Line = place[1], number(place[2]+place[3])
	}
	switch {
	case tscSyntax.MatchString(f.Rule):
		s.stop("tsc checks no types while a file has a syntax error; fix that first")
	case f.File == "", strings.HasSuffix(f.File, ".json") && !tscOption.MatchString(f.Rule):
		s.stop("tsc checks no types while its configuration has an error; fix that first")
	}
	return s.add(f)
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

func (s *scanner) eslint() bool {
	line := s.line()
	if strings.HasPrefix(line, "✖ ") && eslintTotal.MatchString(line) {
		return s.finish("ESLint")
	}
	if !indented(line) || !strings.Contains(line, "  error  ") && !strings.Contains(line, "  warning  ") {
		return false
	}
	m := eslintProblem.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	// A message of several lines ends at the margin too, with its rule set off.
	if !strings.Contains(s.margin, "  ") {
		s.js.linted = s.margin
	}
	if s.begin("ESLint"); m[2] == "warning" && !s.strict {
		return true
	}
	f := &finding{heading: s.js.linted, lines: []string{line}}
	f.Finding = Finding{File: s.js.linted, Line: number(m[1]), Rule: m[4], Message: m[3], Kind: "ESLint: " + m[4]}
	if f.Rule == "" {
		f.Kind += general(f.Message) // a parsing error has no rule
	}
	return s.add(f)
}
