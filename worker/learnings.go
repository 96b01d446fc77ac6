package worker

import (
	"context"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

const (
	maxLearnings     = 20
	maxLearningBytes = 500
	maxNotesBytes    = 4 << 20
)

// learnings are the LEARNED: lines of the answer, and the lines that the agent
// added to progress.txt in its worktree.
func (a *attempt) learnings(ctx context.Context, answer string) []string {
	var found []string
	add := func(line string) {
		line = text.Head(text.Line(secret.Mask(line)), maxLearningBytes)
		if line != "" && len(found) < maxLearnings && !slices.Contains(found, line) {
			found = append(found, line)
		}
	}
	for _, line := range learned(answer) {
		add(line)
	}
	for _, line := range a.addedNotes(ctx) {
		// Headings and rules belong to the agent's own entry; ours has its own.
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") && strings.Trim(line, "-") != "" {
			add(strings.TrimPrefix(line, "- "))
		}
	}
	return found
}

// learned is what follows the marker on each LEARNED: line of an answer.
func learned(answer string) (found []string) {
	for line := range strings.Lines(answer) {
		if m := markedLine.FindStringSubmatch(line); m != nil && m[1] == "LEARNED" {
			found = append(found, strings.TrimLeft(m[2], "* "))
		}
	}
	return found
}

func (a *attempt) addedNotes(ctx context.Context) []string {
	now, ok := a.readFile(a.request.Notes)
	if !ok {
		return nil
	}
	before, _ := a.repo.Read(context.WithoutCancel(ctx), a.request.Base+":"+a.request.Notes) // usually not in git
	old := map[string]bool{}
	for line := range strings.SplitSeq(text.Decode(before), "\n") {
		old[line] = true
	}
	return slices.DeleteFunc(strings.Split(now, "\n"), func(line string) bool { return old[line] })
}
