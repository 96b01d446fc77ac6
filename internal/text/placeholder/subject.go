package placeholder

import (
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Subject fills in the placeholders of a commit's subject, and {title}. The result is one line.
func Subject(template, title string, v Values) (string, error) {
	parts := strings.Split(template, "{title}")
	for i, part := range parts {
		holes := find(part, commandEscapes)
		texts := make([]string, len(holes))
		for j, h := range holes {
			words, err := v.words(h.name)
			if err != nil {
				return "", err
			}
			texts[j] = strings.Join(words, " ")
		}
		parts[i] = fill(part, holes, texts)
	}
	return text.Line(strings.Join(parts, title)), nil
}
