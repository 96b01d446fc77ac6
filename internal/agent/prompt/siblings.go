package prompt

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A prompt names at most so many siblings of one kind, and so many paths of each.
const maxSiblings, maxSiblingPaths = 20, 8

// A Sibling is another story of the run. Paths are those that its work changes, as far as they are known.
type Sibling struct {
	ID, Title string
	Paths     []string
}

const (
	besideLead = "These stories are not yours, and you do not have their edits. Their work will be merged with yours. " +
		"In a file that they may change too, add lines and leave the others where they are. " +
		"Where a new thing needs a unique name or number, as a migration does, choose one that they will not choose too, as far as the project's conventions allow."
	sinceLead = "Your worktree now has their work. Use what they added, and make sure that your own names and numbers do not clash with theirs."
)

func writeSiblings(lead string, siblings []Sibling) string {
	if len(siblings) == 0 {
		return ""
	}
	var lines []string
	for _, s := range siblings[:min(len(siblings), maxSiblings)] {
		line := text.Name(s.ID) + ": " + text.Head(text.Line(s.Title), 200)
		for _, path := range s.Paths[:min(len(s.Paths), maxSiblingPaths)] {
			line += "\n  - changed " + text.Name(path)
		}
		if more := len(s.Paths) - maxSiblingPaths; more > 0 {
			line += fmt.Sprintf("\n  - and %d more", more)
		}
		lines = append(lines, line)
	}
	if more := len(siblings) - maxSiblings; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lead + "\n\n" + bullets(lines)
}
