package imports

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Place is the project that a graph from another tool is to be laid over.
type Place struct {
	// Root is the checkout, and Dir the user's folder in it.
	Root, Dir string
	// Files are the commit's, of which the run is about Planned.
	Files, Planned []string
}

// Parse reads {"file": ["imported file"]}, as madge and `ruff analyze graph` print it.
func Parse(content string, p Place) (*Graph, error) {
	var written map[string][]string
	if err := json.Unmarshal([]byte(content), &written); err != nil {
		if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not JSON (%w)", 1+strings.Count(content[:max(0, bad.Offset-1)], "\n"), err)
		}
		return nil, errors.New(`it is not of the form {"file": ["imported file"]}`)
	}
	if len(written) == 0 {
		return nil, errors.New("it names no file")
	}
	from := func(dir, name string) string {
		name = strings.ReplaceAll(name, `\`, "/")
		if inside, ok := strings.CutPrefix(name, p.Root+"/"); ok {
			return path.Clean(inside)
		}
		return path.Join(dir, name)
	}
	dir, err := p.start(slices.Sorted(maps.Keys(written)), from)
	if err != nil {
		return nil, err
	}
	imports := make(map[string][]string, len(written))
	for name, imported := range written {
		for i := range imported {
			imported[i] = from(dir, imported[i])
		}
		imports[from(dir, name)] = append(imports[from(dir, name)], imported...)
	}
	return New(imports), nil
}

// start finds the folder at which names start. madge's start at its argument, which its output does not tell.
func (p Place) start(names []string, from func(dir, name string) string) (string, error) {
	const samples, tried = 200, 20
	byName, exists, planned := map[string][]string{}, map[string]bool{}, map[string]bool{}
	for _, file := range p.Files {
		exists[file] = true
	}
	for _, file := range p.Planned {
		planned[file], byName[path.Base(file)] = true, append(byName[path.Base(file)], file)
	}
	votes, sampled := map[string]int{}, 0
	for _, name := range names {
		name = from(".", name)
		alike := byName[path.Base(name)]
		for _, file := range alike {
			if dir, ok := strings.CutSuffix(file, "/"+name); ok {
				votes[dir]++
			}
		}
		if sampled += min(1, len(alike)); sampled == samples {
			break
		}
	}
	likely := slices.SortedFunc(maps.Keys(votes), func(a, b string) int { return cmp.Or(votes[b]-votes[a], strings.Compare(a, b)) })

	here := path.Clean(p.Dir)
	var best []string
	most := 0
	for _, dir := range slices.Concat([]string{here, "."}, likely[:min(tried, len(likely))]) {
		found, wanted := 0, false
		for _, name := range names {
			if file := from(dir, name); exists[file] {
				found, wanted = found+1, wanted || planned[file]
			}
		}
		if wanted && found > most {
			best, most = nil, found
		}
		if wanted && found == most {
			best = append(best, dir)
		}
	}
	switch {
	case best == nil:
		return "", fmt.Errorf("none of its files (%s) is among those to migrate", text.List(names))
	case len(best) > 1 && best[0] != here && best[0] != ".":
		return "", fmt.Errorf("its paths could start at any of %s, so have them start at the root, as with madge's --basedir", text.List(best))
	}
	return best[0], nil
}
