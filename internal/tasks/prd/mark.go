package prd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// Mark marks stories done in the PRD at path, in the file's own spelling, and
// returns the bytes now in the file. pick chooses them, by index, from the PRD
// as it is at that moment, and is called again if the user saves meanwhile.
// tag is as for ParseTag.
func Mark(path, tag string, pick func(*PRD) []int) (written []byte, err error) {
	return rewrite(path, tag, func(d *document) ([]splice, error) { return d.mark(pick(d.prd)) })
}

// Unmark is the opposite of Mark.
func Unmark(path, tag string, pick func(*PRD) []int) (written []byte, err error) {
	return rewrite(path, tag, func(d *document) ([]splice, error) {
		if d.markdown {
			return d.tick(pick(d.prd), false), nil
		}
		var splices []splice
		for _, i := range pick(d.prd) {
			if d.prd.Stories[i].Done {
				splices = append(splices, replace(d.sites[i].mark.value, openLiteral(d.sites[i].mark)))
			}
		}
		return splices, nil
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

func (d *document) mark(picked []int) ([]splice, error) {
	if d.markdown {
		return d.tick(picked, true), nil
	}
	// The first mark in the file is the model for stories that have none, and
	// the first done one of each key shows how to say so.
	var model *field
	examples := map[string]string{}
	for i, at := range d.sites {
		model = cmp.Or(model, at.mark)
		if d.prd.Stories[i].Done && examples[at.mark.folded] == "" {
			examples[at.mark.folded] = string(at.mark.value.Value.(hujson.Literal))
		}
	}
	model = cmp.Or(model, &field{"passes", "passes", &hujson.Value{Value: hujson.Bool(false)}})

	var splices []splice
	seen := map[int]bool{}
	for _, i := range picked {
		if i < 0 || i >= len(d.sites) {
			return nil, fmt.Errorf("cannot mark story %d of %d", i+1, len(d.sites))
		}
		if seen[i] || d.prd.Stories[i].Done {
			continue
		}
		seen[i] = true
		if at := d.sites[i]; at.mark != nil {
			splices = append(splices, replace(at.mark.value, doneLiteral(at.mark, examples)))
		} else {
			splices = append(splices, d.addMember(at.object, model.name, doneLiteral(model, examples))...)
		}
	}
	return splices, nil
}

// doneLiteral is the JSON that means done in the place of mark's value.
func doneLiteral(mark *field, examples map[string]string) string {
	switch kind := mark.value.Value.Kind(); {
	case kind == 'f' || kind == 't':
		return "true"
	case kind == '0':
		return "1"
	case examples[mark.folded] != "":
		return examples[mark.folded]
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
