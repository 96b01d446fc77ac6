package filename

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// CheckGlobs rejects the user's globs, with or without a leading "!", that could never match.
func CheckGlobs(globs []string) error {
	for _, glob := range globs {
		pattern := strings.TrimPrefix(glob, "!")
		switch {
		case strings.TrimSpace(pattern) == "":
			return fmt.Errorf("glob %q is empty; name some paths, as in 'src/**'", glob)
		case !doublestar.ValidatePattern(pattern):
			return fmt.Errorf("glob %q is malformed; close each [ and {, or put \\ before it", glob)
		case strings.HasPrefix(path.Clean(pattern)+"/", "../"):
			return fmt.Errorf("glob %q leaves the repository; write it from the repository's root", glob)
		}
	}
	return nil
}

// Matches reports whether one of the user's globs names file, or a folder above it.
func Matches(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = path.Clean(strings.TrimLeft(glob, "/"))
		// The literal reading is for paths such as app/[id]/page.tsx.
		for p := file; ; p = path.Dir(p) {
			if p == glob || p != "." && matchesGlob(glob, p, p != file) {
				return true
			}
			if p == path.Dir(p) {
				return false
			}
		}
	})
}

// matchesGlob keeps src/* to the files in src: a wildcard at the end does not
// stand for a folder.
func matchesGlob(glob, name string, isFolder bool) bool {
	return (!isFolder || !strings.HasSuffix(glob, "*")) && doublestar.MatchUnvalidated(glob, name)
}
