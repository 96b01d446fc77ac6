package imports

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
)

// pythonCode returns source without comments and strings, with one simple statement on each line.
// Only the brackets of an import join lines.
func pythonCode(source string) string {
	code := make([]byte, 0, len(source))
	inList := false
	for i := 0; i < len(source); {
		c, next := source[i], i+1
		switch {
		case c == '#':
			c, next = ' ', lineEnd(source, i)
		case strings.HasPrefix(source[i:], `"""`) || strings.HasPrefix(source[i:], "'''"):
			next = endOf(source, i+3, source[i:i+3], false)
		case c == '"' || c == '\'':
			next = endOf(source, i+1, source[i:i+1], true)
		case c == '\\':
			c, next = ' ', i+2
		case c == '(' && strings.HasSuffix(strings.TrimRight(source[:i], " \t\\\n"), "import"):
			c, inList = ' ', true
		case c == ')' && inList:
			c, inList = '\n', false
		case c == '\n' && inList:
			c = ' '
		case c == ';' || c == ':':
			c = '\n'
		}
		code, i = append(code, c), next
	}
	return string(code)
}

var pythonImport = regexp.MustCompile(`^(?:from\b\s*([.\s]*)(.*?)\s*)?\bimport\b(.*)`)

type pythonResolver struct {
	*tree
	// installed holds, by a top-level name, the folders from which a project of the repository provides it.
	installed map[string][]string
}

func newPython(t *tree) pythonResolver {
	roots := map[string]bool{}
	for _, file := range append([]string{"setup.py"}, t.paths...) { // the root is a project in any case
		if name := path.Base(file); (name == "pyproject.toml" || name == "setup.py" || name == "setup.cfg") && !filename.IsTestSupport(file) {
			for _, layout := range []string{".", "src", "lib", "python"} {
				root := path.Join(path.Dir(file), layout)
				roots[root] = roots[root] || layout == "." || !t.has(path.Join(root, "__init__.py"))
			}
		}
	}
	r := pythonResolver{t, map[string][]string{}}
	for _, file := range t.paths {
		if languageOf(file) != python {
			continue
		}
		for below := range upwards(strings.TrimSuffix(file, path.Ext(file))) {
			if root, name := path.Dir(below), path.Base(below); roots[root] && !slices.Contains(r.installed[name], root) {
				r.installed[name] = append(r.installed[name], root)
			}
		}
	}
	return r
}

func (r pythonResolver) imports(file, source string) (files []string) {
	own := r.ownRoots(file)
	for line := range strings.Lines(pythonCode(source)) {
		if !strings.Contains(line, "import") {
			continue
		}
		m := pythonImport.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			continue
		}
		dots, from := strings.Count(m[1], "."), strings.ReplaceAll(m[2], ".", "/")
		for item := range strings.SplitSeq(m[3], ",") {
			words := strings.Fields(item) // "name as other"
			if len(words) == 0 {
				continue
			}
			module := path.Join(from, strings.ReplaceAll(words[0], ".", "/"))
			top, _, _ := strings.Cut(module, "/")
			roots := slices.Concat(own, r.installed[top])
			if dots > 0 {
				roots = []string{path.Join(path.Dir(file), strings.Repeat("../", dots-1))}
			}
			found := r.find(roots, module)
			// What follows "from a import" is a module of a, or else a name in it.
			if found == nil && (dots > 0 || from != "") {
				found = r.find(roots, from)
			}
			files = append(files, found...)
		}
	}
	return files
}

// ownRoots are the folders above file that are no packages: wherever it is run from, its project's imports start at one.
func (r pythonResolver) ownRoots(file string) (roots []string) {
	for dir := range upwards(path.Dir(file)) {
		if dir != "." && r.has(path.Join(dir, "__init__.py")) {
			roots = nil // a folder inside a package is part of it
		} else {
			roots = append(roots, dir, path.Join(dir, "src"))
		}
	}
	return roots
}

// find returns a module's source and stub, from the first root that has either.
func (r pythonResolver) find(roots []string, module string) (files []string) {
	for _, root := range roots {
		stems := []string{path.Join(root, module, "__init__"), path.Join(root, module)}
		if module == "" {
			stems = stems[:1]
		}
		for _, stem := range stems {
			for _, ext := range []string{".py", ".pyi"} {
				if r.has(stem + ext) {
					files = append(files, stem+ext)
				}
			}
			if files != nil {
				return files
			}
		}
	}
	return nil
}
