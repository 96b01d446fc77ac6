// Package guard holds the rules about what an attempt may change. It reads git
// objects and runs nothing.
package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// Rules say what a unit may change. Paths and globs are from the repository's
// root, and a glob that names a folder matches everything in it.
type Rules struct {
	// Own are the unit's files.
	Own []string
	// Protect matches paths that must not change. An entry "!GLOB" instead lifts
	// the built-in guards for the paths that it matches.
	Protect []string
	// Allow, unless empty, matches the only paths that may change. An entry
	// "!GLOB" takes paths out again.
	Allow []string
	// Gates are shell commands, with their placeholders expanded.
	Gates []string
	// KeepConfig guards the settings of test runners and type checkers.
	KeepConfig bool
	// Burndown guards against ways to lose a finding without fixing it: a suppression, a linter's settings, removing the file.
	Burndown bool
}

// An inspection is one attempt's changes, as the guards see them.
type inspection struct {
	Rules
	repo    *git.Repo
	base    string
	changes []git.Change
	// sizes are those of the blobs that have been read.
	sizes map[string]int64
}

// Check judges the changes that an attempt made to the commit base. It returns
// one line that tells the agent everything to undo, or "" if they are fine.
func Check(ctx context.Context, repo *git.Repo, base string, changes []git.Change, rules Rules) (violation string, err error) {
	in := inspection{rules, repo, base, changes, map[string]int64{}}
	markers, err := in.conflictMarkers(ctx)
	if err != nil {
		return "", fmt.Errorf("look for conflict markers: %w", err)
	}
	rewritten, err := in.rewrittenGates(ctx)
	if err != nil {
		return "", fmt.Errorf("look for rewritten gates: %w", err)
	}
	all := append([]string{in.protectedPaths(), in.pathsNotAllowed(), markers, in.deletedTests(), in.removedCode()}, rewritten...)
	for _, guard := range []func(context.Context) (string, error){in.silencedTests, in.editedConfig, in.editedLinterConfig, in.suppressions, in.hugeFiles} {
		found, err := guard(ctx)
		if err != nil {
			return "", fmt.Errorf("read the changed files: %w", err)
		}
		all = append(all, found)
	}
	return strings.Join(slices.DeleteFunc(all, func(v string) bool { return v == "" }), "; also "), nil
}

// lifted reports whether the user has turned the built-in guards off for c.
func (in inspection) lifted(c git.Change) bool {
	_, lifts := splitGlobs(in.Protect)
	return filename.Matches(lifts, c.Path) || filename.Matches(lifts, c.OldPath)
}

func (in inspection) owns(c git.Change) bool {
	return slices.Contains(in.Own, c.Path) || slices.Contains(in.Own, c.OldPath)
}
