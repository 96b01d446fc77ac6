package deps

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

// builtInCaches are the caches that their tools check against the sources themselves.
// TypeScript's .tsbuildinfo is none: it makes tsc skip output that has been removed.
var builtInCaches = []string{"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache",
	".eslintcache", ".stylelintcache", ".nx", ".parcel-cache", ".turbo", ".gradle"}

// nodeCaches are those that tools keep inside a dependency folder.
var nodeCaches = []string{".cache", ".tmp", ".vite", ".vite-temp", ".vitest"}

// Caches tells which untracked paths may stay in a worktree from one commit to
// the next. Its methods take paths from the root, a folder's ending in a slash.
type Caches struct {
	// Keep are the user's globs.
	Keep []string
}

// Has reports whether name is a cache in the worktree at root.
func (c Caches) Has(root, name string) bool {
	dir, base := path.Split(strings.TrimSuffix(name, "/"))
	has := func(file string) bool { return disk.Exists(root, file) }
	switch {
	case slices.Contains(builtInCaches, base), base == "cache" && path.Base(dir) == ".next":
		return true
	case base == "target" && strings.HasSuffix(name, "/"):
		// Maven's has the same name, and keeps the classes of sources that are gone.
		if has(name+"CACHEDIR.TAG") || has(name+".rustc_info.json") || has(dir+"Cargo.toml") && !has(dir+"pom.xml") {
			return true
		}
	}
	return c.keeps(name)
}

// Holding returns the cache that name is or lies in, or "". What tracked accepts is none.
func (c Caches) Holding(root, name string, tracked func(folder string) bool) string {
	end := 0
	for part := range strings.SplitAfterSeq(name, "/") {
		if end += len(part); part != "" && c.Has(root, name[:end]) && !tracked(strings.TrimSuffix(name[:end], "/")) {
			return name[:end]
		}
	}
	return ""
}

// HasInside is Has for a path inside a dependency folder or the output of set-up.
func (c Caches) HasInside(name string) bool {
	base := path.Base(name)
	return slices.Contains(builtInCaches, base) || slices.Contains(nodeCaches, base) && strings.Contains(name, "node_modules/") || c.keeps(name)
}

func (c Caches) keeps(name string) bool {
	return slices.ContainsFunc(c.Keep, func(glob string) bool {
		matched, _ := doublestar.Match(path.Clean(glob), strings.TrimSuffix(name, "/")) // a bad glob keeps nothing
		return matched
	})
}

// MayHold reports whether an untracked folder that is no cache could have one inside.
func (c Caches) MayHold(folder string) bool {
	return path.Base(folder) == ".next" || slices.ContainsFunc(c.Keep, func(glob string) bool {
		for glob = path.Clean(glob); glob != "."; glob = path.Dir(glob) {
			if matched, _ := doublestar.Match(glob, strings.TrimSuffix(folder, "/")); matched { // a part of a {choice} matches nothing
				return true
			}
		}
		return false
	})
}

// IsBytecode reports whether name is the cache that any run of Python fills.
func IsBytecode(name string) bool { return path.Base(name) == "__pycache__" }
