package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// MaxOutput is the most bytes that Parse reads. Longer output is incomplete.
const MaxOutput = 64 << 20

// An Output is all that one command printed, and how it ended.
type Output struct {
	// Text is standard output and standard error, as they came.
	Text     string
	ExitCode int
	// Command is the shell command, and Root the absolute path of the folder in which it started.
	Command, Root string
	// Files are the tree's paths from Root. They place the findings of a tool that ran in a subfolder.
	Files []string
}

// A Report is what an Output says.
type Report struct {
	// Findings has an error as often as the tool found it.
	Findings []Finding `json:"findings,omitempty"`
	// Incomplete, unless empty, says why there may be errors that Findings lacks, and what to do about it.
	Incomplete string `json:"incomplete,omitempty"`
	// Tests is how many tests passed or failed. It is known only if Counted is set.
	Tests   int  `json:"tests,omitempty"`
	Counted bool `json:"counted,omitempty"`
}

// Parse reads a command's whole output.
func Parse(o Output) Report {
	if len(o.Text) > MaxOutput {
		return Report{Incomplete: fmt.Sprintf("it printed more than %d MiB; make it print less", MaxOutput>>20)}
	}
	s := read(o.Command, text.Clean(text.Decode([]byte(o.Text))))
	found := slices.DeleteFunc(s.found, func(f *finding) bool { return f.repeat })
	found = locate(found, o)
	// If the tool failed with nothing but warnings, they are why.
	if !s.strict && (o.ExitCode == 0 || s.incomplete(o.ExitCode) != "" || slices.ContainsFunc(found, func(f *finding) bool { return !f.warning })) {
		found = slices.DeleteFunc(found, func(f *finding) bool { return f.warning })
	}
	r := Report{Incomplete: s.incomplete(o.ExitCode), Tests: s.tests, Counted: s.counted}
	relative := relativeTo(o.Root)
	r.Incomplete = relative(r.Incomplete)
	for _, f := range found {
		all := f.whole()
		all.Message, all.Test, all.Text = relative(all.Message), relative(all.Test), relative(all.Text)
		r.Findings = append(r.Findings, all)
	}
	if r.Incomplete == "" && o.ExitCode != 0 && len(found) == 0 {
		r.Incomplete = "its output names no error in a file and no failed test"
	}
	return r
}

// Render returns findings as their tool printed them, in about limit bytes, and says how many it left out.
func Render(findings []Finding, limit int) string {
	var parts []string
	for i, f := range findings {
		if limit -= len(f.Text) + 1; limit < 0 && i > 0 {
			parts = append(parts, fmt.Sprintf("%s %s …]", gap, text.Count(len(findings)-i, "more error")))
			break
		}
		parts = append(parts, f.Text)
	}
	return strings.Join(parts, "\n")
}
