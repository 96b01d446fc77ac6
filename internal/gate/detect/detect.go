// Package detect finds a project's gates in its Markdown and its manifests.
package detect

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A ReadFunc reads a file of a checkout or commit by its path from the root.
// The error for a missing file is fs.ErrNotExist.
type ReadFunc func(path string) ([]byte, error)

func (read ReadFunc) has(anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(file string) bool {
		_, err := read(file)
		return err == nil
	})
}

// in returns a ReadFunc for the paths from dir.
func (read ReadFunc) in(dir string) ReadFunc {
	return func(name string) ([]byte, error) { return read(path.Join(dir, name)) }
}

// A folder is where gates are looked for.
type folder struct {
	read ReadFunc
	// manager is its package manager, which a workspace above it may choose.
	manager func() string
}

type detector struct {
	file  string
	gates func(content string, in folder) ([]string, error)
	// A list that someone wrote is complete. A manifest speaks for one language.
	complete bool
}

var detectors = []detector{
	{"CLAUDE.md", writtenGates, true},
	{"AGENTS.md", writtenGates, true},
	{"package.json", nodeGates, false},
	{"go.mod", goGates, false},
	{"Cargo.toml", cargoGates, false},
	{"pyproject.toml", pythonGates, false},
	{"pytest.ini", olderPythonGates, false},
	{"setup.cfg", olderPythonGates, false},
	{"setup.py", olderPythonGates, false},
	{"tox.ini", olderPythonGates, false},
	{"requirements-dev.txt", olderPythonGates, false},
	{"requirements.txt", olderPythonGates, false},
}

// fallbacks count only where the detectors find nothing, and only the first that finds a gate.
var fallbacks = []detector{
	{"pom.xml", mavenGates, true},
	{"build.gradle.kts", gradleGates, true},
	{"build.gradle", gradleGates, true},
	{"settings.gradle.kts", gradleGates, true},
	{"settings.gradle", gradleGates, true},
	{"Gemfile", bundlerGates, true},
	{"composer.json", composerGates, true},
	{"GNUmakefile", makeGates, true},
	{"Makefile", makeGates, true},
	{"makefile", makeGates, true},
}

// Project returns the nearest folder at or above dir that holds a manifest
// or names gates. Both are from the repository's root, which is "".
func Project(read ReadFunc, dir string) string {
	for dir = path.Clean(dir); dir != "."; dir = path.Dir(dir) {
		commands, _, err := detect(read, dir, slices.Concat(detectors, fallbacks))
		if len(commands) > 0 || err != nil || read.in(dir).has("package.json", "pyproject.toml") {
			return dir
		}
	}
	return ""
}

// Gates finds the gates of the project in the folder dir: the Quality Commands of
// CLAUDE.md or AGENTS.md, or else those that its manifests imply. The root's own come
// first, then those of dir and of the folders above it. They all run at the root.
// source names the files that they came from. Finding none is no error.
func Gates(read ReadFunc, dir string) (commands []string, source string, err error) {
	if commands, source, err = detect(read, ".", detectors); len(commands) > 0 || err != nil {
		return commands, source, err
	}
	for dir = path.Clean(dir); dir != "."; dir = path.Dir(dir) {
		if commands, source, err = detect(read, dir, detectors); len(commands) == 0 && err == nil {
			dir = buildRoot(read, dir)
			commands, source, err = detect(read, dir, fallbacks)
		}
		if len(commands) > 0 || err != nil {
			return commands, source, err
		}
	}
	return detect(read, ".", fallbacks)
}

var (
	gradleBuilds   = []string{"build.gradle", "build.gradle.kts"}
	gradleSettings = []string{"settings.gradle", "settings.gradle.kts"}
)

// buildRoot returns the top of the Maven or Gradle build of which dir is a
// module, since a module may not build without its siblings. Otherwise it returns dir.
func buildRoot(read ReadFunc, dir string) string {
	top := dir
	for above := dir; above != "."; {
		above = path.Dir(above)
		pom, _ := read.in(above)("pom.xml") // often absent
		inMaven := read.in(dir).has("pom.xml") && strings.Contains(string(pom), "<module>"+strings.TrimPrefix(top, above+"/")+"<")
		inGradle := read.in(top).has(gradleBuilds...) && !read.in(top).has(gradleSettings...) && read.in(above).has(gradleSettings...)
		if inMaven || inGradle {
			top = above
		}
	}
	return top
}

func detect(root ReadFunc, dir string, detectors []detector) (commands []string, source string, err error) {
	var sources []string
	read := root.in(dir)
	here := folder{read, deps.Project{Read: root, Dir: dir}.Manager}
	for _, d := range detectors {
		data, err := read(d.file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var found []string
		if err == nil {
			found, err = d.gates(text.Decode(data), here)
		}
		if slices.Equal(found, []string{plainPytest}) && slices.ContainsFunc(commands, mentionsPytest.MatchString) {
			continue // an earlier file knows better how to run it
		}
		if err != nil {
			return nil, "", fmt.Errorf("cannot detect gates from %s: %w; fix the file, or name the gates with --gate", text.Name(path.Join(dir, d.file)), err)
		}
		if len(found) == 0 {
			continue
		}
		commands, sources = append(commands, found...), append(sources, path.Join(dir, d.file))
		if d.complete {
			break
		}
	}
	for i, command := range commands {
		commands[i] = deps.InDir(dir, command)
	}
	return commands, strings.Join(sources, ", "), nil
}

func writtenGates(content string, _ folder) ([]string, error) {
	return FromMarkdown(content), nil
}
