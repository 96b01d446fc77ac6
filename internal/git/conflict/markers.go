// Package conflict works on the files that git could not merge: it keeps both sides
// where they only insert, and otherwise says whose work each side is.
package conflict

import (
	"slices"
	"strings"
)

// A part of a file is text that merged, and the conflict that follows it, if one does.
type part struct {
	merged string
	// lines are the conflict's, from its first marker to its last.
	lines []string
}

// split cuts a file at the conflicts whose markers have these labels. They are commit ids,
// so markers that the file had before are ordinary text.
func split(content, ours, theirs string) (parts []part) {
	lines := slices.Collect(strings.Lines(content))
	for {
		start := slices.IndexFunc(lines, func(line string) bool { return isMarker(line, "<", ours) })
		length := slices.IndexFunc(lines[max(start, 0):], func(line string) bool { return isMarker(line, ">", theirs) }) + 1
		if start < 0 || length == 0 {
			return append(parts, part{merged: strings.Join(lines, "")})
		}
		parts = append(parts, part{strings.Join(lines[:start], ""), lines[start : start+length]})
		lines = lines[start+length:]
	}
}

// isMarker allows for the attribute conflict-marker-size, and for the path that follows a label after a rename.
func isMarker(line, sign, label string) bool {
	return strings.HasPrefix(line, sign) && strings.HasPrefix(strings.TrimLeft(line, sign), " "+label)
}

// marker is the run of signs that the conflict's markers are as long as.
func (p part) marker(sign string) string {
	return strings.Repeat(sign, strings.IndexByte(p.lines[0], ' '))
}

// sections returns the lines between the conflict's markers, cut at each line that looks like an inner marker.
func (p part) sections() [][]string {
	sections, base, middle := [][]string{nil}, p.marker("|")+" ", p.marker("=")
	for _, line := range p.lines[1 : len(p.lines)-1] {
		if strings.HasPrefix(line, base) || strings.TrimRight(line, "\r\n") == middle {
			sections = append(sections, nil)
		} else {
			sections[len(sections)-1] = append(sections[len(sections)-1], line)
		}
	}
	return sections
}
