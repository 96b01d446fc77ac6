package deps

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// A Project is the files from which a default set-up follows. Its methods
// return shell commands to run at the repository's root, or "" for none.
type Project struct {
	// Read takes a path from the repository's root.
	Read func(path string) ([]byte, error)
	// Files lists the tracked paths. Most projects never call for it.
	Files func() []string
	// Dir is the project's folder from the repository's root, and "" for the root.
	Dir string
}

// InDir returns a command that runs command in dir, a path from the current folder.
func InDir(dir, command string) string {
	if command == "" || path.Clean(dir) == "." {
		return command
	}
	// With ./, neither CDPATH nor a leading hyphen changes the meaning.
	return "(cd " + placeholder.Quote("./"+dir) + " && " + command + ")"
}

func (p Project) in(dir string) readFunc {
	return func(name string) ([]byte, error) { return p.Read(path.Join(dir, name)) }
}

// folders lists the root, the project's folder, and those between, from the top.
func (p Project) folders() []string {
	dirs := []string{path.Clean(p.Dir)}
	for dirs[0] != path.Dir(dirs[0]) {
		dirs = slices.Insert(dirs, 0, path.Dir(dirs[0]))
	}
	return dirs
}

func all(commands []string) string {
	return strings.Join(slices.DeleteFunc(commands, func(c string) bool { return c == "" }), " && ")
}

// Install returns the command that installs the dependencies. It never writes
// a lockfile, which would land with the next unit.
func (p Project) Install() string {
	var commands []string
	for _, w := range p.workspaces() {
		commands = append(commands, InDir(w.root.dir, nodeSetup(p.in(w.root.dir))))
	}
	var python bool
	for _, dir := range p.folders() {
		// A member of a uv workspace has no lockfile of its own.
		if command := uvSetup(p.in(dir)); command != "" && (!python || exists(p.in(dir), "uv.lock")) {
			commands, python = append(commands, InDir(dir, command)), true
		}
		if exists(p.in(dir), "composer.lock") && !slices.Contains(p.Files(), path.Join(dir, "vendor/autoload.php")) {
			// Without Composer, the gates are not PHP's or do not run on this machine.
			commands = append(commands, InDir(dir, "if command -v composer >/dev/null; then composer install --no-interaction; fi"))
		}
	}
	return all(commands)
}

// Lifecycle returns the command that runs the scripts that an install would run
// for the project's own packages, for a worktree whose dependencies were copied.
func (p Project) Lifecycle() string {
	var commands []string
	for _, w := range p.workspaces() {
		for _, pkg := range append(p.members(w), w.root) {
			for _, name := range w.lifecycle(pkg) {
				command := w.manager + " run " + name
				if installsHooks.MatchString(pkg.script(name)) {
					command = "HUSKY=0 LEFTHOOK=0 SKIP_INSTALL_SIMPLE_GIT_HOOKS=1 " + command
				}
				commands = append(commands, InDir(pkg.dir, command))
			}
		}
	}
	return all(commands)
}

var (
	installsHooks = regexp.MustCompile(`\b(husky|lefthook|simple-git-hooks|pre-commit install|core\.hooks[pP]ath)\b`)
	// These commands make nothing from the project's files, and some need the network.
	derivesNothing = regexp.MustCompile(`^$|^(echo|true|exit|test|cd|chmod|is-ci|:|\[)(\s[^>]*)?$|\bonly-allow\b|` +
		`\b(playwright|cypress|puppeteer browsers) install\b|^(npm|pnpm|yarn|bun)( --?\S+( \S+)?)* (install|ci|i)\b|^yarn$|\blerna bootstrap\b`)
	separator = regexp.MustCompile(`&&|\|\||;|\n`)
	// What a lifecycle script says when it builds its package.
	builds = regexp.MustCompile(`\b(build|compile|tsc|tsup|tsdown|unbuild|rollup|babel|preconstruct)\b`)

	scriptsOff = regexp.MustCompile(`(?m)^\s*(ignore-scripts\s*=\s*true|ignoreScripts:\s*true)`)
)

