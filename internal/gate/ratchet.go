package gate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// shownFindings is about how many bytes of findings a failure carries.
const shownFindings = 6000

// Ratchets is Gates for ratchets. They get none of the unit's variables, so that
// their findings depend on the tree and the command alone.
func (u Unit) Ratchets(templates []string, changes []git.Change, exists func(path string) bool) ([]Gate, error) {
	before, err := u.Gates(templates, nil, exists)
	if err != nil {
		return nil, err
	}
	gates, err := u.Gates(templates, changes, exists)
	for i, g := range gates {
		if gates[i] = (Gate{Command: g.Command, Ratchet: true}); placeholder.Has(templates[i]) {
			gates[i].BaseCommand = before[i].Command
		}
	}
	return gates, err
}

// OnBase is the command that gives a ratchet's findings on the base.
func (g Gate) OnBase() string { return cmp.Or(g.BaseCommand, g.Command) }

// A Comparison is what a ratchet's findings on a tree are judged by.
type Comparison struct {
	// Base are its findings on the base, and Changes lead from there to the tree.
	Base    []finding.Finding
	Changes []git.Change
	// Clean are files, as the base names them, that must have no findings at all.
	Clean []string
	// Tolerated are files that may have new findings, unless Changes touch them.
	Tolerated []string
}

// faults returns the findings that remain in clean files, and the new ones elsewhere that are not tolerated.
func (c Comparison) faults(now []finding.Finding) (remaining, added []finding.Finding) {
	clean, tolerated := setOf(filename.Renamed(c.Clean, c.Changes)), setOf(c.Tolerated)
	for _, name := range git.Paths(c.Changes) {
		delete(tolerated, name)
	}
	remaining = slices.DeleteFunc(slices.Clone(now), func(f finding.Finding) bool { return !clean[f.File] })
	added = finding.New(c.Base, now, filename.Renames(c.Changes))
	return remaining, slices.DeleteFunc(added, func(f finding.Finding) bool { return clean[f.File] || tolerated[f.File] })
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Judge completes the verdict of the ratchet g from its Report. Of the findings, it shows only those at fault.
func (c Comparison) Judge(g Gate, v Verdict) Verdict {
	remaining, added := c.faults(v.Report.Findings)
	v.Findings = slices.Concat(remaining, added)
	if len(v.Findings) > 0 {
		v.Output = finding.Render(v.Findings, shownFindings)
	}
	if v.Report.Incomplete != "" {
		return v // it has failed, and says why
	}
	var faults []string
	if len(remaining) > 0 {
		faults = append(faults, text.Count(len(remaining), "finding")+" where there must be none")
	}
	if len(added) > 0 {
		faults = append(faults, text.Count(len(added), "new finding"))
	}
	if v.Passed = len(faults) == 0; v.Passed {
		v.Reason, v.Output = "", "It reports "+text.Count(len(v.Report.Findings), "finding")+", and none counts against this work."
	} else {
		v.Reason = g.Name() + " reports " + strings.Join(faults, " and ")
	}
	return v
}

// readRatchet is the verdict of a ratchet that has ended. output is all that it printed, and extract the errors in that.
func (r Runner) readRatchet(ctx context.Context, g Gate, exit proc.Exit, output *wholeOutput, extract func() string) (Verdict, error) {
	v := Verdict{Tree: r.Tree, Gate: g.ID()}
	files, err := r.Files(ctx)
	if err != nil {
		return v, err
	}
	printed := output.buffer.String()
	if len(printed) <= finding.MaxOutput {
		printed = secret.Mask(text.Clean(printed))
	}
	v.Report = finding.Parse(finding.Output{Text: printed, ExitCode: exit.Code, Command: g.Command, Root: r.Dir, Files: files})
	v.Tests = testsOf(v.Report)
	addSources(r.Dir, v.Report.Findings)
	switch {
	case exit.TimedOut:
		v.Report.Incomplete = "it timed out"
		v.Reason, v.Output = g.Name()+" timed out after "+text.Duration(r.Timeout), extract()
	case v.Report.Incomplete != "":
		v.Reason, v.Output = fmt.Sprintf("%s exited %d and cannot be read (%s)", g.Name(), exit.Code, v.Report.Incomplete), extract()
	}
	var c Comparison
	if r.Compare != nil {
		c = r.Compare(g)
	}
	return c.Judge(g, v), nil
}

// addSources gives findings the text of their line, by which a new one is told from old ones that read the same.
func addSources(dir string, findings []finding.Finding) {
	const largestFile, widest = 16 << 20, 200
	byFile := map[string][]*finding.Finding{}
	for i, f := range findings {
		if f.Line > 0 && filepath.IsLocal(f.File) {
			byFile[f.File] = append(byFile[f.File], &findings[i])
		}
	}
	for name, found := range byFile {
		name = filepath.Join(dir, name)
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
			continue
		}
		content, _ := os.ReadFile(name) // without it, one that reads the same may be shown
		lines := strings.Split(string(content), "\n")
		sources := map[int]string{}
		for _, f := range found {
			if _, done := sources[f.Line]; !done && f.Line <= len(lines) {
				sources[f.Line] = text.Head(secret.Mask(strings.TrimSpace(lines[f.Line-1])), widest)
			}
			f.Source = sources[f.Line]
		}
	}
}

// wholeOutput keeps a command's output, up to one byte more than finding.Parse reads.
type wholeOutput struct{ buffer bytes.Buffer }

func (w *wholeOutput) Write(p []byte) (int, error) {
	w.buffer.Write(p[:min(len(p), finding.MaxOutput+1-w.buffer.Len())])
	return len(p), nil
}
