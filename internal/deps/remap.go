package deps

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// These describe the session or hold a program's state, wherever they point.
var notRemapped = regexp.MustCompile(`^(_|PWD|OLDPWD|HOME|TMPDIR|(XDG|GIT|RALPH|DIRENV|CLAUDE|CODEX|GEMINI|OPENCODE)_.*)$`)

// Remap returns those variables of environ that point into the checkout from,
// pointed into the worktree to. has says whether a path from the root belongs to the worktree.
func Remap(environ []string, from, to string, has func(name string) bool) (changed []string) {
	m := newMove(from, to)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if notRemapped.MatchString(name) {
			continue
		}
		parts := strings.Split(value, ":")
		for i, part := range parts {
			if rel, ok := m.inside(part); ok && has(rel) {
				parts[i] = filepath.Join(to, rel)
			} else if ok && name == "PATH" {
				// A command may yet build the program that it then runs.
				parts[i] = filepath.Join(to, rel) + ":" + part
			} else {
				// Among other words, as in NODE_OPTIONS or CFLAGS.
				parts[i] = replacePaths(part, m.roots(), func(root, rest string) string {
					if has(filepath.Join(".", rest)) {
						return to
					}
					return root
				})
			}
		}
		if moved := strings.Join(parts, ":"); moved != value {
			changed = append(changed, name+"="+moved)
		}
	}
	return changed
}

// inside returns the name from the checkout's root of an absolute path that lies in it.
func (m move) inside(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	if name, ok := within(m.from, path); ok {
		return name, true
	}
	// The shell may know the checkout by a link that git does not tell us.
	for dir := filepath.Clean(path); dir != "/"; dir = filepath.Dir(dir) {
		if resolve(dir) == m.realFrom {
			return within(dir, path)
		}
	}
	return "", false
}

func (m move) roots() []string { return slices.Compact([]string{m.from, m.realFrom}) }

// pathEnds are the characters that stand around a path in a text.
const pathEnds = " \t\r\n\"'`:;,=()[]{}"

// replacePaths replaces each of the roots where a path in text begins with it. rest is the remainder of that path.
func replacePaths(text string, roots []string, with func(root, rest string) string) string {
	for _, root := range roots {
		var done strings.Builder
		for {
			before, after, found := strings.Cut(text, root)
			if done.WriteString(before); !found {
				break
			}
			sofar, rest := done.String(), after
			if end := strings.IndexAny(after, pathEnds); end >= 0 {
				rest = after[:end]
			}
			lead := sofar[strings.LastIndexAny(sofar, pathEnds)+1:]
			// "app copy" is another folder than "app", and "app --flag" is not.
			whole := strings.HasPrefix(rest, "/") || rest == "" && (!strings.HasPrefix(after, " ") || strings.HasPrefix(after, " -"))
			if whole && slices.Contains([]string{"", "/", "//", "///", "#!", "-I", "-L"}, lead) {
				done.WriteString(with(root, rest))
			} else {
				done.WriteString(root)
			}
			text = after
		}
		text = done.String()
	}
	return text
}
