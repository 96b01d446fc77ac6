package finding

import (
	"regexp"
	"strings"
)

var (
	placedLine = regexp.MustCompile(`^([^\s:|"][^:|"]*):(?:cell \d+:)?(\d+)(?::\d+){0,3}:(.+)`)
	severity   = regexp.MustCompile(`^ (?:fatal )?(error|warning|note|info|help)(?:\[([^\]\s]*)\])?: (.*)`)
	// Ruff, Flake8 and Pylint begin with a code. Ruff may give the rule's name instead.
	lintCode    = regexp.MustCompile(`^(?:\[([A-Z]+\d{3,4})\]|([A-Z]+\d{3,4}):?|([a-z]+(?:-[a-z0-9]+)+|unformatted):) (?:\[\*\] )?(.*)`)
	mypyCode    = regexp.MustCompile(`^(?:(.*?)\s+)?\[([a-z][a-z-]*)\]$`)
	python      = regexp.MustCompile(`\.(?:pyi?|ipynb)$`)
	pythonFrame = regexp.MustCompile(`^ in \S+$`)
	extension   = regexp.MustCompile(`\.[A-Za-z]\w*$`)
)

// placed reads `path:line[:column]: text`, as from mypy, Ruff, a C compiler or grep.
func (s *scanner) placed() bool {
	line := s.line()
	if indented(line) || strings.Count(line, ":") < 2 || strings.Contains(line, "error: INTERNAL ERROR") {
		return false
	}
	m := placedLine.FindStringSubmatch(line)
	if m == nil || blank(m[3]) || pythonFrame.MatchString(m[3]) {
		return false
	}
	f := &finding{Finding: Finding{File: m[1], Line: number(m[2]), Message: m[3]}, lines: []string{line}, bare: true}
	if !extension.MatchString(f.File) {
		return s.add(f)
	}
	if said := severity.FindStringSubmatch(m[3]); said != nil {
		if said[1] != "error" && said[1] != "warning" {
			return true
		}
		f.Rule, f.Message, f.warning, f.bare = said[2], said[3], said[1] == "warning", false
		if python.MatchString(f.File) {
			s.mypy(f)
		}
		note := f.File + ":" + m[2] + ":"
		f.lines = append(f.lines, s.take(func(line string) bool {
			return indented(line) || strings.HasPrefix(line, note) && strings.Contains(line, ": note: ")
		})[1:]...)
	} else if python.MatchString(f.File) && f.lint(strings.TrimPrefix(m[3], " ")) {
		f.bare = false
	}
	return s.add(f)
}

// lint reads a message that begins with its rule, and reports whether it does.
func (f *finding) lint(message string) bool {
	m := lintCode.FindStringSubmatch(message)
	if m != nil {
		f.Rule, f.Message = m[1]+m[2]+m[3], m[4]
		f.Kind = f.Rule + ": " + general(f.Message)
	}
	return m != nil
}

func (s *scanner) mypy(f *finding) {
	// Under --pretty a message is wrapped, and ends with its code above the indented source. The code may follow one space.
	if !mypyCode.MatchString(f.Message) {
		for end := s.at + 1; end < min(len(s.lines), s.at+mostLines); end++ {
			line := s.lines[end]
			if blank(line) || depth(line) > 1 || placedLine.MatchString(line) {
				break
			}
			if mypyCode.MatchString(line) {
				wrapped := s.lines[s.at+1 : end+1]
				f.lines, f.Message, s.at = append(f.lines, wrapped...), f.Message+" "+strings.Join(wrapped, " "), end
				break
			}
		}
	}
	if m := mypyCode.FindStringSubmatch(f.Message); m != nil {
		f.Message, f.Rule = m[1], m[2]
	}
	f.Kind = strings.TrimPrefix(f.Rule+": ", ": ") + general(f.Message)
	if f.Rule == "syntax" {
		s.begin("mypy") // only its summary says whether it went on
	}
}
