package imports

import (
	"go/parser"
	"go/token"
	"path"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

// goPackages returns the files that importing each package, "dir/", brings in.
func goPackages(t *tree) map[string][]string {
	packages := map[string][]string{}
	for _, file := range t.paths {
		if languageOf(file) == golang && !strings.HasSuffix(file, "_test.go") {
			packages[path.Dir(file)+"/"] = append(packages[path.Dir(file)+"/"], file)
		}
	}
	return packages
}

type goResolver struct {
	packages map[string][]string
	// modules holds the folders that have each module path.
	modules map[string][]string
}

func newGo(t *tree, packages map[string][]string) goResolver {
	r := goResolver{packages, map[string][]string{}}
	for _, file := range t.paths {
		if path.Base(file) == "go.mod" {
			module := modfile.ModulePath([]byte(t.manifests[file]))
			r.modules[module] = append(r.modules[module], path.Dir(file))
		}
	}
	return r
}

// imports takes a test to import its own package. The other files of one package have no order.
func (r goResolver) imports(file, source string) (nodes []string) {
	add := func(dir string) {
		if r.packages[dir+"/"] != nil {
			nodes = append(nodes, dir+"/")
		}
	}
	if strings.HasSuffix(file, "_test.go") {
		add(path.Dir(file))
	}
	// A file with a syntax error still gives the imports before it.
	parsed, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly|parser.SkipObjectResolution)
	for _, spec := range parsed.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		for module := range upwards(imported) {
			if dirs := r.modules[module]; dirs != nil && module != "" {
				add(path.Join(nearest(dirs, file), strings.TrimPrefix(imported, module)))
				break
			}
		}
	}
	return nodes
}
