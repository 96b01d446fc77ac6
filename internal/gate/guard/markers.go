package guard

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

func (in inspection) conflictMarkers(ctx context.Context) (string, error) {
	var places []string
	for _, c := range in.changes {
		if !isRegular(c.Mode) || c.OID == c.OldOID || in.lifted(c) {
			continue
		}
		content, err := in.read(ctx, c.Mode, c.OID)
		if err != nil {
			return "", err
		}
		markers := findMarkers(content)
		if len(markers) == 0 {
			continue
		}
		// Documents and fixtures about conflicts hold markers of their own.
		existing := map[string]int{}
		if isRegular(c.OldMode) {
			old, err := in.read(ctx, c.OldMode, c.OldOID)
			if err != nil {
				return "", err
			}
			for _, m := range findMarkers(old) {
				existing[m.text]++
			}
		}
		for _, m := range markers {
			if existing[m.text]--; existing[m.text] < 0 {
				places = append(places, fmt.Sprintf("%s:%d", c.Path, m.line))
				break
			}
		}
	}
	if len(places) == 0 {
		return "", nil
	}
	return fmt.Sprintf("left conflict markers at %s: resolve each conflict and remove its markers", text.List(places)), nil
}

// isRegular is false for the git modes of symlinks, submodules and missing files.
func isRegular(mode string) bool {
	return strings.HasPrefix(mode, "100")
}

type marker struct {
	line int
	text string
}

// A line of ======= proves nothing: it also underlines headings.
var markerStarts = []string{"<<<<<<<", "|||||||", ">>>>>>>"}

func findMarkers(content []byte) []marker {
	// This is git's test for a binary file, in which it never puts markers.
	if bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 {
		return nil
	}
	var markers []marker
	n := 0
	for line := range strings.Lines(text.Decode(content)) {
		n++
		line = strings.TrimRight(line, " \t\n")
		for _, start := range markerStarts {
			// Bars with no label after them are an empty row of a table.
			if label, ok := strings.CutPrefix(line, start); ok && (strings.HasPrefix(label, " ") || label == "" && start[0] != '|') {
				markers = append(markers, marker{n, line})
			}
		}
	}
	return markers
}
