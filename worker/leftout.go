package worker

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// maxLeftOut bounds what a result carries into the journal.
const maxLeftOut = 20

func (a *attempt) noteLeftOut(s worktree.Snapshot) {
	for _, name := range slices.Concat(s.Discarded, s.Caches) {
		if left := a.result.LeftOut; len(left) < maxLeftOut && !slices.Contains(left, name) && !slices.Contains(a.request.Dropped(), name) {
			a.result.LeftOut = append(left, name)
		}
	}
}

// Without adds a possible cause to the failure: the Result.LeftOut of the work that failed.
func (f Failure) Without(leftOut []string) Failure {
	if len(leftOut) == 0 {
		return f
	}
	if f.Output != "" {
		f.Output += "\n\n"
	}
	f.Output += "Git ignores these, so what the agent did to them is no part of the change, which must pass the gates without it: " + text.List(leftOut)
	return f
}
