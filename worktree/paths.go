package worktree

import (
	"path"
	"slices"
	"strings"
)

// foldersAbove returns the folders that hold names, each ending in a slash.
func foldersAbove(names []string) map[string]bool {
	above := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "." && !above[dir+"/"]; dir = path.Dir(dir) {
			above[dir+"/"] = true
		}
	}
	return above
}

// overlapping returns those of names that are one of files, hold one, or lie below one.
func overlapping(names, files []string) []string {
	if len(names) == 0 {
		return nil
	}
	set, above := setOf(files), foldersAbove(files)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !within(set, name) && !above[strings.TrimSuffix(name, "/")+"/"]
	})
}

// within reports whether set holds name or a folder above it.
func within(set map[string]bool, name string) bool {
	for name = strings.TrimSuffix(name, "/"); name != "."; name = path.Dir(name) {
		if set[name] || set[name+"/"] {
			return true
		}
	}
	return false
}

func setOf(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		set[item] = true
	}
	return set
}
