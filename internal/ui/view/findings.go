package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// FindingsStatus is how many findings a ratchet had when the run began, and has on its branch.
type FindingsStatus struct {
	Command string `json:"command"`
	Before  int    `json:"before"`
	After   int    `json:"after"`
	// Left counts After by file. Findings that name no file are under "".
	Left map[string]int `json:"left,omitempty"`
	// History is for the web page's chart.
	History []state.FindingsTotal `json:"-"`
}

// Findings has an entry for each ratchet.
func Findings(r *state.Run) (all []FindingsStatus) {
	counts, own := r.Findings, r.Start.Source.ErrorsFrom
	if own != "" && r.FindingsOf(own) == nil {
		counts = append(slices.Clip(counts), &state.Findings{Command: own, Now: total(r.BaseFindings), Files: r.BaseFindings})
	}
	for _, f := range counts {
		status := FindingsStatus{Command: secret.Mask(f.Command), Before: f.Before, After: f.Now, Left: f.Files, History: f.History}
		if f.Command == own {
			status.Before = total(r.BaseFindings) // the run may have met its branch half way
		}
		all = append(all, status)
	}
	return all
}

func total(counts map[string]int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

// describe is "`tsc`: 99 before, 13 now; left in a.ts (11), b.ts (2)". quote marks what is not ours.
func (f FindingsStatus) describe(quote func(string) string) string {
	line := fmt.Sprintf("%s: %d before, %d now", quote(f.Command), f.Before, f.After)
	files := f.Files()
	for i, file := range files {
		if i == mostFiles {
			return line + " and " + text.Count(len(files)-i, "more file")
		}
		joint, name := ", ", "no file"
		if i == 0 {
			joint = "; left in "
		}
		if file != "" {
			name = quote(text.Name(file))
		}
		line += fmt.Sprintf("%s%s (%d)", joint, name, f.Left[file])
	}
	return line
}

// Files are those of Left, the worst first.
func (f FindingsStatus) Files() []string {
	return slices.SortedFunc(maps.Keys(f.Left), func(a, b string) int { return cmp.Or(f.Left[b]-f.Left[a], cmp.Compare(a, b)) })
}

// mostFiles is how many files with findings a line names.
const mostFiles = 3

// FindingsLines says of each ratchet how its findings have changed.
func FindingsLines(r *state.Run) (lines []string) {
	for _, f := range Findings(r) {
		lines = append(lines, "Findings of "+f.describe(func(s string) string { return "`" + text.Head(text.Line(s), 200) + "`" })+".")
	}
	return lines
}

// UnitFindings is how many findings the files of a burn-down's unit had when the run began, and have on its branch.
type UnitFindings struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

func unitFindings(r *state.Run, u *state.Unit) *UnitFindings {
	if r.BaseFindings == nil || u.Kind != state.Files {
		return nil
	}
	now := r.BaseFindings
	if f := r.FindingsOf(r.Start.Source.ErrorsFrom); f != nil {
		now = f.Files
	}
	return &UnitFindings{Before: u.CountIn(r.BaseFindings), After: u.CountIn(now)}
}
