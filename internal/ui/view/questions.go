package view

import (
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// DecisionStatus is a question and the user's answer.
type DecisionStatus struct {
	Unit     string `json:"unit"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Decisions are the run's, oldest first.
func Decisions(r *state.Run) (all []DecisionStatus) {
	for _, d := range r.Decisions {
		all = append(all, DecisionStatus{d.Unit, d.Question, d.Text})
	}
	return all
}

// Question is "US-002 asks: …", for a unit that is asking.
func Question(u *state.Unit) string { return text.Name(u.ID) + " asks: " + text.Line(u.Question) }

// OpenQuestions has a line for each of the oldest open questions.
func OpenQuestions(r *state.Run) (lines []string) {
	for i, u := range r.Asking {
		if i == longList {
			return append(lines, fmt.Sprintf("And %s.", text.Count(len(r.Asking)-i, "more question")))
		}
		lines = append(lines, Question(u))
	}
	return lines
}

// AnswerCommand answers u's question, once its last word is replaced.
func AnswerCommand(r *state.Run, u *state.Unit) string { return Command(r, "answer", u.ID) + " 'TEXT'" }

// questions are the open ones and the decisions, which a reviewer needs whole.
func (md *report) questions(r *state.Run) {
	whole := func(s string) string { return code(text.Line(md.scrub(s))) }
	for i, u := range r.Asking {
		if i == 0 {
			md.add("\n## Open questions (%d)\n\n", len(r.Asking))
		}
		md.add("- %s asks %s\n", md.line(text.Name(u.ID)), whole(u.Question))
	}
	for i, d := range r.Decisions {
		if i == 0 {
			md.add("\n## Decisions (%d)\n\n", len(r.Decisions))
		}
		md.add("- %s asked %s\n  - Answer: %s\n", md.line(text.Name(d.Unit)), whole(d.Question), whole(d.Text))
	}
}
