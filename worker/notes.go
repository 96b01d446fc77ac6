package worker

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	maxNotes        = 10
	maxNoteBytes    = 500
	maxSummaryBytes = 500
)

// markedLine matches a line of an answer that begins with a marker, perhaps emphasised or in a list.
var markedLine = regexp.MustCompile("^[ \t*_`+•-]*(?:\\d+[.)] +[*_`]*)?(NOTE|LEARNED|QUESTION)[*_`]*:(?:[*_`]+\\s)?(.*)")

// notes are the NOTE: lines of an answer, but for those that only echo the prompt.
// A QUESTION: line that does not ask, because it is not the last, is one too: nobody would see it otherwise.
func notes(answer, prompt string) (found []string) {
	asked := agent.Question(answer)
	for line := range strings.Lines(answer) {
		m := markedLine.FindStringSubmatch(line)
		if m == nil || m[1] == "LEARNED" || strings.Contains(prompt, strings.TrimSpace(line)) {
			continue
		}
		note := m[2]
		if m[1] == "QUESTION" {
			if agent.Question("QUESTION:"+note) == "" || asked != "" && agent.Question(line) == asked {
				continue
			}
			note = "Asked, without waiting for an answer: " + note
		}
		if note = text.Head(text.Line(note), maxNoteBytes); note != "" && !slices.Contains(found, note) {
			if found = append(found, note); len(found) == maxNotes {
				break
			}
		}
	}
	return found
}

// summary is the start of an answer, without the lines that have a meaning of their own.
func summary(answer string) string {
	var said strings.Builder
	for line := range strings.Lines(answer) {
		if !markedLine.MatchString(line) && !strings.HasPrefix(strings.TrimLeft(line, "*_` "), "<promise>") {
			said.WriteString(line)
		}
	}
	return text.Head(text.Line(said.String()), maxSummaryBytes)
}
