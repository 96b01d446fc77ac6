package history

import (
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	unitTrailer    = "Ralph-Unit: "
	revertTrailer  = "Ralph-Revert: "
	commentTrailer = "Ralph-Comment: "
	// RunTrailer, with the run's id, is in every commit that we put on a branch.
	RunTrailer = "Ralph-Run: "
)

// A Kind is what a commit does for a unit.
type Kind string

// The kinds.
const (
	// Landing is the unit's task, done for the first time or again.
	Landing Kind = "landing"
	// Comment is a change that a reviewer asked for.
	Comment Kind = "comment"
	// Revert takes all of the unit's work off.
	Revert Kind = "revert"
)

// A Mark is what trailers say of one unit.
type Mark struct {
	Unit string
	Kind Kind
}

// Trailers are the last lines of a commit with a unit's work. A CommentTrailer may come just before them.
func Trailers(unit, run string) string { return trailers(unitTrailer, unit, run) }

// RevertTrailers are those of a commit that takes the work off.
func RevertTrailers(unit, run string) string { return trailers(revertTrailer, unit, run) }

// CommentTrailer is the line that tells a comment's commit from a landing.
func CommentTrailer(comment string) string {
	return commentTrailer + text.Head(text.Line(comment), 500) + "\n"
}

func trailers(key, unit, run string) string {
	id := text.Name(unit)
	if strings.HasPrefix(unit, `"`) {
		id = strconv.Quote(unit)
	}
	return key + id + "\n" + RunTrailer + run + "\n"
}

// Marks reads a run's trailers. A person's commit has none, and a squashed one may have many, indented.
func Marks(message, run string) (marks []Mark) {
	var previous, before string
	for line := range strings.Lines(message) {
		if line = strings.TrimSpace(line); line == RunTrailer+run {
			if id, ok := strings.CutPrefix(previous, revertTrailer); ok {
				marks = append(marks, Mark{unquote(id), Revert})
			} else if id, ok = strings.CutPrefix(previous, unitTrailer); ok && strings.HasPrefix(before, commentTrailer) {
				marks = append(marks, Mark{unquote(id), Comment})
			} else if ok {
				marks = append(marks, Mark{unquote(id), Landing})
			}
		}
		before, previous = previous, line
	}
	return marks
}

// UnitOf returns the unit whose work a commit of any run holds or reverts, or "".
func UnitOf(message string) string {
	_, run, _ := strings.Cut(message, "\n"+RunTrailer)
	run, _, _ = strings.Cut(run, "\n")
	if marks := Marks(message, run); len(marks) == 1 {
		return marks[0].Unit
	}
	return ""
}

func unquote(id string) string {
	if unquoted, err := strconv.Unquote(id); err == nil && id[0] == '"' {
		return unquoted
	}
	return id
}
