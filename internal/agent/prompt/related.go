package prompt

import (
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Related are the files around a unit's own.
type Related struct{ Imports, Importers, Tests Neighbours }

// Neighbours are the first few of some files, and how many More there are.
type Neighbours struct {
	Files []Neighbour
	More  int
}

// A Neighbour is a file, by its name in the worktree.
type Neighbour struct {
	Path string
	// Unit is the one that is to migrate it, if any.
	Unit *state.Unit
}

func (n Neighbour) standing() string {
	if n.Unit == nil {
		return "no agent is assigned to it"
	}
	if n.Unit.Commenting {
		return "migrated"
	}
	switch n.Unit.State {
	case state.Landed:
		return "migrated"
	case state.Skipped, state.Unchanged:
		return "needed no change"
	case state.Running, state.Asking, state.Queued:
		return inWork
	case state.Failed, state.Abandoned:
		return "untouched; its migration was given up"
	case state.Pending, state.Blocked:
	}
	if n.Unit.Begun {
		return inWork
	}
	return "untouched; its turn is still to come"
}

const inWork = "in work by another agent, whose edits you do not have"

func (r Related) write() string {
	var s strings.Builder
	for _, part := range []struct {
		lead string
		Neighbours
	}{
		{"Your unit imports these. Where they export a type or name that you need, use it, and do not declare your own copy.", r.Imports},
		{"These import it, and must keep working.", r.Importers},
		{"These tests import it or are named after it.", r.Tests},
	} {
		var lines []string
		for _, n := range part.Files {
			lines = append(lines, text.Name(n.Path)+": "+n.standing())
		}
		if lines == nil {
			continue
		}
		if part.More > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", part.More))
		}
		s.WriteString(part.lead + "\n\n" + bullets(lines) + "\n")
	}
	return s.String()
}
