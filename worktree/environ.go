package worktree

import (
	"fmt"
	"slices"
)

// environ is what every command in the slot has added to our environment.
func (s *Slot) environ() []string {
	return append(slices.Clone(s.pool.env), fmt.Sprintf("RALPH_SLOT=%d", s.lease.number))
}
