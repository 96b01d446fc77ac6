package deps

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

type nodePackage struct {
	packageJSON
	dir string // from the repository's root
}

func (pkg nodePackage) script(name string) string {
	scripts, _ := pkg.Scripts.(map[string]any)
	command, _ := scripts[name].(string)
	return strings.TrimSpace(command)
}

func (pkg nodePackage) needs(other nodePackage) bool {
	name, _ := other.Name.(string)
	return pkg.Dependencies[name] != nil || pkg.DevDependencies[name] != nil ||
		pkg.OptionalDependencies[name] != nil || pkg.PeerDependencies[name] != nil
}

// A workspace is what one install covers: a package, and the members it may have.
type workspace struct {
	root                  nodePackage
	patterns              []string
	manager               string
	berry, ignoresScripts bool
}

// workspaces returns those at and above the project's folder, from the top.
func (p Project) workspaces() []workspace {
	var found []workspace
	for _, dir := range p.folders() {
		read := p.in(dir)
		pkg, ok := readPackage(read)
		if !ok || slices.ContainsFunc(found, func(w workspace) bool { return w.includes(dir) }) {
			continue
		}
		name := findManager(read, pkg).name
		found = append(found, workspace{
			root: nodePackage{pkg, dir}, patterns: memberPatterns(read, pkg),
			manager: name, berry: name == "yarn" && isBerry(read, pkg), ignoresScripts: ignoresScripts(read),
		})
	}
	return found
}

// Manager returns the package manager of the project, which may be a member of a workspace above it.
func (p Project) Manager() string {
	if found := p.workspaces(); len(found) > 0 {
		return found[len(found)-1].manager
	}
	return PackageManager(p.in(p.Dir))
}

// memberPatterns finds none in a file that does not parse, which the install reports.
func memberPatterns(read readFunc, pkg packageJSON) []string {
	var list struct{ Packages []string }
	if data, err := read("pnpm-workspace.yaml"); err == nil {
		_ = yaml.Unmarshal([]byte(text.Decode(data)), &list)
	} else if json.Unmarshal(pkg.Workspaces, &list.Packages) != nil {
		_ = json.Unmarshal(pkg.Workspaces, &list)
	}
	return list.Packages
}

func (w workspace) includes(dir string) bool {
	if w.root.dir != "." {
		var below bool
		if dir, below = strings.CutPrefix(dir, w.root.dir+"/"); !below {
			return false
		}
	}
	included := false
	for _, pattern := range w.patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := doublestar.Match(path.Clean(pattern), dir); ok {
			if negated {
				return false
			}
			included = true
		}
	}
	return included && dir != "." && !slices.Contains(strings.Split(dir, "/"), "node_modules")
}

// members returns the packages of w other than its root, each after those it depends on.
func (p Project) members(w workspace) []nodePackage {
	if len(w.patterns) == 0 {
		return nil
	}
	var found []nodePackage
	for _, file := range p.Files() {
		if path.Base(file) != "package.json" || !w.includes(path.Dir(file)) {
			continue
		}
		if pkg, ok := readPackage(p.in(path.Dir(file))); ok {
			found = append(found, nodePackage{pkg, path.Dir(file)})
		}
	}
	var ordered []nodePackage
	seen := map[string]bool{}
	var visit func(nodePackage)
	visit = func(pkg nodePackage) {
		if seen[pkg.dir] {
			return
		}
		seen[pkg.dir] = true
		for _, other := range found {
			if pkg.needs(other) {
				visit(other)
			}
		}
		ordered = append(ordered, pkg)
	}
	for _, pkg := range found {
		visit(pkg)
	}
	return ordered
}
