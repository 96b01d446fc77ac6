package planner

import (
	"cmp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Task makes a unit of a Markdown task. Its title is the first line, its criteria
// are the checkboxes, and its gates are the Quality Commands.
func Task(id, markdown string) Unit {
	first, _, _ := strings.Cut(strings.TrimSpace(markdown), "\n")
	u := Unit{ID: id, Task: markdown, Title: cmp.Or(text.Head(text.Line(strings.TrimLeft(first, "# ")), 100), id),
		Wording: digest(strings.TrimSpace(checklist.Set(markdown, nil))), Gates: detect.FromMarkdown(markdown)}
	for _, box := range checklist.Parse(markdown) {
		u.Criteria = append(u.Criteria, box.Label)
	}
	return u
}
