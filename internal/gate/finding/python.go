package finding

import (
	"regexp"
	"strings"
)

var (
	pyrightLine  = regexp.MustCompile(`^  (\S.*?):(\d+):\d+ - (error|warning|information): (.*)`)
	pyrightRule  = regexp.MustCompile(` \((report\w+)\)$`)
	pyrightTotal = regexp.MustCompile(`^\d+ errors?, \d+ warnings?, \d+ (?:informations?|notes?)`)
	ruffRow      = regexp.MustCompile(`^ +(\d+):\d+ +(.*)`)
	exception    = regexp.MustCompile(`^[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)`)
)

func (s *scanner) pyright() bool {
	line := s.line()
	if strings.Contains(line, " warning") && pyrightTotal.MatchString(line) {
		return s.finish("Pyright")
	}
	if !indented(line) || !strings.Contains(line, " - ") {
		return false
	}
	m := pyrightLine.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	s.begin("Pyright")
	lines := s.take(func(line string) bool { return indented(line) && !pyrightLine.MatchString(line) })
	if m[3] == "information" {
		return true
	}
	f := &finding{lines: lines, warning: m[3] == "warning"}
	f.File, f.Line, f.Message = m[1], number(m[2]), pyrightRule.ReplaceAllString(m[4], "")
	if rule := pyrightRule.FindStringSubmatch(lines[len(lines)-1]); rule != nil {
		f.Rule = rule[1]
	}
	f.Kind = strings.TrimPrefix(f.Rule+": ", ": ") + general(f.Message)
	return s.add(f)
}

func (s *scanner) ruffGrouped() bool {
	file, ok := strings.CutSuffix(s.margin, ":")
	if !ok || !indented(s.line()) || !python.MatchString(file) {
		return false
	}
	m := ruffRow.FindStringSubmatch(s.line())
	f := &finding{heading: s.margin, lines: []string{s.line()}}
	if m == nil || !f.lint(m[2]) {
		return false
	}
	f.File, f.Line = file, number(m[1])
	return s.add(f)
}
