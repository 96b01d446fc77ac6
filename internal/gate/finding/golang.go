package finding

import (
	"regexp"
	"slices"
	"strings"
)

var (
	goError = regexp.MustCompile(`^(?:vet: )?\S+\.go:\d+:\d+: (.*)`)
	// The compiler does not quote names, so its common messages are known by their words.
	goPhrase = regexp.MustCompile(`^undefined|^cannot (?:use|convert|assign|infer|range over)|^invalid operation|^unknown field|^assignment mismatch|^syntax error|` +
		`^(?:not enough|too many) (?:arguments|return values|type arguments)|has no field or method|does not (?:implement|satisfy)|` +
		`(?:declared|imported) and not used|redeclared|without instantiation|is not a (?:generic )?type|is not used`)
	goLog     = regexp.MustCompile(`^\s+\S+\.go:\d+: (.+)|^\s+Error:\s+(.+)`)
	goRuntime = regexp.MustCompile(`/src/(?:runtime|testing|reflect)/|_testmain\.go`)
)

func (s *scanner) goBuild() *finding {
	if !strings.Contains(s.line(), ".go:") {
		return nil
	}
	m := goError.FindStringSubmatch(s.line())
	if m == nil {
		return nil
	}
	f := &finding{lines: s.take(indented), kind: goPhrase.FindString(m[1])}
	if f.kind == "" {
		f.kind = general(m[1])
	}
	return f
}

func (s *scanner) goTest() *finding {
	line := s.line()
	switch {
	case strings.HasPrefix(line, "=== "):
		s.test = line[strings.LastIndexByte(line, ' ')+1:]
		if strings.HasPrefix(line, "=== RUN") {
			delete(s.logs, s.test) // another package's
		}
	case !indented(line):
		s.test = ""
	case s.test != "":
		s.logs[s.test] = append(s.logs[s.test], line)
	}
	if !strings.HasPrefix(line, "--- FAIL: ") {
		return nil
	}
	f := &finding{}
	for _, line := range s.take(indented) {
		verdict := strings.TrimSpace(line)
		if strings.HasPrefix(verdict, "--- PASS: ") || strings.HasPrefix(verdict, "--- SKIP: ") {
			continue
		}
		f.lines = append(f.lines, line)
		if failed, ok := strings.CutPrefix(verdict, "--- FAIL: "); ok {
			name, _, _ := strings.Cut(failed, " ")
			f.lines = append(f.lines, s.logs[name]...)
		}
	}
	// The last message, since what a test merely logs comes before what fails it.
	for _, line := range slices.Backward(f.lines) {
		if m := goLog.FindStringSubmatch(line); m != nil {
			f.kind = general(m[1] + m[2])
			break
		}
	}
	return f
}

func (s *scanner) goPanic() *finding {
	line := s.line()
	if !strings.HasPrefix(line, "panic: ") && !strings.HasPrefix(line, "fatal error: ") {
		return nil
	}
	message, _, _ := strings.Cut(line, " [recovered")
	f := &finding{kind: general(message), lines: []string{line}}
	trace := s.take(func(line string) bool {
		return !strings.HasPrefix(line, "FAIL") && !strings.HasPrefix(line, "exit status")
	})
	// A frame is a function and, indented, its place.
	for i := 2; i < len(trace); i++ {
		if indented(trace[i]) && !goRuntime.MatchString(trace[i]) {
			f.lines = append(f.lines, trace[i-1], trace[i])
		}
	}
	return f
}
