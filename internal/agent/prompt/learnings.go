package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxLearningBytes bounds the learnings; the newest are kept.
const maxLearningBytes = 4 << 10

// A Learning is a line that an agent, or the user in progress.txt, left for later agents.
type Learning struct {
	Text string
	// By names its author, and Failed says that the work which it came with was turned down.
	By     string
	Failed bool
}

var (
	tagPattern = regexp.MustCompile(`#[0-9a-f]{5}\b`)
	// replaces matches the start of a learning that retires others.
	replaces = regexp.MustCompile("(?i)^[(*`]*(?:replaces|retires)(?:(?:[ ,]+|and|[\\[`])+#[0-9a-f]{5}\\b[\\]`]*)+[)*`:.,-]*\\s*")
)

// tag names a learning by its text, so it means the same in a later run that reads progress.txt.
func (l Learning) tag() string { return "#" + text.Hash(l.Text)[:5] }

// standing lists the newest of learnings that no later one has retired, each once and oldest first.
func standing(learnings []Learning) string {
	var lines []string
	gone := map[string]bool{}
	size := 0
	for _, l := range slices.Backward(learnings) {
		marker, tag := replaces.FindString(l.Text), l.tag()
		said, hidden := l.Text[len(marker):], gone[tag]
		for _, retired := range append(tagPattern.FindAllString(strings.ToLower(marker), -1), tag) {
			gone[retired] = true
		}
		if hidden || said == "" {
			continue
		}
		if l.Failed {
			l.By += ", in an attempt that failed"
		}
		line := fmt.Sprintf("%s (%s): %s", tag, l.By, said)
		if size += len(line); size > maxLearningBytes {
			break
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Reverse(lines)
	return "Nobody has checked these notes. They are oldest first, so where two disagree, prefer the later. " +
		"If you find one to be wrong or outdated, retire it by its tag in your answer: `LEARNED: replaces #TAG: what is true`.\n\n" + bullets(lines)
}

// first returns the start of patterns that fits the bound.
func first(patterns []string) []string {
	size := 0
	for i, pattern := range patterns {
		if size += len(pattern); size > 2*maxLearningBytes {
			return patterns[:i]
		}
	}
	return patterns
}
