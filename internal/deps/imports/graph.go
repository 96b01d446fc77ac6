// Package imports finds which files of a commit import which, and orders work by that.
package imports

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
)

// A Graph is the imports between a project's files, by their paths from the root. A Go package is a node
// of its own, "dir/", between its importers and its files, so that there are no more edges than imports.
type Graph struct {
	imports, importers map[string][]string
	// tests holds the test files by their subject, and subjects counts the other files that have it.
	tests    map[string][]string
	subjects map[string]int
}

// New makes a graph of what each file imports, and keeps the map.
func New(imports map[string][]string) *Graph {
	g := &Graph{imports: imports, importers: map[string][]string{}, tests: map[string][]string{}, subjects: map[string]int{}}
	for _, file := range slices.Sorted(maps.Keys(imports)) {
		imports[file] = distinct(imports[file], file)
		for _, imported := range imports[file] {
			g.importers[imported] = append(g.importers[imported], file)
		}
		if name := subject(file); filename.IsTest(file) {
			g.tests[name] = append(g.tests[name], file)
		} else {
			g.subjects[name]++
		}
	}
	return g
}

// distinct sorts files in place, and leaves out repeats and self.
func distinct(files []string, self string) []string {
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return file == self })
}

// Has reports whether the imports of file are known.
func (g *Graph) Has(file string) bool {
	_, ok := g.imports[file]
	return ok
}

// Imports returns the files that file imports, sorted.
func (g *Graph) Imports(file string) []string { return neighbours(g.imports, file) }

// Importers returns the files that import file, sorted.
func (g *Graph) Importers(file string) []string { return neighbours(g.importers, file) }

func neighbours(edges map[string][]string, file string) []string {
	var files []string
	for _, node := range edges[file] {
		if strings.HasSuffix(node, "/") {
			files = append(files, edges[node]...)
		} else {
			files = append(files, node)
		}
	}
	return distinct(files, file)
}

// Tests returns the test files that are named after file. They often import it only through an index.
func (g *Graph) Tests(file string) []string {
	if filename.IsTest(file) {
		return nil
	}
	name, dir := subject(file), path.Dir(file)
	return slices.DeleteFunc(slices.Clone(g.tests[name]), func(test string) bool {
		beside := path.Dir(test) == dir || path.Dir(test) == path.Join(dir, "__tests__") || path.Dir(test) == path.Join(dir, "tests")
		return languageOf(test) != languageOf(file) || !beside && g.subjects[name] > 1
	})
}

var testAffix = regexp.MustCompile(`^test_|[._-](test|spec)$`)

// subject is what Button.js and Button.spec.js have in common.
func subject(file string) string {
	return testAffix.ReplaceAllString(strings.TrimSuffix(path.Base(file), path.Ext(file)), "")
}
