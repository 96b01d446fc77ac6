package prompt

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxNeeds bounds how many of a story's dependencies are described.
const maxNeeds = 20

// A Story is one story of a PRD, in its surroundings.
type Story struct {
	Project, Description string
	Text                 string
	// Documents are the paths of its spec and design files.
	Documents []string
	Needs     []Need
	// Beside are the stories in work, and Since those that have landed since its last attempt began.
	Beside, Since []Sibling
}

// A Need is a dependency of a story, and what was done for it.
type Need struct {
	ID, Title, Summary string
	Paths              []string
}

// The user's guidance was often written for a loop whose agent picks the story and keeps the books.
var storyRules = []string{
	"These rules override the project guidance wherever the two differ.",
	"Implement only your story, which is below, and all of its criteria. Do not pick a story or a branch: that is done for you.",
	"Do not edit the PRD or mark anything done, and do not print a completion promise. The story is marked when its work has landed.",
	"Put lasting knowledge about the code in the nearest `AGENTS.md`, as lines that you add.",
}

// write gives all what every story is told, and own the rest.
func (s *Story) write(all, own *writer, id, guidance string) {
	all.section("Project", s.Project+"\n\n"+s.Description)
	var documents []string
	for _, path := range s.Documents {
		documents = append(documents, text.Name(path))
	}
	all.section("Spec and design: read what bears on your story", bullets(documents))
	if guidance != "" {
		all.section("Project guidance", "Follow what this says about the code. Ignore what it says about choosing stories, branches, commits and bookkeeping.\n\n"+text.Fenced("markdown", guidance))
	}
	var done []string
	for _, need := range s.Needs[:min(len(s.Needs), maxNeeds)] {
		line := text.Name(need.ID) + ": " + text.Line(need.Title)
		for _, path := range need.Paths[:min(len(need.Paths), 20)] {
			line += "\n  - changed " + text.Name(path)
		}
		if need.Summary != "" {
			line += "\n  - its agent said: " + need.Summary
		}
		done = append(done, line)
	}
	if more := len(s.Needs) - maxNeeds; more > 0 {
		done = append(done, fmt.Sprintf("and %d more; see `git log`", more))
	}
	own.section("Done already, for your story to build on", bullets(done))
	own.section("Landed since your last attempt", writeSiblings(sinceLead, s.Since))
	own.section("In work beside yours", writeSiblings(besideLead, s.Beside))
	own.section("Your story: "+text.Name(id), s.Text)
}

// A Loop is a task that takes several iterations.
type Loop struct {
	// Path is the task's file in the worktree, and Checklist says that it has boxes to tick.
	Path      string
	Checklist bool
	Promise   string
}

func (l *Loop) rules() []string {
	rules := []string{"Take the next useful step, then stop and say what you did and what is left. The next iteration gets your edits."}
	if l.Checklist {
		rules = append(rules, fmt.Sprintf("Tick each criterion that is met, in %s or as a `- [x]` line of your answer.", text.Name(l.Path)))
	}
	return append(rules, fmt.Sprintf("Only when the whole task is done and the gates pass, end your answer with <promise>%s</promise> on a line of its own.", l.Promise))
}
