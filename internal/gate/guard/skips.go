package guard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A tally is how the number of tests with one name has changed. It spans all
// changed files, so a test that only moved adds up to nothing.
type tally struct {
	running, skipped, only int
	// existed says that the name is not new, and crowds that its .only is in an older file.
	existed, crowds bool
	// place is the file that now has it marked.
	place string
}

func (in inspection) tallies(ctx context.Context) (map[string]tally, error) {
	tallies := map[string]tally{}
	for _, c := range in.changes {
		syntax := syntaxOf(c.OldPath)
		if syntax == nil {
			syntax = syntaxOf(c.Path)
		}
		if syntax == nil || c.OID == c.OldOID || in.lifted(c) {
			continue
		}
		for sign, blob := range map[int][2]string{-1: {c.OldMode, c.OldOID}, 1: {c.Mode, c.OID}} {
			content, err := in.read(ctx, blob[0], blob[1])
			if err != nil {
				return nil, err
			}
			for _, test := range syntax.cases(text.Decode(content)) {
				t := tallies[test.name]
				if test.skipped {
					t.skipped += sign
				} else {
					t.running += sign
				}
				if test.only {
					t.only += sign
				}
				if sign < 0 {
					t.existed = true
				} else if test.skipped || test.only {
					t.place, t.crowds = c.Path, t.crowds || test.only && c.Status != 'A'
				}
				tallies[test.name] = t
			}
		}
	}
	return tallies, nil
}

// silencedTests finds tests that ran at the base and no longer would.
func (in inspection) silencedTests(ctx context.Context) (string, error) {
	tallies, err := in.tallies(ctx)
	var skipped, renamed, focused []string
	// These add up the names that came and went, among which are the renamed tests.
	var running, skips, onlys int
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[name]
		place := fmt.Sprintf("%q in %s", text.Head(text.Line(name), 80), t.place)
		if onlys += t.only; t.only > 0 && (t.existed || t.crowds) {
			focused = append(focused, place)
		}
		switch {
		case t.skipped > 0 && t.running < 0:
			skipped = append(skipped, place)
		case t.skipped < 0 && t.running > 0:
		default:
			if running, skips = running+t.running, skips+t.skipped; t.skipped > 0 {
				renamed = append(renamed, place)
			}
		}
	}
	if running < 0 && skips > 0 {
		skipped = append(skipped, renamed...)
	}
	var violations []string
	if len(skipped) > 0 {
		violations = append(violations, fmt.Sprintf("skipped %s: remove the mark and make the tests pass", text.List(skipped)))
	}
	if len(focused) > 0 && onlys > 0 {
		violations = append(violations, fmt.Sprintf("put .only on %s, which silences the other tests: remove it", text.List(focused)))
	}
	return strings.Join(violations, "; also "), err
}
