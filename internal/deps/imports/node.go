package imports

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
)

// A nodeResolver finds the file that a specifier names, as Node, TypeScript and bundlers do.
type nodeResolver struct {
	*tree
	// packages are by folder, and named holds the folders that have each name.
	packages map[string]nodePackage
	named    map[string][]string
	// configs holds the tsconfigs that have been read, and applying those that apply in each folder.
	configs  map[string]tsconfig
	applying map[string][]tsconfig
}

type nodePackage struct {
	Name, Source, Types, Module, Main string
	Exports, Imports                  targets
}

// targets holds the paths, best first, that each pattern with at most one "*" stands for.
type targets map[string][]string

// UnmarshalJSON reads "exports" or "imports". Conditions all lead to the same source, so they are only ordered.
func (t *targets) UnmarshalJSON(data []byte) error {
	var entries map[string]json.RawMessage
	_ = json.Unmarshal(data, &entries) // it may as well be a string or a list
	*t = targets{}
	for key, value := range entries {
		if strings.HasPrefix(key, ".") || strings.HasPrefix(key, "#") {
			(*t)[key] = leaves(value)
		}
	}
	if len(*t) == 0 {
		(*t)["."] = leaves(data)
	}
	return nil
}

// leaves returns the strings in a JSON value.
func leaves(data json.RawMessage) (found []string) {
	var one string
	if json.Unmarshal(data, &one) == nil && one != "" {
		return []string{one}
	}
	var list []json.RawMessage
	var conditions map[string]json.RawMessage
	if json.Unmarshal(data, &list) != nil && json.Unmarshal(data, &conditions) == nil {
		for _, key := range slices.Concat([]string{"source", "import", "default", "require", "types"}, slices.Sorted(maps.Keys(conditions))) {
			list = append(list, conditions[key])
			delete(conditions, key)
		}
	}
	for _, value := range list {
		found = append(found, leaves(value)...)
	}
	return found
}

// match returns the paths for specifier, from its own entry or else the pattern with the longest prefix.
func (t targets) match(specifier string) (paths []string) {
	if exact, ok := t[specifier]; ok {
		return exact
	}
	best, star := "", ""
	for pattern := range t {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(specifier, prefix)
		middle, ends := strings.CutSuffix(rest, suffix)
		if longer := len(prefix) - strings.Index(best, "*"); wild && starts && ends && (longer > 0 || longer == 0 && len(pattern) > len(best)) {
			best, star = pattern, middle
		}
	}
	for _, target := range t[best] {
		paths = append(paths, strings.ReplaceAll(target, "*", star))
	}
	return paths
}

func newNode(t *tree) nodeResolver {
	r := nodeResolver{t, map[string]nodePackage{}, map[string][]string{}, map[string]tsconfig{}, map[string][]tsconfig{}}
	for _, file := range t.paths {
		if content, ok := t.manifests[file]; ok && path.Base(file) == "package.json" {
			var pkg nodePackage
			_ = json.Unmarshal([]byte(content), &pkg) // a field of another type costs only itself
			if r.packages[path.Dir(file)] = pkg; pkg.Name != "" && !filename.IsTestSupport(file) {
				r.named[pkg.Name] = append(r.named[pkg.Name], path.Dir(file))
			}
		}
	}
	return r
}

func (r nodeResolver) imports(file, source string) (files []string) {
	for _, specifier := range specifiers(file, source) {
		specifier, _, _ = strings.Cut(specifier, "?") // a bundler's query
		if found := r.resolve(file, specifier); found != "" {
			files = append(files, found)
		}
	}
	return files
}

func isRelative(specifier string) bool {
	return strings.HasPrefix(specifier+"/", "./") || strings.HasPrefix(specifier+"/", "../")
}

