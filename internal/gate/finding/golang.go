package finding

import (
	"path"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	goError = regexp.MustCompile(`^(vet: )?(\S+\.go):(\d+):\d+: (.*)`)
	// The compiler does not quote names, so its common messages are known by their words.
	goPhrase = regexp.MustCompile(`^undefined|^cannot (?:use|convert|assign|infer|range over)|^invalid operation|^unknown field|^assignment mismatch|^syntax error|` +
		`^(?:not enough|too many) (?:arguments|return values|type arguments)|has no field or method|does not (?:implement|satisfy)|` +
		`(?:declared|imported) and not used|redeclared|without instantiation|is not a (?:generic )?type|is not used`)
	goLog      = regexp.MustCompile(`^\s+(\S+\.go):(\d+): ?(.*)|^\s+Error:\s+(.+)`)
	goVerdict  = regexp.MustCompile(`^\s*--- (PASS|FAIL|SKIP): (\S+)`)
	goPackage  = regexp.MustCompile(`^(ok  |FAIL)\t(\S+)( \[\w+ failed\])?`)
	goUnread   = regexp.MustCompile(`^syntax error|^expected .*, found |^no required module|^missing go.sum|^package \S+ is not in |^pattern .*: no matching`)
	goPanicEnd = regexp.MustCompile(`^(?:FAIL|exit status|ok  \t|--- FAIL: )`)
	goRuntime  = regexp.MustCompile(`/src/(?:runtime|testing|reflect)/|_testmain\.go`)
)

// goState is of the package whose tests are being read.
type goState struct {
	// logs are what each test printed under -v, and test is the one that is printing.
	logs map[string][]string
	test string
	// failed wait for the name of their package, which comes last.
	failed []*finding
	// ended says that the package's tests ran to their end.
	ended bool
}

func (s *scanner) goBuild() bool {
	if !strings.Contains(s.line(), ".go:") {
		return false
	}
	m := goError.FindStringSubmatch(s.line())
	if m == nil {
		return false
	}
	// A package is compiled again for its tests.
	f := &finding{repeat: s.again(s.line()) || m[4] == "too many errors", lines: s.take(indented)}
	f.Finding = Finding{File: m[2], Line: number(m[3]), Message: m[4], Kind: goPhrase.FindString(m[4])}
	if f.Kind == "" {
		f.Kind = general(f.Message)
	}
	switch {
	case f.Message == "too many errors":
		s.stop("the Go compiler stops after ten errors in a package; add -gcflags=-e")
	case m[1] != "":
		s.stop("go vet stops at the first compile error in a package; use go build -gcflags=-e until it compiles")
	case goUnread.MatchString(f.Message):
		s.stop("go checks no types while it cannot read or find a package; fix that first")
	}
	return s.add(f)
}

func (s *scanner) goTest() bool {
	line, g := s.line(), &s.gos
	if strings.HasPrefix(strings.TrimSpace(line), "--- ") && goVerdict.MatchString(line) {
		return s.goVerdicts()
	}
	switch {
	case strings.HasPrefix(line, "=== "):
		g.test = line[strings.LastIndexByte(line, ' ')+1:]
		// Only -v names the tests that pass.
		s.counted = s.counted || strings.HasPrefix(line, "=== RUN ")
	case line == "FAIL":
		g.test, g.ended = "", true
	case strings.HasPrefix(line, "FAIL\t"), strings.HasPrefix(line, "ok  \t"):
		if m := goPackage.FindStringSubmatch(line); m != nil {
			return s.goPackage(m[2], m[1] == "FAIL", m[3] == "")
		}
	case indented(line) && g.test != "":
		if g.logs == nil {
			g.logs = map[string][]string{}
		}
		g.logs[g.test] = append(g.logs[g.test], line)
		return true
	}
	return false
}

// goVerdicts reads a test's verdict, and those of its subtests below it.
func (s *scanner) goVerdicts() bool {
	type level struct {
		depth int
		test  *finding
	}
	var open []level
	var failed []*finding
	s.gos.test = ""
	for _, line := range s.take(indented) {
		for len(open) > 0 && open[len(open)-1].depth >= depth(line) {
			open = open[:len(open)-1]
		}
		m := goVerdict.FindStringSubmatch(line)
		if m == nil {
			if len(open) > 0 {
				f := open[len(open)-1].test
				f.lines = append(f.lines, line)
			}
			continue
		}
		f := &finding{Finding: Finding{Test: m[2]}, lines: append([]string{line}, s.gos.logs[m[2]]...)}
		delete(s.gos.logs, m[2])
		if open = append(open, level{depth(line), f}); m[1] == "FAIL" {
			failed = append(failed, f)
		}
		if m[1] != "SKIP" && s.counted {
			s.tests++
		}
	}
	for _, f := range failed {
		// The last message, since what a test merely logs comes before what fails it.
		for _, line := range f.lines {
			if m := goLog.FindStringSubmatch(line); m != nil {
				if f.Message = m[3] + m[4]; m[1] != "" {
					f.File, f.Line = m[1], number(m[2])
				}
			}
		}
		f.Kind = general(f.Message)
		s.begin("go test")
		s.add(f)
	}
	s.gos.failed = append(s.gos.failed, failed...)
	return true
}

// goPackage reads the line that ends a package's tests.
func (s *scanner) goPackage(name string, failed, built bool) bool {
	parents := map[string]bool{}
	for _, f := range s.gos.failed {
		parents[path.Dir(f.Test)] = true
	}
	for _, f := range s.gos.failed {
		// A test that says nothing itself failed because its subtests did.
		f.Rule, f.repeat = name, parents[f.Test] && len(f.lines) == 1
		// The package's folder is some end of its import path.
		for dir, more := name, f.File != ""; more; _, dir, more = strings.Cut(dir, "/") {
			f.paths = append(f.paths, dir+"/"+f.File)
		}
	}
	if failed && built && (!s.gos.ended || len(s.gos.failed) == 0) {
		s.stop("the tests of " + name + " ended early, with a panic, a timeout or an exit")
	}
	s.gos, s.crashed = goState{}, ""
	return s.finish("go test")
}

func (s *scanner) goPanic() bool {
	line := s.line()
	if !strings.HasPrefix(line, "panic: ") && !strings.HasPrefix(line, "fatal error: ") {
		return false
	}
	message, _, _ := strings.Cut(line, " [recovered")
	s.crashed = text.Head(message, 160)
	f := &finding{Finding: Finding{Message: message, Kind: general(message)}, lines: []string{line}}
	trace := s.take(func(line string) bool {
		return !goPanicEnd.MatchString(line)
	})
	// A frame is a function and, indented, its place.
	for i := 2; i < len(trace); i++ {
		if indented(trace[i]) && !goRuntime.MatchString(trace[i]) {
			f.lines = append(f.lines, trace[i-1], trace[i])
		}
	}
	return s.add(f)
}
