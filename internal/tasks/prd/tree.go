package prd

import (
	"slices"
	"sort"

	"github.com/tailscale/hujson"
)

// A span is a range of a source's text.
type span struct{ start, end int }

// readTree checks the whole text, and parses all of it but the objects in its lists.
// A tree takes five times the bytes of its text, so only one story at a time has one.
func (s *source) readTree() error {
	listed, err := s.checkLimits(s.text)
	if err != nil || s.readAround(listed) {
		return err
	}
	// Only the whole text tells which error is the first, and where.
	input := parsable(s.text)
	if s.root, err = hujson.Parse(input); err != nil {
		return s.syntaxError(input, err)
	}
	return nil
}

// readAround parses the text with {} in the place of each of objects, and reports whether it and they are valid.
func (s *source) readAround(objects []span) bool {
	var rest []byte
	// The text from ends[i] on is shifts[i] bytes further on in the source than in rest.
	ends, shifts, from := []int{0}, []int{0}, 0
	for _, o := range objects {
		if _, err := hujson.Parse(parsable(s.text[o.start:o.end])); err != nil {
			return false
		}
		rest, from = append(append(rest, s.text[from:o.start]...), "{}"...), o.end
		ends, shifts = append(ends, len(rest)), append(shifts, from-len(rest))
	}
	var err error
	if s.root, err = hujson.Parse(parsable(append(rest, s.text[from:]...))); err != nil {
		return false
	}
	moveOffsets(&s.root, func(offset int) int { return offset + shifts[sort.SearchInts(ends, offset+1)-1] })
	return true
}

func moveOffsets(root *hujson.Value, to func(int) int) {
	for v := range root.All() {
		v.StartOffset, v.EndOffset = to(v.StartOffset), to(v.EndOffset)
	}
}

// open returns v with its members, if it is an object that readTree left without.
func (s *source) open(v *hujson.Value) *hujson.Value {
	if object, ok := v.Value.(*hujson.Object); !ok || len(object.Members) > 0 {
		return v
	}
	whole, _ := hujson.Parse(parsable(s.text[v.StartOffset:v.EndOffset])) // readTree has checked it
	moveOffsets(&whole, func(offset int) int { return offset + v.StartOffset })
	return &whole
}

// parsable returns a copy of text with the same offsets, for hujson, which ends a line comment only at a line feed.
func parsable(text []byte) []byte {
	input := slices.Concat(text, []byte{'\n'})
	for i, c := range text {
		if c == '\r' && (input[i+1] != '\n' || i+1 == len(text)) {
			input[i] = '\n'
		}
	}
	return input
}
