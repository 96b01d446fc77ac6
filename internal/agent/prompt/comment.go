package prompt

import (
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Comment is a reviewer's, on a unit whose task is done. Its text is the Hint.
type Comment struct {
	// Commits made the change that was reviewed, as far as the worktree's history has them.
	Commits []string
}

const commentOpening = "You are applying a reviewer's comment to one small part of a larger change, in a git worktree of your own. " +
	"The task of that part is done already, and its result is in the worktree. Only the comment is open.\n"

var commentRules = []string{
	"Change only what the comment asks for. Do not redo or undo the task; where the two differ, the comment wins.",
	"The comment may be meant for many units. If yours needs no change, change nothing and say so: that is a good result, and no reason to answer `FAIL`.",
}

func (p Parts) writeComment(w *writer) {
	w.section("The reviewer's comment", p.Hint)
	w.section("Your unit", p.reviewed())
	w.section("The task, which is done", p.doneTask())
}

// reviewed says where the work is that the comment is about.
func (p Parts) reviewed() string {
	s := "Unit: " + text.Name(p.Unit) + "\n\n"
	if len(p.Files) > 0 {
		s += "The comment is to hold for these files. Others change only where it needs that:\n\n" + bullets(names(p.Files)) + "\n"
	}
	if commits := p.Comment.Commits; len(commits) > 0 {
		s += "`git show " + strings.Join(commits, " ") + "` shows the change that was reviewed.\n"
	}
	return s
}

func (p Parts) doneTask() string {
	task := p.Task
	if p.Story != nil {
		task = p.Story.Text
	}
	if strings.TrimSpace(task) == "" {
		return ""
	}
	return "For background only, this is what was asked for then. It may name files as they were called before.\n\n" + text.Fenced("markdown", task)
}

func (p Parts) commentClaim() string {
	return strings.TrimSpace("The change applies a reviewer's comment to work that was finished earlier. Judge only whether it does what the comment asks and " +
		"keeps that work intact; where the two differ, the comment wins.\n\nThe comment:\n\n" + p.Hint + "\n\n" + p.reviewed() + "\n" + p.doneTask())
}

func names(files []string) (shown []string) {
	for _, file := range files {
		shown = append(shown, text.Name(file))
	}
	return shown
}
