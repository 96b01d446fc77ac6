package view

import "github.com/ralph-fanout/ralph-fanout/internal/text"

// Idle says why some workers have no unit although units wait.
type Idle struct {
	Workers int    `json:"workers"`
	Reason  string `json:"reason"`
	Detail  string `json:"detail"`
}

// Note is "2 workers: the budget is spent", or "" when none is idle.
func (i Idle) Note() string {
	if i.Workers == 0 {
		return ""
	}
	return text.Count(i.Workers, "worker") + ": " + text.Line(i.Detail)
}

// Line is the Note as a sentence.
func (i Idle) Line() string {
	if i.Workers == 0 {
		return ""
	}
	return "Idle, " + i.Note() + "."
}
