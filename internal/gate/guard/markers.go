package guard

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Conflicted returns the files to which changes add conflict markers. protect is as in Rules.
func Conflicted(ctx context.Context, repo *git.Repo, changes []git.Change, protect []string) ([]string, error) {
	files, _, err := inspection{Rules: Rules{Protect: protect}, repo: repo, changes: changes, sizes: map[string]int64{}}.addedMarkers(ctx)
	return files, err
}

func (in inspection) conflictMarkers(ctx context.Context) (string, error) {
	_, places, err := in.addedMarkers(ctx)
	if len(places) == 0 {
		return "", err
	}
	return fmt.Sprintf("left conflict markers at %s: resolve each conflict and remove its markers", text.List(places)), nil
}

// addedMarkers returns the files that have new markers, and the place of the first in each.
func (in inspection) addedMarkers(ctx context.Context) (files, places []string, err error) {
	for _, c := range in.changes {
		if !isRegular(c.Mode) || c.OID == c.OldOID || in.lifted(c) {
			continue
		}
		content, err := in.read(ctx, c.Mode, c.OID)
		if err != nil {
			return nil, nil, err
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
				return nil, nil, err
			}
			for _, m := range findMarkers(old) {
				existing[m.text]++
			}
		}
		for _, m := range markers {
			if existing[m.text]--; existing[m.text] < 0 {
				files, places = append(files, c.Path), append(places, fmt.Sprintf("%s:%d", c.Path, m.line))
				break
			}
		}
	}
	return files, places, nil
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
