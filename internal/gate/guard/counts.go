package guard

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Count is how many tests a gate ran without a change, and with it.
type Count struct {
	Gate          string
	Before, After int
}

// Fallen returns the counts that fell, unless the other gates have gained as many tests:
// those have only moved to another runner.
func Fallen(counts []Count) (fallen []Count) {
	gained := 0
	for _, c := range counts {
		if gained += c.After - c.Before; c.After < c.Before {
			fallen = append(fallen, c)
		}
	}
	if gained >= 0 {
		return nil
	}
	return fallen
}

// RenamedTests lists the test files that changes rename, as "OLD to NEW", but for those that protect lifts the guards from.
func RenamedTests(changes []git.Change, protect []string) (renamed []string) {
	in, renames := inspection{Rules: Rules{Protect: protect}}, filename.Renames(changes)
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		if filename.IsTest(from) && !in.lifted(git.Change{OldPath: from, Path: renames[from]}) {
			renamed = append(renamed, from+" to "+renames[from])
		}
	}
	return renamed
}

// LostByRenaming is the violation of work that renamed tests, after which a count fell.
func LostByRenaming(renamed []string, c Count) string {
	return fmt.Sprintf("lost tests by renaming %s; keep them all, in a file that the runner's patterns match: `%s` runs only %d of %s",
		text.List(renamed), text.Head(text.Line(c.Gate), 300), c.After, text.Count(c.Before, "test"))
}

// MayLoseTests reports whether changes give cause to count the tests without them: they
// rename or delete a test file, or leave fewer tests declared.
func MayLoseTests(ctx context.Context, repo *git.Repo, changes []git.Change) (bool, error) {
	if slices.ContainsFunc(changes, func(c git.Change) bool { return (c.Status == 'R' || c.Status == 'D') && filename.IsTest(c.OldPath) }) {
		return true, nil
	}
	tallies, err := inspection{repo: repo, changes: changes, sizes: map[string]int64{}}.tallies(ctx)
	gained := 0
	for _, t := range tallies {
		gained += t.running
	}
	return gained < 0, err
}
