package prd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	leadingKeys  = slices.Concat(idKeys, titleKeys, descriptionKeys, criteriaKeys)
	unwordedKeys = slices.Concat(bookkeepingKeys, dependencyKeys, doneKeys, asideKeys)
)

// describe writes a story as an outline, and again without its bookkeeping.
func describe(fields []field, mark *field) (full, wording string) {
	var all, worded strings.Builder
	for _, f := range inReadingOrder(fields) {
		if mark != nil && f.value == mark.value {
			continue
		}
		start := all.Len()
		all.WriteString(text.Line(f.name) + ":")
		outline(&all, f.value, "  ")
		if !slices.Contains(unwordedKeys, f.folded) {
			worded.WriteString(all.String()[start:])
		}
	}
	return strings.TrimSuffix(all.String(), "\n"), strings.TrimSuffix(worded.String(), "\n")
}

// notesOf is "" for notes that are absent or empty.
func notesOf(fields []field) string {
	var notes strings.Builder
	for _, f := range fields {
		if s, _ := scalar(f.value); f.folded == "notes" && len(s)+len(fieldsOf(f.value))+len(elementsOf(f.value)) > 0 {
			outline(&notes, f.value, "")
		}
	}
	return strings.TrimSpace(notes.String())
}

// inReadingOrder ignores the file's order, which formatters change.
func inReadingOrder(fields []field) []field {
	rank := func(f field) int {
		if i := slices.Index(leadingKeys, f.folded); i >= 0 {
			return i
		}
		return len(leadingKeys)
	}
	return slices.SortedStableFunc(slices.Values(fields), func(a, b field) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.name, b.name))
	})
}

// outlineIndents counts the bytes with which outline would indent v at a depth.
func outlineIndents(v *hujson.Value, depth int) int {
	s, _ := scalar(v)
	n := 2 * depth * (1 + strings.Count(s, "\n") + strings.Count(s, "\r"))
	if object, ok := v.Value.(*hujson.Object); ok {
		for i := range object.Members {
			n += outlineIndents(&object.Members[i].Value, depth+1)
		}
	}
	elements := elementsOf(v)
	for i := range elements {
		n += outlineIndents(&elements[i], depth+1)
	}
	return n
}

// outline continues a line that ends in a key or a bullet. Text is written
// unescaped, since agents copy names and code from it.
func outline(b *strings.Builder, v *hujson.Value, indent string) {
	s, _ := scalar(v)
	fields, elements := fieldsOf(v), elementsOf(v)
	if s == "" && len(fields)+len(elements) == 0 {
		s = "(none)"
	}
	if s != "" {
		b.WriteString(" " + strings.ReplaceAll(text.Clean(s), "\n", "\n"+indent))
	}
	b.WriteByte('\n')
	for _, f := range inReadingOrder(fields) {
		b.WriteString(indent + text.Line(f.name) + ":")
		outline(b, f.value, indent+"  ")
	}
	for i := range elements {
		b.WriteString(indent + "-")
		outline(b, &elements[i], indent+"  ")
	}
}
