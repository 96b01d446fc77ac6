package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// committed returns those of a plan's documents that a worktree at base has, and once, a warning about the others.
func (h *host) committed(documents []string, base string) (present []string, warning string) {
	var absent []string
	for _, path := range documents {
		if _, err := h.setup.Repo.Read(context.Background(), base+":"+path); err == nil {
			present = append(present, path)
		} else {
			absent = append(absent, path)
		}
	}
	if len(absent) > 0 && !slices.Equal(absent, h.unreadable) {
		h.unreadable = absent
		warning = "agents cannot read what is not on the run's branch: " + text.List(absent) + "; commit it there, and their prompts name it"
	}
	return present, warning
}
