package prd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"
)

// A Marking sets the done marks of some stories.
type Marking struct {
	// Content is what the file held when it was parsed, and Tag is as for ParseTag.
	Content []byte
	Tag     string
	// Stories are positions in that PRD.
	Stories []int
	Done    bool
}

// Mark writes m into the PRD at path, in the file's own spelling, and returns the bytes
// now in the file. If that no longer holds m.Content, the error is ErrSavedMeanwhile.
func Mark(path string, m Marking) (written []byte, err error) {
	d, err := locate(m.Content, m.Tag)
	if err != nil {
		return nil, err
	}
	splices, err := d.mark(m.Stories, m.Done)
	if err != nil || len(splices) == 0 {
		return m.Content, err
	}
	return d.write(path, m.Content, splices, func(edited []byte) error {
		_, err := locate(edited, m.Tag)
		return err
	})
}

// openLiteral is the JSON that means not done in the place of mark's value.
func openLiteral(mark *field) string {
	switch mark.value.Value.Kind() {
	case 't':
		return "false"
	case '0':
		return "0"
	}
	old, _ := scalar(mark.value)
	for open, done := range opposites {
		if done == fold(old) {
			return casedLike(old, open)
		}
	}
	return casedLike(old, "pending")
}

func (d *document) mark(picked []int, done bool) ([]splice, error) {
	picked = slices.Compact(slices.Sorted(slices.Values(picked)))
	for _, i := range picked {
		if i < 0 || i >= len(d.sites) {
			return nil, fmt.Errorf("cannot mark story %d of %d", i+1, len(d.sites))
		}
	}
	if d.markdown {
		return d.tick(picked, done), nil
	}
	style := sync.OnceValue(d.markStyle)
	var splices []splice
	for _, i := range picked {
		switch mark, isDone := d.doneMark(d.fields(i)); {
		case isDone == done:
		case !done:
			splices = append(splices, replace(mark.value, openLiteral(mark)))
		case mark != nil:
			splices = append(splices, replace(mark.value, doneLiteral(mark, style)))
		default:
			splices = append(splices, d.addMember(&d.sites[i], style().model.name, doneLiteral(style().model, style))...)
		}
	}
	return splices, nil
}

// A markStyle is how a file marks its stories.
type markStyle struct {
	// model, the first mark in the file, is for stories that have none.
	model *field
	// examples are the first done mark of each key.
	examples map[string]string
}

func (d *document) markStyle() markStyle {
	s := markStyle{examples: map[string]string{}}
	for i := range d.sites {
		mark, done := d.doneMark(d.fields(i))
		if s.model = cmp.Or(s.model, mark); done && s.examples[mark.folded] == "" {
			s.examples[mark.folded] = string(mark.value.Value.(hujson.Literal))
		}
	}
	s.model = cmp.Or(s.model, &field{"passes", "passes", &hujson.Value{Value: hujson.Bool(false)}})
	return s
}

// doneLiteral is the JSON that means done in the place of mark's value.
func doneLiteral(mark *field, style func() markStyle) string {
	switch kind := mark.value.Value.Kind(); {
	case kind == 'f' || kind == 't':
		return "true"
	case kind == '0':
		return "1"
	case style().examples[mark.folded] != "":
		return style().examples[mark.folded]
	}
	old, _ := scalar(mark.value)
	word := opposites[fold(old)]
	if word == "" && mark.folded != "status" {
		return "true"
	}
	return casedLike(old, cmp.Or(word, "done"))
}

// casedLike returns word as a JSON string, in the case of old.
func casedLike(old, word string) string {
	switch {
	case old == strings.ToLower(old):
	case old == strings.ToUpper(old):
		word = strings.ToUpper(word)
	default:
		word = strings.ToUpper(word[:1]) + word[1:]
	}
	return `"` + word + `"`
}
