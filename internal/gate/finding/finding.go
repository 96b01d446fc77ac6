// Package finding reads the errors and failed tests in a command's output, tells
// which of them are new, names their kind, and picks the lines that matter. Parse
// takes output as it came, and the rest text that has been through text.Clean.
package finding

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	// mostLines and widest bound one finding, so that a huge diff leaves room for the next.
	mostLines = 30
	widest    = 400
)

// A Finding is an error in a file, or a failed test.
type Finding struct {
	// File is the path from the root, or "" if the tool named none. Line is 0 if it is not known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Rule is the tool's code for the error, such as TS2339 or no-undef. For a test
	// whose runner does not say which file holds it, it is the package or the class.
	Rule string `json:"rule,omitempty"`
	// Message is what the tool said, on one line and without the place.
	Message string `json:"message,omitempty"`
	// Test is the name of the test that failed, with its suites and without its file.
	Test string `json:"test,omitempty"`
	// Source is the file's text at Line, if the caller has filled it in. New tells findings that are alike apart by it.
	Source string `json:"source,omitempty"`
	// Kind is the message without its particulars, or "" if there was none.
	Kind string `json:"kind,omitempty"`
	// Text is the error as the tool printed it, under the name of its file.
	Text string `json:"text,omitempty"`
}

// Read returns the findings in an extract, each once.
func Read(output string) (all []Finding) {
	findings, _ := scan(output)
	if len(findings) == 0 {
		// A runner may print nothing but the names.
		findings = slices.DeleteFunc(read("", output).found, func(f *finding) bool { return f.Test == "" })
	}
	for _, f := range findings {
		all = append(all, f.whole())
	}
	return all
}

// A finding is a Finding as a reader gives it: File is as printed, and Text is in its parts.
type finding struct {
	Finding
	// heading names the file, for tools that print it once above its errors.
	heading string
	lines   []string
	// paths are other spellings of File, the likeliest first.
	paths []string
	// class says that paths are guesses from the test's class, which is in Rule.
	class bool
	step  *step
	// end is the finding's last line in the output.
	end int
	// A warning counts only if warnings fail the tool. A repeat says again what another finding says.
	warning, repeat bool
	// A bare finding is one line, which may as well be a log's and cannot stand for the output around it.
	bare bool
}

func (f *finding) whole() Finding {
	all := f.Finding
	all.Message, all.Text = text.Head(strings.TrimSpace(f.Message), 10*widest), render([]*finding{f})
	return all
}

// A scanner walks through output. A gate may run several tools, so each line is offered to every reader.
type scanner struct {
	command, output string
	lines           []string
	// at is the line on offer. A reader that takes it moves at to the last line that it takes.
	at int
	// offset is where in output the line on offer begins.
	offset int
	// margin is the latest line that is not indented.
	margin string
	step   *step
	found  []*finding
	seen   map[string]bool
	// strict says that warnings fail the gate.
	strict bool

	progress
	js   jsState
	gos  goState
	py   pytestState
	rust rustState
}

// Each reader reports whether the line on offer was its own.
var readers = []func(*scanner) bool{
	(*scanner).pytest, (*scanner).junit, (*scanner).sarif, (*scanner).banner,
	(*scanner).vitest, (*scanner).jest, (*scanner).tap, (*scanner).nodeSpec, (*scanner).tsc, (*scanner).eslint,
	(*scanner).goTest, (*scanner).goBuild, (*scanner).goPanic,
	(*scanner).cargoTest, (*scanner).arrow, (*scanner).pyright, (*scanner).ruffGrouped,
	(*scanner).placed, (*scanner).remark,
}

func read(command, output string) *scanner {
	output = unmix(output)
	s := &scanner{command: command, output: output, lines: strings.Split(output, "\n"), step: &step{}, seen: map[string]bool{}}
	s.strict = strictFlag.MatchString(command) || strings.Contains(output, "ESLint found too many warnings")
	for s.at < len(s.lines) {
		first := s.at
		if line := s.line(); !blank(line) {
			if !indented(line) {
				s.margin = text.Head(line, 10*widest)
			}
			for _, reader := range readers {
				if reader(s) {
					break
				}
			}
		}
		s.at++
		for _, line := range s.lines[first:s.at] {
			s.offset += len(line) + 1
		}
	}
	s.settle()
	return s
}

// scan returns the findings worth showing, each once, and the lines after the last, where tools sum up.
func scan(output string) (findings []*finding, rest []string) {
	s := read("", output)
	seen := map[string]bool{}
	for _, f := range s.found {
		if f.bare || f.warning && !s.strict {
			continue
		}
		rest = s.lines[f.end+1:]
		if whole := f.heading + strings.Join(f.lines, "\n"); !seen[whole] {
			seen[whole], findings = true, append(findings, f)
		}
	}
	return findings, slices.DeleteFunc(rest, blank)
}

// add records a finding that ends on the line on offer, and returns true.
func (s *scanner) add(f *finding) bool {
	// Rust makes errors of the warnings that fail it.
	if f.warning && strings.HasSuffix(f.File, ".rs") {
		return true
	}
	f.lines, f.step, f.end = tidy(f.lines), s.step, s.at
	s.found = append(s.found, f)
	s.step.failed = s.step.failed || !f.warning || s.strict
	return true
}

// again reports whether it has been given these words before in this step.
func (s *scanner) again(words string) bool {
	before := s.seen[words]
	s.seen[words] = true
	return before
}

func (s *scanner) line() string { return s.lines[s.at] }

// next is the line after the one on offer, or "".
func (s *scanner) next() string {
	if s.at+1 == len(s.lines) {
		return ""
	}
	return s.lines[s.at+1]
}

// take returns the line on offer and those after it that belong with it.
func (s *scanner) take(belongs func(line string) bool) []string {
	first := s.at
	for s.at+1 < len(s.lines) && !strings.HasPrefix(s.next(), gap) && belongs(s.next()) {
		s.at++
	}
	return slices.Clone(s.lines[first : s.at+1])
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// depth is the width of a line's indentation.
func depth(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func blank(line string) bool { return strings.TrimSpace(line) == "" }

func indented(line string) bool { return line != "" && (line[0] == ' ' || line[0] == '\t') }

// tidy keeps both ends of a long finding: the message is first, and the place often last.
func tidy(lines []string) []string {
	const last = 8
	if lines = slices.DeleteFunc(lines, blank); len(lines) > mostLines {
		lines = slices.Concat(lines[:mostLines-last-1], []string{"    …"}, lines[len(lines)-last:])
	}
	for i, line := range lines {
		lines[i] = text.Head(line, widest)
	}
	return lines
}

// commonestFirst orders findings by how often their kind occurs, and else as they came.
func commonestFirst(findings []*finding) []*finding {
	counts := map[string]int{}
	for _, f := range findings {
		if f.Kind != "" {
			counts[f.Kind]++
		}
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b *finding) int { return counts[b.Kind] - counts[a.Kind] })
}
