// Package placeholder fills {file}, {files}, {dir}, {stem}, {pkg} and {id} into
// prompts and shell commands.
package placeholder

import (
	"regexp"
	"strings"
	"unicode"
)

var pattern = regexp.MustCompile(`\{(files?|dir|stem|pkg|id)\}`)

// A hole is one placeholder in a template.
type hole struct {
	name       string
	start, end int // of the braces
}

// find returns the placeholders of template, less those that follow one of the
// characters in escapes and those in the double braces of template languages.
func find(template, escapes string) []hole {
	var holes []hole
	for _, at := range pattern.FindAllStringIndex(template, -1) {
		before, after := template[:at[0]], template[at[1]:]
		doubled := strings.HasSuffix(before, "{") && strings.HasPrefix(after, "}")
		if !doubled && !endsInAny(before, escapes) {
			holes = append(holes, hole{name: template[at[0]+1 : at[1]-1], start: at[0], end: at[1]})
		}
	}
	return holes
}

func endsInAny(s, chars string) bool {
	return s != "" && strings.IndexByte(chars, s[len(s)-1]) >= 0
}

// fill puts texts[i] in the place of holes[i].
func fill(template string, holes []hole, texts []string) string {
	var b strings.Builder
	done := 0
	for i, h := range holes {
		b.WriteString(template[done:h.start])
		b.WriteString(texts[i])
		done = h.end
	}
	b.WriteString(template[done:])
	return b.String()
}

// Prompt fills in the placeholders of a prompt. ${file}, \{id}, {{id}} and JSX's
// ={id} stay as written. {files} is a list with spaces between, in which a name
// that has a space of its own is quoted.
func Prompt(template string, v Values) (string, error) {
	holes := find(template, `$\=`)
	texts := make([]string, len(holes))
	for i, h := range holes {
		words, err := v.words(h.name)
		if err != nil {
			return "", err
		}
		for j, word := range words {
			if len(words) > 1 && strings.ContainsFunc(word, unicode.IsSpace) {
				words[j] = Quote(word)
			}
		}
		texts[i] = strings.Join(words, " ")
	}
	return fill(template, holes, texts), nil
}
