// Package deps gives a worktree its dependencies: it copies them from the
// user's checkout, or names the command that installs them.
package deps

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

var manifests = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc",
	"pnpm-lock.yaml", "pnpm-workspace.yaml",
	"yarn.lock", ".yarnrc", ".yarnrc.yml",
	"bun.lock", "bun.lockb", "bunfig.toml",
	"pyproject.toml", "uv.lock", "uv.toml",
	// No default command installs from these, but the user's --setup may.
	"poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock", "setup.py", "setup.cfg",
	"go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
	"Gemfile", "Gemfile.lock", "composer.json", "composer.lock",
	"mix.exs", "mix.lock", "pubspec.yaml", "pubspec.lock",
}

// Names that projects also use for source, such as vendor and target, are left out.
var folders = []string{
	"node_modules", "bower_components", "jspm_packages", ".pnpm-store",
	".venv", "venv", "__pycache__", "__pypackages__",
	".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache",
}

// IsManifest reports whether file is a manifest or lockfile, whose change
// calls for running the set-up again.
func IsManifest(file string) bool {
	name := path.Base(file)
	return slices.Contains(manifests, name) ||
		strings.HasPrefix(name, "requirements") && path.Ext(name) == ".txt"
}

// IsFolder reports whether name is the usual base name of a dependency folder.
func IsFolder(name string) bool { return slices.Contains(folders, name) }

// FolderOf returns the dependency folder that name is or lies in, in the worktree at root,
// or "". Such a folder is never committed. One that tracked accepts is none, whatever its name.
func FolderOf(root, name string, tracked func(folder string) bool) string {
	end := 0
	for part := range strings.SplitAfterSeq(name, "/") {
		end += len(part)
		folder := strings.TrimSuffix(name[:end], "/")
		if (IsFolder(path.Base(folder)) || strings.HasSuffix(part, "/") && isVenv(filepath.Join(root, folder))) && !tracked(folder) {
			return name[:end]
		}
	}
	return ""
}

// installerPaths are what package managers make besides dependency folders, under names that projects may use for source.
var installerPaths = []string{"vendor", "deps", "Pods", ".bundle", ".dart_tool", ".husky", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", ".pnp.data.json"}

// IsInstalled reports whether an untracked path that set-up made is a package manager's work.
// A folder that tracked accepts is one of installerPaths only if it is hidden or its manager is in use.
func IsInstalled(root, name string, tracked func(folder string) bool) bool {
	for part := strings.TrimSuffix(name, "/"); part != "."; part = path.Dir(part) {
		dir, base := path.Split(part)
		if path.Ext(base) == ".egg-info" || IsManifest(base) || slices.Contains(installerPaths, base) &&
			(base[0] == '.' || !tracked(part) || len(disk.Glob(filepath.Join(root, dir), "Gemfile", "composer.json", "mix.exs", "Podfile")) > 0) {
			return true
		}
	}
	return FolderOf(root, name, tracked) != ""
}
