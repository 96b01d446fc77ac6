package view

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// EarlierWork says that a unit which is not landed has work on the branch all the same, or is "".
func EarlierWork(u *state.Unit) string {
	switch {
	case u.Landing == "" || u.State == state.Landed:
		return ""
	case u.Commenting:
		return fmt.Sprintf("its work is on the branch (%.10s), and only a comment is open", u.Landing)
	}
	return fmt.Sprintf("its earlier work is on the branch (%.10s)", u.Landing)
}

// OpenComments tells of the landed units that count otherwise for a comment, or is "".
func OpenComments(r *state.Run) string {
	n := 0
	for _, u := range r.Units {
		if u.Commenting {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return "Landed, and not counted so while a comment is open: " + text.Count(n, "unit") + ". That work is still on the branch."
}
