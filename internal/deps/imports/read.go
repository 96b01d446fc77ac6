package imports

import (
	"context"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	// maxFileBytes is the size above which a file is a bundle or data, and is taken to import nothing.
	maxFileBytes = 2 * text.MB
	// maxWhole is the most files that are read only to learn whether they import a planned one.
	maxWhole = 20_000
)

type language int

const (
	unknown language = iota
	javaScript
	python
	golang
)

func languageOf(file string) language {
	switch path.Ext(file) {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return javaScript
	case ".py", ".pyi":
		return python
	case ".go":
		return golang
	}
	return unknown
}

// A tree is the regular files of a commit, with the content of those that say how imports resolve.
type tree struct {
	files     map[string]git.Entry
	paths     []string
	manifests map[string]string
}

func (t *tree) has(file string) bool {
	_, ok := t.files[file]
	return ok
}

// A reader returns the nodes that a file imports. What is not in the tree is left out.
type reader func(file, source string) []string

// Read returns the graph of commit, in the languages of the planned files. In a very large
// project it has only those and what they import, directly or not.
func Read(ctx context.Context, repo *git.Repo, commit string, planned []string) (*Graph, error) {
	imports, languages := map[string][]string{}, map[language]bool{}
	for _, file := range planned {
		languages[languageOf(file)] = true
	}
	if delete(languages, unknown); len(languages) == 0 {
		return New(imports), nil
	}
	t, err := readTree(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	packages := goPackages(t)
	readers := map[language]reader{javaScript: newNode(t).imports, python: newPython(t).imports, golang: newGo(t, packages).imports}

	var queue []git.Entry
	var reach func(nodes []string)
	reach = func(nodes []string) {
		for _, node := range nodes {
			if _, seen := imports[node]; seen {
				continue
			}
			if files := packages[node]; files != nil {
				imports[node] = files
				reach(files)
			} else if entry, ok := t.files[node]; ok && languageOf(node) != unknown {
				if imports[node] = nil; entry.Size <= maxFileBytes {
					queue = append(queue, entry)
				}
			}
		}
	}
	reach(planned)
	if all := slices.DeleteFunc(slices.Clone(t.paths), func(file string) bool { return !languages[languageOf(file)] || isVendored(file) }); len(all) <= maxWhole {
		reach(all)
	}
	for len(queue) > 0 && err == nil {
		files := queue
		queue = nil
		err = repo.ReadEach(ctx, files, func(file git.Entry, content []byte) {
			imports[file.Path] = readers[languageOf(file.Path)](file.Path, text.Decode(content))
			reach(imports[file.Path])
		})
	}
	return New(imports), err
}

func readTree(ctx context.Context, repo *git.Repo, commit string) (*tree, error) {
	entries, err := repo.Files(ctx, commit)
	if err != nil {
		return nil, err
	}
	t := &tree{files: make(map[string]git.Entry, len(entries)), manifests: map[string]string{}}
	var manifests []git.Entry
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Mode, "100") {
			continue
		}
		t.files[entry.Path], t.paths = entry, append(t.paths, entry.Path)
		if isManifest(entry.Path) && entry.Size <= maxFileBytes && !isVendored(entry.Path) {
			manifests = append(manifests, entry)
		}
	}
	return t, repo.ReadEach(ctx, manifests, func(file git.Entry, content []byte) { t.manifests[file.Path] = text.Decode(content) })
}

// isManifest takes in what a tsconfig may extend, such as packages/typescript-config/react.json.
func isManifest(file string) bool {
	name := path.Base(file)
	return name == "go.mod" || name == "package.json" || path.Ext(name) == ".json" && (strings.Contains(file, "config") || strings.Contains(name, "base") || strings.Contains(name, "paths"))
}

func isVendored(file string) bool {
	return strings.Contains("/"+file, "/node_modules/") || strings.Contains("/"+file, "/vendor/")
}

// upwards yields dir and each folder above it, down to ".".
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != path.Dir(at); {
			at = path.Dir(at)
		}
	}
}

// nearest returns that of dirs which shares the most folders with file.
func nearest(dirs []string, file string) string {
	if len(dirs) > 1 {
		for above := range upwards(path.Dir(file)) {
			if i := slices.IndexFunc(dirs, func(dir string) bool { return strings.HasPrefix(dir+"/", above+"/") || dir == above }); i >= 0 {
				return dirs[i]
			}
		}
	}
	return dirs[0]
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// endOf returns the index after the first delimiter from i on that has no backslash before it. With
// oneLine, the end of the line also ends the search.
func endOf(source string, i int, delimiter string, oneLine bool) int {
	for ; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == '\n' && oneLine:
			return i
		case c == delimiter[0] && strings.HasPrefix(source[i:], delimiter):
			return i + len(delimiter)
		}
	}
	return len(source)
}

// lineEnd returns the index of the first newline from i on, or else the length of source.
func lineEnd(source string, i int) int {
	line, _, _ := strings.Cut(source[i:], "\n")
	return i + len(line)
}
