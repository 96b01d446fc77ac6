package placeholder

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// commandEscapes lacks a prompt's "=", so that --file={file} is filled in.
const commandEscapes = `$\`

// Has reports whether a command holds a placeholder.
func Has(template string) bool {
	return len(find(template, commandEscapes)) > 0
}

// Command fills in the placeholders of a command for sh -c, so that each value
// arrives literally, however the placeholder is quoted. A bare {files} is one
// word per file; in quotes it is one word with spaces between. A path that would
// start a word with a dash gets "./" in front.
func Command(template string, v Values) (string, error) {
	holes := find(template, commandEscapes)
	if len(holes) == 0 {
		return template, nil
	}
	var vars variables
	texts := make([]string, len(holes))
	for i, s := range sitesOf(template, holes) {
		h := holes[i]
		if s.quoting == comment {
			texts[i] = template[h.start:h.end]
			continue
		}
		words, err := v.words(h.name)
		if err != nil {
			return "", err
		}
		before, after := template[:h.start], template[h.end:]
		for j, word := range words {
			isPath := h.name != "id" && h.name != "stem"
			if isPath && strings.HasPrefix(word, "-") && (j > 0 || startsWord(before)) {
				word = "./" + word
			}
			if err := s.admits(word, before, after); err != nil {
				return "", fmt.Errorf("{%s} of unit %s cannot go into `%s`: %w", h.name, text.Name(v.ID), text.Line(template), err)
			}
			if s.needsVariable(word) {
				words[j] = s.reference(vars.add(word))
			} else {
				words[j] = s.inline(word, before, after)
			}
		}
		texts[i] = strings.Join(words, " ")
	}
	return vars.assignments.String() + fill(template, holes, texts), nil
}

func startsWord(before string) bool {
	before = strings.TrimRight(before, `'"`)
	return before == "" || endsInAny(before, " \t\n;&|(<>=`")
}

// admits says why word cannot arrive literally at s, if it cannot. before and
// after are the template's text on either side.
func (s site) admits(word, before, after string) error {
	switch {
	case strings.Contains(word, "\x00"):
		return errors.New("it holds a NUL byte; rename the unit")
	case s.quoting == unparsed && !harmless(word):
		return errors.New("it needs quoting, and the command is not valid shell; check its quotes and brackets")
	case s.quoting == arithmetic && !isNumber(word):
		return errors.New("it is not a number; take it out of $((...))")
	case s.quoting == verbatim && !s.fitsVerbatim(word, before, after):
		return errors.New("the shell would change it, or end the here-document at it; write <<EOF without quotes")
	}
	return nil
}

// fitsVerbatim reports whether word survives in the body of <<'EOF', which has
// neither escapes nor variables.
func (s site) fitsVerbatim(word, before, after string) bool {

	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	if s.stripsTabs {
		before = strings.TrimLeft(before, "\t")
		if strings.Contains("\n"+before+word, "\n\t") {
			return false
		}
	}
	for line := range strings.SplitSeq(before+word+after, "\n") {
		if slices.ContainsFunc(s.ends, func(end string) bool { return couldBe(line, end) }) {
			return false
		}
	}
	return !s.reread || !strings.ContainsAny(word, "\\`")
}

// couldBe reports whether line might equal end once its placeholders are filled in.
func couldBe(line, end string) bool {
	parts := pattern.Split(line, -1)
	if len(parts) == 1 {
		return line == end
	}
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(end, part) })
}

func isNumber(word string) bool {
	return word != "" && strings.Trim(word, "0123456789") == ""
}

// needsVariable reports whether quoting word in place would be unsafe at s. The
// shell never reads a variable's value as syntax.
func (s site) needsVariable(word string) bool {
	switch {
	case s.quoting == verbatim:
		return false
	case s.afterName, slices.ContainsFunc(s.ends, func(end string) bool { return strings.Contains(end, word) }):
		return true
	default:
		return s.reread && !harmless(word)
	}
}

func (s site) reference(name string) string {
	switch s.quoting {
	case singleQuoted:
		return `'"${` + name + `}"'`
	case doubleQuoted, arithmetic:
		return `${` + name + `}`
	default:
		return `"${` + name + `}"`
	}
}

var (
	// The backslash leaves the quotes too, in case they are bash's $'...'.
	inSingleQuotes = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
)

// inline quotes word for s.
func (s site) inline(word, before, after string) string {
	switch s.quoting {
	case singleQuoted:
		return inSingleQuotes.Replace(word)
	case doubleQuoted:
		return inDoubleQuotes.Replace(word)
	case bare:
		// 2>log would name a file descriptor, and ~root a home folder.
		if isNumber(word) && strings.IndexAny(after, "<>") == 0 || harmless(word) && endsInAny(before, "~") {
			return "'" + word + "'"
		}
		return Quote(word)
	default:
		return word
	}
}

// variables are the values that a command assigns before it starts.
type variables struct {
	names       map[string]string // by value
	assignments strings.Builder
}

// add returns the name of a variable that holds value.
func (v *variables) add(value string) string {
	if name, ok := v.names[value]; ok {
		return name
	}
	if v.names == nil {
		v.names = map[string]string{}
	}
	name := fmt.Sprintf("ralph_%d", len(v.names)+1)
	v.names[value] = name
	fmt.Fprintf(&v.assignments, "%s=%s; ", name, Quote(value))
	return name
}