func (r nodeResolver) resolve(from, specifier string) string {
	if isRelative(specifier) {
		target := path.Join(path.Dir(from), specifier)
		if strings.HasSuffix(specifier, "/") || strings.HasSuffix(specifier, ".") {
			return r.folder(from, target)
		}
		return r.fileOrFolder(from, target)
	}
	for _, config := range r.configsFor(path.Dir(from)) {
		for _, target := range config.candidates(specifier) {
			if found := r.fileOrFolder(from, target); found != "" {
				return found
			}
		}
	}
	own := ""
	for dir := range upwards(path.Dir(from)) {
		if _, ok := r.packages[dir]; ok {
			own = dir
			break
		}
	}
	if strings.HasPrefix(specifier, "#") {
		return r.sourceOf(from, own, r.packages[own].Imports.match(specifier))
	}
	dir, subpath, ok := r.member(from, specifier)
	switch pkg := r.packages[dir]; {
	case !ok:
		return ""
	case pkg.Exports != nil:
		return r.sourceOf(from, dir, pkg.Exports.match(subpath))
	case dir == own: // without "exports", its own name means a published package
		return ""
	case subpath == ".":
		return r.sourceOf(from, dir, append(pkg.entries(), "index"))
	}
	return r.sourceOf(from, dir, []string{subpath})
}

// member finds the repository's package that specifier is in, and the rest of it as "." or "./rest".
func (r nodeResolver) member(from, specifier string) (dir, subpath string, ok bool) {
	for name := range upwards(specifier) {
		if dirs := r.named[name]; dirs != nil {
			return nearest(dirs, from), "." + strings.TrimPrefix(specifier, name), true
		}
	}
	return "", "", false
}

func (pkg nodePackage) entries() []string {
	return slices.DeleteFunc([]string{pkg.Source, pkg.Module, pkg.Main, pkg.Types}, func(entry string) bool { return entry == "" })
}

// sourceOf returns the first of a package's targets that is in git. Most name what a build
// writes, and then it looks for the source: src/a.ts for dist/esm/a.js.
func (r nodeResolver) sourceOf(from, dir string, targets []string) string {
	for _, target := range targets {
		if found := r.fileOrIndex(from, path.Join(dir, target)); found != "" {
			return found
		}
	}
	for _, target := range targets {
		rest := path.Clean(target)
		if languageOf(rest) == javaScript {
			rest = strings.TrimSuffix(strings.TrimSuffix(rest, path.Ext(rest)), ".d")
		}
		for more := true; more; _, rest, more = strings.Cut(rest, "/") {
			for _, sources := range []string{"src", "source", "lib", "."} {
				if found := r.fileOrIndex(from, path.Join(dir, sources, rest)); found != "" {
					return found
				}
			}
		}
	}
	return ""
}

func (r nodeResolver) fileOrFolder(from, target string) string {
	if found := r.file(from, target); found != "" {
		return found
	}
	return r.folder(from, target)
}

func (r nodeResolver) fileOrIndex(from, target string) string {
	if found := r.file(from, target); found != "" {
		return found
	}
	return r.file(from, path.Join(target, "index"))
}

func (r nodeResolver) folder(from, dir string) string {
	if found := r.sourceOf(from, dir, r.packages[dir].entries()); found != "" {
		return found
	}
	return r.file(from, path.Join(dir, "index"))
}

var (
	untypedFirst = []string{"", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".d.ts", ".vue", ".svelte", ".json"}
	typedFirst   = slices.Concat([]string{".ts", ".tsx"}, untypedFirst)
	// typedAs are the sources that TypeScript takes a specifier's extension for.
	typedAs = map[string][]string{".js": {".ts", ".tsx", ".js", ".jsx", ".d.ts"}, ".jsx": {".tsx", ".jsx"}, ".mjs": {".mts", ".mjs", ".d.mts"}, ".cjs": {".cts", ".cjs", ".d.cts"}}
)

// file completes target's extension. Where both a.js and a.ts exist, each language means its own.
func (r nodeResolver) file(from, target string) string {
	endings := untypedFirst
	if strings.Contains(path.Ext(from), "ts") {
		endings = typedFirst
	} else if r.has(target) {
		return target
	}
	ext := path.Ext(target)
	for _, typed := range typedAs[ext] {
		if file := strings.TrimSuffix(target, ext) + typed; r.has(file) {
			return file
		}
	}
	for _, ending := range endings {
		if r.has(target + ending) {
			return target + ending
		}
	}
	return ""
}
