package state

import (
	"slices"
	"time"
)

// FindingCounts say how many findings a ratchet has at the tip.
type FindingCounts struct {
	Command string `json:"command"`
	// Files holds the count of each file for which that has changed. Findings in no file are under "".
	Files map[string]int `json:"files,omitempty"`
}

// Findings are the counts of one ratchet's findings.
type Findings struct {
	Command string
	// Before is the first count of the run, and Now that at the tip.
	Before, Now int
	// Files holds the count at the tip of each file that has any.
	Files map[string]int
	// History holds the first count and each change, oldest first.
	History []FindingsTotal
}

// A FindingsTotal is a ratchet's count from some time on.
type FindingsTotal struct {
	Time  time.Time
	Count int
}

// FindingsOf returns the counts of a ratchet, or nil if it has not been read yet.
func (r *Run) FindingsOf(command string) *Findings {
	if i := slices.IndexFunc(r.Findings, func(f *Findings) bool { return f.Command == command }); i >= 0 {
		return r.Findings[i]
	}
	return nil
}

func (r *Run) applyFindings(counts []FindingCounts, now time.Time) {
	for _, c := range counts {
		f := r.FindingsOf(c.Command)
		first := f == nil
		if first {
			f = &Findings{Command: c.Command, Files: map[string]int{}}
			r.Findings = append(r.Findings, f)
		}
		for file, n := range c.Files {
			f.Now += n - f.Files[file]
			if f.Files[file] = n; n == 0 {
				delete(f.Files, file)
			}
		}
		if first {
			f.Before = f.Now
		}
		if first || f.History[len(f.History)-1].Count != f.Now {
			f.History = append(f.History, FindingsTotal{now, f.Now})
		}
	}
}
