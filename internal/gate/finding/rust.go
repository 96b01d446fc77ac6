package finding

import (
	"cmp"
	"regexp"
	"strings"
)

type rustState struct {
	// failed are the failed tests of the binary that is running, and summed says that it has given its totals.
	failed []*finding
	summed bool
}

var (
	rustError  = regexp.MustCompile(`^(error|warning)(?:\[([\w-]+)\])?: (.*)`)
	arrowPlace = regexp.MustCompile(`^ *--> (.+?):(?:cell \d+:)?(\d+):\d+$`)
	rustLabel  = regexp.MustCompile(`^ *\|[ |_-]*\^+[ -]* (\S.*)`)
	clippyLint = regexp.MustCompile(`rust-clippy/.*#(\w+)$`)
	rustTest   = regexp.MustCompile(`^---- (.+?)(?: \(line \d+\))? stdout ----$`)
	rustPanic  = regexp.MustCompile(`(?:panicked|as expected) at (.+):(\d+):\d+:?$`)
	rustStart  = regexp.MustCompile(`^running \d+ tests?$`)
	rustTarget = regexp.MustCompile("^error: (?:doc)?test failed, to rerun pass `(.+)`")
	rustTotal  = regexp.MustCompile(`^error: \d+ targets? failed`)
)

// arrow reads a message with its place below it, as rustc, Clippy and Ruff print them.
func (s *scanner) arrow() bool {
	if indented(s.line()) || !strings.Contains(s.next(), "--> ") {
		return false
	}
	place := arrowPlace.FindStringSubmatch(s.next())
	if place == nil {
		return false
	}
	f := &finding{Finding: Finding{File: place[1], Line: number(place[2]), Message: s.line()}}
	m := rustError.FindStringSubmatch(s.line())
	if m == nil && !f.lint(s.line()) && !python.MatchString(f.File) {
		return false
	}
	f.lines = s.take(func(line string) bool { return !blank(line) })
	if m == nil {
		return s.add(f)
	}
	f.Rule, f.Message, f.warning = m[2], m[3], m[1] == "warning"
	f.Kind = strings.TrimPrefix(m[2]+": ", ": ") + general(m[3])
	// A library and its tests are compiled apart, and both may report one error.
	f.repeat = s.again(f.lines[0] + f.lines[1])
	// The label tells one "mismatched types" from another. Only a lint's first finding has rustc's name for it.
	label := ""
	for _, line := range f.lines {
		if m := rustLabel.FindStringSubmatch(line); m != nil && !strings.HasPrefix(m[1], "help: ") {
			label = cmp.Or(label, ": "+m[1])
		} else if m := clippyLint.FindStringSubmatch(line); m != nil {
			f.Rule = "clippy::" + m[1]
		}
	}
	f.Message += label
	return s.add(f)
}

func (s *scanner) cargoTest() bool {
	const binary, cargo = "a test binary", "cargo test"
	line := s.line()
	switch {
	case strings.HasPrefix(line, "running ") && rustStart.MatchString(line):
		s.rust = rustState{}
		return s.begin(binary)
	case strings.HasPrefix(line, "---- "):
		return s.rustFailure()
	case strings.HasPrefix(line, "thread '") && strings.Contains(line, " panicked at "):
		// Outside a test's report this is a program's panic, or one under --nocapture.
		s.crashed = line
		f := &finding{repeat: true}
		f.readPanic(s.take(func(line string) bool { return !blank(line) }))
		return s.add(f)
	case line == "successes:":
		s.take(func(line string) bool { return line != "failures:" && !strings.HasPrefix(line, "test result: ") })
		return true
	case strings.HasPrefix(line, "test result: "):
		n := tally(line)
		s.rust.summed = true
		return s.sumUp(binary, n["passed"]+n["failed"], n["failed"])
	case strings.HasPrefix(line, "warning: build failed, waiting") && !strings.Contains(s.command, "--keep-going"):
		return s.stop("cargo stopped at the first crate that failed; add --keep-going")
	case !strings.HasPrefix(line, "error: "):
		return false
	case strings.HasPrefix(line, "error: could not compile") && strings.Contains(s.command, cargo):
		return s.stop("cargo ran no test, since a crate does not compile; fix that first")
	case strings.HasPrefix(line, "error: failed to run custom build command"):
		return s.stop("a build script failed")
	case rustTotal.MatchString(line):
		if s.stopped == cargoStopped {
			s.stopped = ""
		}
		return true
	}
	m := rustTarget.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	for _, f := range s.rust.failed {
		f.Rule = m[1]
	}
	if !s.rust.summed {
		s.stopped = "the tests of `" + m[1] + "` crashed"
	}
	s.rust = rustState{}
	return s.stop(cargoStopped)
}

// cargoStopped holds from a failed binary until the list of all that failed, which only --no-fail-fast prints.
const cargoStopped = "cargo test stopped at the first binary that failed; add --no-fail-fast"

func (s *scanner) rustFailure() bool {
	m := rustTest.FindStringSubmatch(s.line())
	if m == nil {
		return false
	}
	f := &finding{Finding: Finding{Test: m[1]}, heading: s.line()}
	f.readPanic(s.take(func(line string) bool {
		return line != "failures:" && (!strings.HasPrefix(line, "---- ") || !rustTest.MatchString(line))
	})[1:])
	s.rust.failed = append(s.rust.failed, f)
	return s.addTest(f)
}

// readPanic reads what a test printed, from its panic on if it has one, and without the backtrace.
func (f *finding) readPanic(lines []string) {
	for _, line := range lines {
		if line == "stack backtrace:" || strings.HasPrefix(line, "note: run with") {
			break
		}
		switch m := rustPanic.FindStringSubmatch(line); {
		case m != nil && f.File == "":
			f.File, f.Line, f.lines, f.Message = m[1], number(m[2]), nil, ""
			if !strings.HasSuffix(line, ":") {
				f.Message = "test did not panic as expected"
			}
		case !blank(line) && (f.File == "" || f.Message == ""):
			f.Message = line
		}
		f.lines = append(f.lines, line)
	}
	// The backticks hold the assertion or the method, which is the kind and not a name.
	if f.Kind = general(strings.ReplaceAll(f.Message, "`", "")); f.File != "" {
		f.Kind = "panicked: " + f.Kind
	}
	if len(f.lines) == 0 {
		f.lines, f.heading = []string{f.heading}, ""
	}
}
