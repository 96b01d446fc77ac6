package finding

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// progress is what the output says of how far its tools came.
type progress struct {
	// running are the tools that have begun and not summed up.
	running []string
	// stopped is the first reason for which there may be more errors than were printed.
	stopped string
	// crashed is a line such as a dying program prints. It was a test's if a test runner then sums up.
	crashed string
	// tests ran, of which the runners say that failed failed; named is how many failures they gave.
	tests, failed, named int
	counted              bool
}

// These return true, so that a reader can end with them.

func (p *progress) begin(tool string) bool {
	if !slices.Contains(p.running, tool) {
		p.running = append(p.running, tool)
	}
	return true
}

func (p *progress) finish(tool string) bool {
	p.running = slices.DeleteFunc(p.running, func(t string) bool { return t == tool })
	return true
}

func (p *progress) stop(reason string) bool {
	if p.stopped == "" {
		p.stopped = reason
	}
	return true
}

func (p *progress) sumUp(tool string, ran, failed int) bool {
	p.tests, p.failed, p.counted, p.crashed = p.tests+ran, p.failed+failed, true, ""
	return p.finish(tool)
}

func (s *scanner) addTest(f *finding) bool {
	if !f.repeat {
		s.named++
	}
	return s.add(f)
}

// settle takes what has not finished by now as cut short.
func (p *progress) settle() {
	if p.crashed != "" {
		p.stop("it crashed: " + p.crashed)
	}
	if len(p.running) > 0 {
		p.stop(p.running[0] + " ended before its summary")
	}
	p.running = nil
}

func (p *progress) incomplete(exitCode int) string {
	switch {
	case p.stopped != "":
		return p.stopped
	// From 124 on, these are the codes of timeout(1), of a command that did not start, and of signals.
	case exitCode < 0 || exitCode >= 124:
		return "it was killed, or a command in it did not start"
	case p.named < p.failed:
		return fmt.Sprintf("it counts %s and names %d; use a reporter that names each", text.Count(p.failed, "failure"), p.named)
	}
	return ""
}

var countOf = regexp.MustCompile(`(\d+) ([a-z]+)`)

// tally reads "3 failed, 1 passed".
func tally(summary string) map[string]int {
	n := map[string]int{}
	for _, m := range countOf.FindAllStringSubmatch(summary, -1) {
		n[m[2]] += number(m[1])
	}
	return n
}

// stops are the words with which tools say that they gave up.
var stops = []struct{ words, reason string }{
	{"(errors prevented further checking)", "mypy stopped at an error that hides the others; fix that first"},
	{": error: INTERNAL ERROR", "mypy crashed"},
	{"INTERNALERROR>", "pytest crashed"},
	{"ImportError while loading conftest", "pytest could not load a conftest.py; fix that first"},
	{"Oops! Something went wrong!", "ESLint crashed, or its configuration has an error"},
	{"ruff failed", "Ruff crashed, or its configuration has an error"},
	{"error: internal compiler error", "the compiler crashed"},
	{"JavaScript heap out of memory", "Node ran out of memory"},
	{"ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL", "pnpm stopped at the first package that failed; add --no-bail"},
}

var (
	crash = regexp.MustCompile(`^(?:Traceback \(most recent call last\):|Node\.js v\d+\.\d+\.\d+|Fatal Python error: .*|` +
		`(?:.*: (?:line )?\d+:? +\d* *)?(?:Killed|Terminated|Aborted|Segmentation fault|Abort trap)(?:: \d+| \(core dumped\)|  .*)?|` +
		`\S*sh: .*: (?:command )?not found)$`)
	crashWords = []string{"Traceback", "Node.js v", "Fatal Python", "Killed", "Terminated", "Abort", "Segmentation", "not found"}
	coverage   = []string{"Jest: ", "ERROR: Coverage for ", "FAIL Required test coverage"}
	figure     = regexp.MustCompile(`\d+(?:\.\d+)?`)
)

// remark reads what is said of a whole run: that it gave up, died or covered too little.
func (s *scanner) remark() bool {
	line := s.line()
	has := func(words string) bool { return strings.Contains(line, words) }
	if indented(line) && !has("ERR_PNPM") {
		return false
	}
	for _, stop := range stops {
		if has(stop.words) {
			return s.stop(stop.reason)
		}
	}
	switch {
	case strings.HasPrefix(line, "Found ") && has(" (checked "):
		return s.finish("mypy")
	case slices.ContainsFunc(coverage, func(words string) bool { return strings.HasPrefix(line, words) }) && has("overage"):
		return s.add(&finding{Finding: Finding{Rule: "coverage", Message: figure.ReplaceAllString(line, "N")}, lines: []string{line}, bare: true})
	case slices.ContainsFunc(crashWords, has) && crash.MatchString(line):
		s.crashed = text.Head(line, 160)
	}
	return false
}