// lifecycle names the scripts of pkg that an install runs and that may derive something.
func (w workspace) lifecycle(pkg nodePackage) []string {
	names := []string{"preinstall", "install", "postinstall", "prepare"}
	switch {
	case w.ignoresScripts:
		return nil
	case w.berry:
		names = names[:3]
	case pkg.derives("install"):
		names = []string{"install", "prepare"} // "run install" includes its pre and post scripts
	}
	return slices.DeleteFunc(names, func(name string) bool { return !pkg.derives(name) })
}

func (pkg nodePackage) derives(script string) bool {
	return slices.ContainsFunc(separator.Split(pkg.script(script), -1), func(command string) bool {
		command = strings.Trim(command, "() \t\r")
		return !installsHooks.MatchString(command) && !derivesNothing.MatchString(command)
	})
}

func ignoresScripts(read readFunc) bool {
	return slices.ContainsFunc([]string{".npmrc", "pnpm-workspace.yaml"}, func(file string) bool {
		data, _ := read(file)
		return scriptsOff.MatchString(text.Decode(data))
	})
}

// Build returns the command that builds, dependencies first, the workspace
// packages that are used through untracked output and that no install builds.
func (p Project) Build() string {
	var commands []string
	for _, w := range p.workspaces() {
		commands = append(commands, p.build(w))
	}
	return all(commands)
}

func (p Project) build(w workspace) string {
	members := p.members(w)
	if len(members) == 0 || w.buildsOnInstall(w.root) {
		return ""
	}
	declared := func(pkg nodePackage) bool {
		return w.root.needs(pkg) || slices.ContainsFunc(members, func(other nodePackage) bool { return other.needs(pkg) })
	}
	// Where packages declare what they use, one that nobody declares is an
	// application, whose build no gate needs.
	tidy := slices.ContainsFunc(members, declared)
	files := slices.Sorted(slices.Values(p.Files()))
	var commands []string
	for _, pkg := range members {
		if tidy && !declared(pkg) || !pkg.usedThroughOutput(files, declared(pkg)) || w.buildsOnInstall(pkg) {
			continue
		}
		if own := w.buildCommand(pkg); own != "" {
			commands = append(commands, own)
		} else if whole := w.buildCommand(w.root); whole != "" {
			return whole
		}
	}
	return all(commands)
}

func (w workspace) buildCommand(pkg nodePackage) string {
	for _, name := range []string{"build", "compile"} {
		if pkg.script(name) != "" {
			return InDir(pkg.dir, w.manager+" run "+name)
		}
	}
	return ""
}

func (w workspace) buildsOnInstall(pkg nodePackage) bool {
	return slices.ContainsFunc(w.lifecycle(pkg), func(name string) bool {
		return builds.MatchString(pkg.script(name)) || pkg.script(name) == pkg.script("build")
	})
}

// usedThroughOutput reports whether an entry point of pkg is missing from the sorted files.
func (pkg nodePackage) usedThroughOutput(files []string, declared bool) bool {
	return slices.ContainsFunc(leaves([]any{pkg.Main, pkg.Module, pkg.Types, pkg.Typings, pkg.Exports, pkg.Bin}), func(entry string) bool {
		if entry == "index.js" && !declared {
			return false // what npm init writes, whether or not there is such a file
		}
		// An entry may be a pattern, a folder, or a file without its extension.
		start, _, pattern := strings.Cut(path.Join(pkg.dir, entry), "*")
		starts := func(prefix string) bool {
			i, _ := slices.BinarySearch(files, prefix)
			return i < len(files) && strings.HasPrefix(files[i], prefix)
		}
		_, tracked := slices.BinarySearch(files, start)
		return !tracked && !starts(start+"/") && !starts(start+".") && (!pattern || !starts(start))
	})
}

// leaves returns the strings in a JSON value.
func leaves(value any) (found []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, v := range value {
			found = append(found, leaves(v)...)
		}
	case map[string]any:
		for _, v := range value {
			found = append(found, leaves(v)...)
		}
	}
	return found
}
