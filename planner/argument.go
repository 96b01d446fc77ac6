package planner

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// An argument is a pattern or a path that the user gave.
type argument struct {
	typed string
	// path is typed from the repository root, cleaned. It starts with ".." when
	// it leads outside.
	path string
	// literal is set for a line of a file list, which is never a glob.
	literal bool
}

func (a argument) outside() bool { return isOutside(a.path) }

func isOutside(path string) bool { return path == ".." || strings.HasPrefix(path, "../") }

// arguments sorts what the user gave into what selects and what excludes.
// isFile tells a name that starts with "!" from an exclusion.
func (o GlobOptions) arguments(isFile func(path string) bool) (include, exclude []argument) {
	for _, pattern := range o.Patterns {
		arg := o.argument(pattern)
		if negated, ok := strings.CutPrefix(pattern, "!"); ok && !isFile(arg.path) {
			exclude = append(exclude, o.argument(negated))
		} else {
			include = append(include, arg)
		}
	}
	for _, line := range o.Files {
		if line = strings.TrimSuffix(line, "\r"); strings.TrimSpace(line) == "" {
			continue
		}
		arg := o.argument(line)
		// git lists a name with accents or quotes as a C string.
		if name, err := strconv.Unquote(line); err == nil && line[0] == '"' && !isFile(arg.path) {
			arg = o.argument(name)
		}
		arg.literal = true
		include = append(include, arg)
	}
	for _, pattern := range o.Exclude {
		exclude = append(exclude, o.argument(pattern))
	}
	return include, exclude
}

// trimFiles returns Files without the spaces around each line, unless they are part of a file's name.
func (o GlobOptions) trimFiles(isFile func(path string) bool) []string {
	lines := slices.Clone(o.Files)
	for i, line := range lines {
		if trimmed := strings.TrimSpace(line); trimmed != line && !isFile(o.argument(strings.TrimSuffix(line, "\r")).path) {
			lines[i] = trimmed
		}
	}
	return lines
}

func (o GlobOptions) argument(typed string) argument {
	path := typed
	if !filepath.IsAbs(path) {
		if path = filepath.Join(o.Dir, path); !isOutside(path) {
			return argument{typed: typed, path: path}
		}
	}
	return argument{typed: typed, path: fromRoot(o.Repo, path)}
}

// fromRoot rewrites a path that is absolute, or that climbs out of root and
// perhaps back in. It gives ".." when the path ends outside.
func fromRoot(root, path string) string {
	root, err := filepath.Abs(root)
	if err != nil {
		return ".."
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	if rel, err := filepath.Rel(root, path); err == nil && !isOutside(rel) {
		return rel
	}
	// The user may reach the repository through a link, as /tmp is on macOS.
	// Links inside the repository are not followed, since git does not.
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return ".."
	}
	for reached, rest := "/", filepath.Clean(path)[1:]; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if reached, err = filepath.EvalSymlinks(filepath.Join(reached, name)); err != nil {
			break
		}
		if rel, err := filepath.Rel(root, reached); err == nil && !isOutside(rel) {
			return filepath.Join(rel, rest)
		}
	}
	return ".."
}
