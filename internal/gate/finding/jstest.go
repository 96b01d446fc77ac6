package finding

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

type jsState struct {
	// suite is the latest of Jest's FAIL lines, and linted the latest file that ESLint named.
	suite, linted string
	// recap says that Jest is printing its failures a second time.
	recap bool
	// parents are the TAP tests in progress, by depth, and thrown the latest exception among TAP's comments.
	parents []string
	thrown  string
}

var (
	foreignFrame = regexp.MustCompile(`^\s*(?:at|❯) .*(?:node_modules/|node:internal|\(node:|\(<anonymous>\))`)
	jestSuite    = regexp.MustCompile(`^FAIL +(.+?)(?: \([\d.]+ ?m?s(?:, .*)?\)| \(\d+ MB heap size\))?$`)
	jestTotal    = regexp.MustCompile(`^(Test Suites|Tests): +(.*?)(\d+) total$`)
	vitestRun    = regexp.MustCompile(`^ RUN  v\d\S* (.+)`)
	vitestTotal  = regexp.MustCompile(`^ +(Test Files|Tests)  (?:(\d.*) \((\d+)\)|no tests)$`)
	vitestTitle  = regexp.MustCompile(`^⎯+ (?:Unhandled (?:Rejection|Error)|Uncaught Exception) ⎯+$`)
	vitestOrigin = regexp.MustCompile(`^This error originated in "(.+)" test file`)
	tapFailure   = regexp.MustCompile(`^not ok \d+(?: -)? ?(.*)`)
	tapEscapes   = strings.NewReplacer(`\#`, "#", `\\`, `\`)
	nodeTotal    = regexp.MustCompile(`^(?:#|ℹ) (pass|fail) +(\d+)$`)
	nodePlace    = regexp.MustCompile(`^(?:test at |location: ')(.+):(\d+):\d+'?$`)
	nodeFailure  = regexp.MustCompile(`^✖ (.*) \(\d+\.\d+ms\)$`)
)

func (s *scanner) jest() bool {
	line := strings.TrimSpace(s.line())
	switch {
	case strings.HasPrefix(line, "FAIL "):
		s.js.suite = line
	case strings.HasPrefix(line, "No tests found"):
		return s.sumUp("Jest", 0, 0)
	case line == "Summary of all failing tests":
		s.js.recap = true
	case strings.HasPrefix(line, "Test"):
		if m := jestTotal.FindStringSubmatch(line); m != nil {
			s.js.recap = false
			return s.jsTotal("Jest", m[1], m[2], m[3])
		}
	}
	name, ok := strings.CutPrefix(s.line(), "  ● ")
	if !ok {
		return false
	}
	lines := s.take(func(line string) bool { return blank(line) || strings.HasPrefix(line, "    ") })
	if name == "Console" {
		return true
	}
	s.begin("Jest")
	lines = slices.DeleteFunc(lines, func(line string) bool { return blank(line) || foreignFrame.MatchString(line) })
	// After two spaces comes a remark of Jest's, such as that a test called process.exit.
	f := &finding{heading: s.js.suite, lines: lines, repeat: s.js.recap || indented(name)}
	if m := jestSuite.FindStringSubmatch(s.js.suite); m != nil {
		f.File, f.Line = m[1], lineIn(m[1], lines)
	}
	if len(lines) > 1 {
		f.Message, f.Kind = lines[1], cmp.Or(tscKind(lines[1]), general(lines[1]))
	}
	if name != "Test suite failed to run" {
		f.Test = name
	}
	return s.addTest(f)
}

// jsTotal reads a line of Jest's or Vitest's summary: of what, how many ended in which way, and how many there are.
func (s *scanner) jsTotal(tool, of, counts, total string) bool {
	n := tally(counts)
	if n["failed"]+n["passed"]+n["skipped"]+n["todo"]+n["expected"] < number(total) {
		s.stop(tool + " did not run all its tests; run it without --bail")
	}
	if of == "Tests" {
		s.sumUp(tool, n["passed"]+n["failed"], n["failed"])
	}
	return true
}

// lineIn returns the line of file that a stack trace names first, or 0.
func lineIn(file string, trace []string) int {
	file = file[strings.LastIndexAny(file, " /")+1:]
	for _, frame := range trace {
		if _, after, ok := strings.Cut(frame, file+":"); ok {
			digits, _, _ := strings.Cut(after, ":")
			return number(digits)
		}
	}
	return 0
}

func (s *scanner) vitest() bool {
	line := s.line()
	switch {
	case strings.HasPrefix(line, " FAIL  "):
		return s.vitestFailure()
	case strings.HasPrefix(line, "stdout | "), strings.HasPrefix(line, "stderr | "):
		s.take(func(line string) bool { return !blank(line) })
		return true
	case strings.HasPrefix(line, "No test files found"):
		return s.sumUp("Vitest", 0, 0)
	case strings.HasPrefix(line, " RUN  v"):
		if m := vitestRun.FindStringSubmatch(line); m != nil {
			s.enter(step{dir: m[1]})
			return s.begin("Vitest")
		}
	case strings.HasPrefix(line, "⎯") && vitestTitle.MatchString(line):
		f := &finding{Finding: Finding{Message: s.next(), Kind: general(s.next())}}
		f.lines = slices.DeleteFunc(s.take(func(line string) bool { return !strings.HasPrefix(line, "⎯") }), foreignFrame.MatchString)
		for _, line := range f.lines {
			if m := vitestOrigin.FindStringSubmatch(line); m != nil {
				f.File, f.Line = m[1], lineIn(m[1], f.lines)
			}
		}
		return s.add(f)
	case strings.HasPrefix(line, " Test Files  "), strings.HasPrefix(line, "      Tests  "):
		if m := vitestTotal.FindStringSubmatch(line); m != nil {
			return s.jsTotal("Vitest", m[1], m[2], m[3])
		}
	}
	return false
}

// vitestFailure reads the report at the end, which names the tests that share an error and then gives it.
func (s *scanner) vitestFailure() bool {
	names := func(line string) bool { return strings.HasPrefix(line, " FAIL  ") }
	tests := s.take(names)
	message := s.next()
	if blank(message) || indented(message) {
		s.js.suite = strings.TrimSpace(s.line())
		return true // Jest's heading, in colour
	}
	s.at++
	why := tidy(slices.DeleteFunc(s.take(func(line string) bool { return !names(line) && !strings.HasPrefix(line, "⎯") }), foreignFrame.MatchString))
	kind := general(message)
	for _, line := range tests {
		f := &finding{Finding: Finding{Message: message, Kind: kind}, lines: append([]string{line}, why...)}
		f.File, f.Test, _ = strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, " FAIL")), " > ")
		f.File, _, _ = strings.Cut(f.File, " [ ")
		f.Line = lineIn(f.File, why)
		s.addTest(f)
	}
	return true
}

