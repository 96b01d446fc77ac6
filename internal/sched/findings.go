package sched

import (
	"maps"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// CountFindings returns the record of a ratchet's findings at the tip, unless the run knows those counts already.
func CountFindings(r *state.Run, command string, findings []worker.Finding) []state.FindingCounts {
	counts := map[string]int{}
	for _, f := range findings {
		counts[f.File]++
	}
	if known := r.FindingsOf(command); known != nil {
		for file := range known.Files {
			counts[file] += 0 // so that a file that has become clean is named
		}
		if maps.DeleteFunc(counts, func(file string, n int) bool { return known.Files[file] == n }); len(counts) == 0 {
			return nil
		}
	}
	return []state.FindingCounts{{Command: command, Files: counts}}
}
