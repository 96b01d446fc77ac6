// Package prd reads the story lists, JSON or Markdown, that people write for Ralph loops,
// and edits them without disturbing a byte it does not mean to change.
package prd

import "strings"

// A PRD is a list of stories, whichever dialect its file uses.
type PRD struct {
	Project, Description, Branch string
	Gates                        []string
	Stories                      []Story
	// Tag is the one that was read of a Task Master file, and OtherTags are the rest that have tasks.
	Tag       string
	OtherTags []string
	// Declared reports that some story has a dependency field, even an empty one.
	Declared bool
	// Checklist reports that the file is Markdown. Its stories' priorities are their Stages.
	Checklist bool
}

// A Story is one unit of work.
type Story struct {
	// ID is the story's position from 1 when it is Anonymous.
	ID        string
	Anonymous bool
	// Title is one line, and empty if the story has neither title nor description.
	Title string
	// Notes are what people have added to it, which is in Text and not in Wording.
	Notes string
	// Text is the story in full, for an agent's prompt: every key but the done
	// mark. It does not depend on how the file is formatted.
	Text string
	// Wording is Text without priority, dependencies, notes and other
	// bookkeeping. It changes only when the story is reworded.
	Wording                           string
	Criteria, DependsOn, Gates, Files []string
	// Priority is lower for earlier stories, and highest for those that have none.
	Priority int
	Done     bool
	// Aside is the file's word for a story that is neither done nor to be done, such as "cancelled".
	Aside string
	// Deferred says that it is set aside only for now.
	Deferred bool
}

// Open reports whether the story is still to be done.
func (s Story) Open() bool { return !s.Done && s.Aside == "" }

// compact lets the parts of Text share its memory, since a run keeps every story to its end.
func (s *Story) compact() {
	s.Text = strings.Clone(s.Text)
	share := func(part *string, from int) (end int) {
		i := strings.Index(s.Text[from:], *part)
		if i < 0 {
			return len(s.Text)
		}
		end = from + i + len(*part)
		*part = s.Text[from+i : end]
		return end
	}
	share(&s.Title, 0)
	for i, from := 0, 0; i < len(s.Criteria); i++ {
		from = share(&s.Criteria[i], from)
	}
}