// tap reads what `node --test` prints into a pipe up to Node 22, and other runners' TAP.
func (s *scanner) tap() bool {
	line, level := strings.TrimSpace(s.line()), depth(s.line())/4
	if name, ok := strings.CutPrefix(line, "# Subtest: "); ok {
		s.js.parents = append(s.js.parents[:min(level, len(s.js.parents))], tapEscapes.Replace(name))
		return true
	}
	switch {
	case strings.HasPrefix(s.line(), "TAP version "):
		return s.begin("the test runner")
	case strings.HasPrefix(s.line(), "1.."):
		return s.finish("the test runner")
	case strings.HasPrefix(line, "Bail out!"):
		return s.stop("the test runner bailed out")
	case strings.HasPrefix(line, "# ") && exception.MatchString(line[2:]):
		s.js.thrown = line
		return true
	case !strings.HasPrefix(line, "not ok "):
		return false
	}
	m := tapFailure.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	indent, thrown := depth(s.line()), s.js.thrown
	s.js.thrown = ""
	details := s.take(func(next string) bool {
		return depth(next) > indent && !strings.HasPrefix(strings.TrimSpace(next), "# Subtest: ")
	})
	if strings.Contains(strings.ToUpper(line), " # TODO") {
		return true
	}
	f := &finding{lines: details[:1:1]}
	f.Test = strings.Join(append(slices.Clone(s.js.parents[:min(level, len(s.js.parents), mostLines)]), tapEscapes.Replace(m[1])), " > ")
	for i := 1; i < len(details); i++ {
		detail := strings.TrimSpace(details[i])
		key, value, _ := strings.Cut(detail, ": ")
		switch {
		case detail == "failureType: 'subtestsFailed'":
			return true
		case key == "location":
			if place := nodePlace.FindStringSubmatch(detail); place != nil {
				f.File, f.Line = place[1], number(place[2])
			}
		case key == "error" && value == "|-" && i+1 < len(details):
			f.Message = details[i+1]
		case key == "error":
			f.Message = strings.Trim(value, `'"`)
		case key == "duration_ms", key == "failureType", detail == "---", detail == "...", strings.Contains(detail, "node:"):
			continue
		}
		f.lines = append(f.lines, details[i])
	}
	if f.Message == "test failed" && thrown != "" {
		f.Message, f.lines = thrown[2:], slices.Insert(f.lines, 1, strings.Repeat(" ", indent+2)+thrown)
	}
	return s.addNodeTest(f)
}

// nodeSpec reads the totals of `node --test`, and the list that ends its spec reporter's output.
func (s *scanner) nodeSpec() bool {
	const tool = "node --test"
	line := s.line()
	switch {
	case line == "✖ failing tests:":
		return s.finish(tool)
	case strings.HasPrefix(strings.TrimSpace(line), "✖ ") && nodeFailure.MatchString(strings.TrimSpace(line)):
		return s.begin(tool)
	case strings.HasPrefix(line, "# "), strings.HasPrefix(line, "ℹ "):
		m := nodeTotal.FindStringSubmatch(line)
		if m == nil {
			return false
		}
		// Its count of failures includes their parents, so it says nothing of how many are named.
		s.sumUp(tool, number(m[2]), 0)
		if line[0] != '#' && m[1] == "fail" {
			s.dropLogs()
			if m[2] != "0" {
				s.begin(tool)
			}
		}
		return true
	case !strings.HasPrefix(line, "test at "):
		return false
	}
	place, m := nodePlace.FindStringSubmatch(line), nodeFailure.FindStringSubmatch(s.next())
	if place == nil || m == nil {
		return false
	}
	s.at++
	f := &finding{Finding: Finding{File: place[1], Line: number(place[2]), Test: m[1], Message: s.next()}, heading: line}
	f.lines = slices.DeleteFunc(s.take(func(line string) bool { return blank(line) || indented(line) }), foreignFrame.MatchString)
	// Why a file did not load is printed only far above.
	f.bare = strings.TrimSpace(f.Message) == "'test failed'"
	return s.addNodeTest(f)
}

func (s *scanner) addNodeTest(f *finding) bool {
	f.unlessFile()
	f.Kind = general(f.Message)
	return s.addTest(f)
}

// unlessFile clears Test if it is File's name: so runners report a file that fails outside its tests.
func (f *finding) unlessFile() {
	if f.File != "" && (strings.HasSuffix("/"+f.Test, "/"+f.File) || strings.HasSuffix(f.File, "/"+f.Test)) {
		f.Test = ""
	}
}
