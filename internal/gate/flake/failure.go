// Package flake tells a failure that is the work's fault from one that a second run would not
// show. Its rules are pure, and Trial applies them in attempts, verifications and the check script.
package flake

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// mostTests is how many of a failure's tests are named.
const mostTests = 20

// A Failure is what the rules know of one failed run of a gate.
type Failure struct {
	Signature string
	// Tests are those that failed. Without any, Kind is the error without its particulars.
	Tests []string
	Kind  string
	// Certain says that no luck could have passed it, or that luck must not.
	Certain bool
	// Crowded says that another gate ran meanwhile, and InUse that the output tells of a port or a database that was taken.
	Crowded, InUse bool
	TimedOut       bool
}

// Marks are what a flake is known by when it comes again: its tests, or else its kind.
func Marks(tests []string, kind string) []string {
	if len(tests) > 0 {
		return tests
	}
	return []string{kind}
}

// Work is the change that the gates judge. The zero value is none.
type Work struct {
	Changes []git.Change
	// Before and After read a file without and with the change. They return nil if there is none.
	Before, After func(path string) []byte
}

var inUse = regexp.MustCompile(`(?i)EADDRINUSE|(address|port( \d+)?|container name \S+) (is )?already (in use|allocated)|port \d+ is in use|` +
	`database( table)? is locked|SQLITE_BUSY|deadlock detected|being accessed by other users|database \S+ already exists`)

// Signature is equal for verdicts that fail in the same way. The journal signs a unit's failure alike.
func Signature(v gate.Verdict) string { return finding.Signature(v.Reason + "\n" + v.Output) }

// Read describes a verdict that did not pass.
func Read(v gate.Verdict, w Work, crowded bool) Failure {
	how := v.Reason[strings.LastIndexByte(v.Reason, '`')+1:]
	f := Failure{Signature: Signature(v), Crowded: crowded, InUse: inUse.MatchString(v.Output), TimedOut: strings.Contains(how, "timed out")}
	static, newTests := false, true
	findings := v.Report.Findings
	if v.Gate.IsRatchet() {
		findings = v.Findings // only the new ones
	}
	for _, found := range findings {
		change := w.changeTo(found.File)
		if found.Test == "" {
			static = static || found.File != "" && (found.Rule != "" || change != nil)
		} else if name := testName(found); len(f.Tests) < mostTests && !slices.Contains(f.Tests, name) {
			f.Tests, newTests = append(f.Tests, name), newTests && change != nil && w.adds(*change, found.Test)
		}
	}
	if len(f.Tests) > 0 {
		// A new test that fails only now and then must not land.
		f.Certain = newTests
	} else {
		f.Certain = static && !f.TimedOut || how == " exited 127"
		f.Kind = finding.Kind(finding.Failure{Gate: v.Gate.Command(), Reason: v.Reason, Output: v.Output, Names: git.Paths(w.Changes)})
	}
	return f
}

func testName(f finding.Finding) string {
	return text.Head(text.Line(strings.TrimPrefix(f.File+": "+f.Test, ": ")), 300)
}

// changeTo finds the change to a file, which a tool may have named from a subfolder.
func (w Work) changeTo(file string) *git.Change {
	file = strings.TrimPrefix(file, "./")
	for _, c := range w.Changes {
		if file != "" && c.Status != 'D' && (c.Path == file || strings.HasSuffix(c.Path, "/"+file)) {
			return &c
		}
	}
	return nil
}

var nameSeparator = regexp.MustCompile(` [›>] |::|/|\[`)

// adds reports whether the change brings the test: its file is new, or now spells a part of its name.
func (w Work) adds(c git.Change, test string) bool {
	old := c.Path
	for from, to := range filename.Renames(w.Changes) {
		if to == c.Path {
			old = from
		}
	}
	before, after := w.Before(old), w.After(c.Path)
	return before == nil || slices.ContainsFunc(nameSeparator.Split(test, -1), func(part string) bool {
		return bytes.Contains(after, []byte(part)) && !bytes.Contains(before, []byte(part))
	})
}
