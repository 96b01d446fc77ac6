package view

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// Behind is how many commits of Branch the run's branch lacks.
type Behind struct {
	Branch  string `json:"branch"`
	Commits int    `json:"commits"`
	// Upstream says that Branch is not the one that the run began on, but its upstream.
	Upstream bool `json:"-"`
}

// Line says so with the remedy. It is "" for a branch that is not known to be behind.
func (b *Behind) Line(r *state.Run) string {
	if b == nil || b.Commits == 0 {
		return ""
	}
	sync := Command(r, "sync")
	if b.Upstream {
		sync += " --onto " + placeholder.Quote(text.Name(b.Branch))
	}
	return fmt.Sprintf("%s is %s behind %s; `%s` moves it there.", r.Branch, text.Count(b.Commits, "commit"), text.Name(b.Branch), sync)
}
