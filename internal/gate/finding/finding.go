// Package finding picks the lines that matter from a failing command's output,
// names the kind of error that they report, and tells when two failures are the
// same. It reads text that has been through text.Clean.
package finding

import (
	"slices"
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
	// Rule is the tool's code for the error, such as TS2339 or no-undef.
	Rule string `json:"rule,omitempty"`
	// Message is what the tool said, on one line and without the place.
	Message string `json:"message,omitempty"`
	// Test is the name of the test that failed, with its suites and without its file.
	Test string `json:"test,omitempty"`
	// Kind is the message without its particulars, or "" if there was none.
	Kind string `json:"kind,omitempty"`
	// Text is the error as the tool printed it, under the name of its file.
	Text string `json:"text,omitempty"`
}

// Read returns the findings in output, each once.
func Read(output string) (all []Finding) {
	findings, _ := scan(output)
	for i, f := range findings {
		all = append(all, Finding{Kind: f.kind, Text: render(findings[i : i+1])})
	}
	return all
}

// A finding is a Finding in its parts.
type finding struct {
	// heading names the file, for tools that print it once above its errors.
	heading string
	lines   []string
	// kind is the message without its particulars, or "" if there was none.
	kind string
}

// A scanner walks through output. A gate may run several tools, so each line is offered to every reader.
type scanner struct {
	lines []string
	// at is the line on offer. A reader that takes it moves at to the last line that it takes.
	at int
	// margin is the latest line that is not indented, and suite the latest of Jest's FAIL lines.
	margin, suite string
	// logs are what each Go test printed under -v, and test is the one that is printing.
	logs map[string][]string
	test string
	// strict says that ESLint's warnings failed the gate.
	strict bool
}

var readers = []func(*scanner) *finding{
	(*scanner).tsc, (*scanner).jest, (*scanner).vitest, (*scanner).eslint,
	(*scanner).goBuild, (*scanner).goTest, (*scanner).goPanic,
	(*scanner).pytest, (*scanner).rustc, (*scanner).rustPanic,
}

// scan returns the findings, each once, and the lines after the last, where tools sum up.
func scan(output string) (findings []finding, rest []string) {
	s := scanner{lines: strings.Split(output, "\n"), logs: map[string][]string{}, strict: strings.Contains(output, "ESLint found too many warnings")}
	seen := map[string]bool{}
	for ; s.at < len(s.lines); s.at++ {
		if line := s.line(); !blank(line) && !indented(line) {
			s.margin = line
		}
		for _, read := range readers {
			f := read(&s)
			if f == nil {
				continue
			}
			f.lines, rest = tidy(f.lines), s.lines[s.at+1:]
			if whole := f.heading + strings.Join(f.lines, "\n"); !seen[whole] {
				seen[whole], findings = true, append(findings, *f)
			}
			break
		}
	}
	return findings, slices.DeleteFunc(rest, blank)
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
func commonestFirst(findings []finding) []finding {
	counts := map[string]int{}
	for _, f := range findings {
		if f.kind != "" {
			counts[f.kind]++
		}
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b finding) int { return counts[b.kind] - counts[a.kind] })
}
