package deps

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

type readFunc = func(path string) ([]byte, error)

type manager struct {
	name             string
	lockfiles        []string
	frozen, unlocked string
}

// npm comes last: its lockfile is the one most often left behind by accident.
var managers = []manager{
	{
		"pnpm", []string{"pnpm-lock.yaml"},
		// With no terminal to ask at, pnpm refuses to replace a copied node_modules.
		"pnpm install --frozen-lockfile --config.confirmModulesPurge=false",
		"pnpm install --no-lockfile --config.confirmModulesPurge=false",
	},
	{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install --no-lockfile"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install --no-save"},
	{
		"npm", []string{"package-lock.json", "npm-shrinkwrap.json"},
		"npm ci --no-audit --no-fund",
		"npm install --no-package-lock --no-audit --no-fund",
	},
}

type packageJSON struct {
	PackageManager       string
	Workspaces           json.RawMessage
	Dependencies         map[string]json.RawMessage
	DevDependencies      map[string]json.RawMessage
	OptionalDependencies map[string]json.RawMessage
	PeerDependencies     map[string]json.RawMessage
	// These take any value, as an install does.
	Name, Scripts, Main, Module, Types, Typings, Exports, Bin any
}

// readPackage reports false if there is no manifest that an install could use.
func readPackage(read readFunc) (pkg packageJSON, ok bool) {
	data, err := read("package.json")
	ok = err == nil && json.Unmarshal([]byte(text.Decode(data)), &pkg) == nil
	return pkg, ok
}

// PackageManager returns "npm", "pnpm", "yarn" or "bun": whichever the
// project's package.json or lockfile names, and npm when they don't.
func PackageManager(read func(path string) ([]byte, error)) string {
	pkg, _ := readPackage(read)
	return findManager(read, pkg).name
}

func findManager(read readFunc, pkg packageJSON) manager {
	name, _, _ := strings.Cut(pkg.PackageManager, "@")
	for _, m := range managers {
		if m.name == name {
			return m
		}
	}
	for _, m := range managers {
		if exists(read, m.lockfiles...) {
			return m
		}
	}
	if exists(read, "pnpm-workspace.yaml") {
		return managers[0]
	}
	return managers[len(managers)-1]
}

func nodeSetup(read readFunc) string {
	pkg, ok := readPackage(read)
	if !ok {
		return ""
	}
	m := findManager(read, pkg)
	locked := exists(read, m.lockfiles...)
	berry := m.name == "yarn" && isBerry(read, pkg)
	needs := len(pkg.Dependencies) + len(pkg.DevDependencies) + len(pkg.OptionalDependencies) + len(pkg.PeerDependencies)
	switch {
	case berry && locked:
		return "yarn install --immutable"
	case berry:
		// It cannot install without writing a lockfile.
		return ""
	case locked:
		return m.frozen
	case needs > 0 || pkg.Workspaces != nil || exists(read, "pnpm-workspace.yaml"):
		return m.unlocked
	}
	return ""
}

// isBerry tells Yarn 2 and later from Yarn 1, whose flags differ.
func isBerry(read readFunc, pkg packageJSON) bool {
	if version, ok := strings.CutPrefix(pkg.PackageManager, "yarn@"); ok {
		return !strings.HasPrefix(version, "1.")
	}
	lock, _ := read("yarn.lock")
	return strings.Contains("\n"+text.Decode(lock), "\n__metadata:") || exists(read, ".yarnrc.yml")
}

func uvSetup(read readFunc) string {
	data, err := read("pyproject.toml")
	if err != nil {
		return ""
	}
	if exists(read, "uv.lock") {
		return "uv sync --frozen"
	}
	var project struct {
		BuildSystem *struct{} `toml:"build-system"`
		Tool        struct{ UV *struct{} }
	}
	if toml.Unmarshal([]byte(text.Decode(data)), &project) != nil || project.Tool.UV == nil {
		return ""
	}
	// uv sync would write a lockfile.
	if project.BuildSystem != nil {
		return "uv venv --allow-existing && uv pip install --python .venv -e ."
	}
	return "uv venv --allow-existing && uv pip install --python .venv -r pyproject.toml"
}

func exists(read readFunc, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(file string) bool {
		_, err := read(file)
		return err == nil
	})
}
