package prd

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Past these, a story seldom fits in one agent's context.
const (
	manyCriteria = 15
	manyFiles    = 15
	longWording  = 6000
)

// manyLines of the same advice become one.
const manyLines = 10

// vague matches a criterion that is a verdict and nothing else.
var vague = regexp.MustCompile(`(?i)^[\pP\s]*(tbd|todo|n/?a|none|done|(the )?((it|this|everything|feature|code|app|ui|ux|page) )?((should|must) )?` +
	`(works?( (well|correctly|properly|fine|as expected))?|handles? edge cases|` +
	`((is|be|looks?|feels?|has) )?(good|great|nice|clean|fast|right|correct|intuitive|robust|user.friendly)( (ux|ui|code|performance))?))?[\pP\s]*$`)

// Advice returns a line for each weakness of a story that is still to do.
func (p *PRD) Advice() []string {
	var advice, unchecked []string
	for _, s := range p.Stories {
		if !s.Open() {
			continue
		}
		var size string
		switch {
		case len(s.Criteria) > manyCriteria:
			size = fmt.Sprintf("%d criteria", len(s.Criteria))
		case len(s.Files) > manyFiles:
			size = fmt.Sprintf("%d files", len(s.Files))
		case len(s.Wording) > longWording:
			size = fmt.Sprintf("%d KB of text", len(s.Wording)/1000)
		}
		if size != "" {
			advice = append(advice, fmt.Sprintf("story %s looks too large for one attempt (%s); split it into smaller stories", showID(s.ID), size))
		}
		if !p.Checklist && len(s.Gates) == 0 && !slices.ContainsFunc(s.Criteria, checkable) {
			unchecked = append(unchecked, s.ID)
		}
	}
	const remedy = `no checkable criterion; add "acceptanceCriteria" that a test or a command can confirm`
	if len(unchecked) > manyLines {
		return append(advice, fmt.Sprintf("stories %s have %s", text.List(unchecked), remedy))
	}
	for _, id := range unchecked {
		advice = append(advice, fmt.Sprintf("story %s has %s", showID(id), remedy))
	}
	return advice
}

func checkable(criterion string) bool { return !vague.MatchString(criterion) }
