package guard

import (
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

func (in inspection) protectedPaths() string {
	protected, _ := splitGlobs(in.Protect)
	paths := in.touched(func(file string) bool { return filename.Matches(protected, file) })
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("changed protected %s: undo that", text.List(paths))
}

func (in inspection) pathsNotAllowed() string {
	allowed, except := splitGlobs(in.Allow)
	paths := in.touched(func(file string) bool {
		return len(allowed) > 0 && !filename.Matches(allowed, file) || filename.Matches(except, file)
	})
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("changed %s, outside the allowed paths (%s): undo that", text.List(paths), text.List(in.Allow))
}

// touched returns the changed paths that satisfy keep. A rename touches two.
func (in inspection) touched(keep func(file string) bool) []string {
	var paths []string
	for _, c := range in.changes {
		if c.OldPath != c.Path && keep(c.OldPath) {
			paths = append(paths, c.OldPath)
		}
		if keep(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

func splitGlobs(globs []string) (plain, negated []string) {
	for _, glob := range globs {
		if rest, ok := strings.CutPrefix(glob, "!"); ok {
			negated = append(negated, rest)
		} else {
			plain = append(plain, glob)
		}
	}
	return plain, negated
}
