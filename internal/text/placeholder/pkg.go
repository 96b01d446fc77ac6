package placeholder

import "path"

var manifests = []string{
	"package.json", "go.mod", "Cargo.toml", "pyproject.toml", "setup.py", "deno.json",
	"pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "mix.exs",
	"Package.swift", "pubspec.yaml",
}

// Pkg returns a function for Values.Pkg. It finds the nearest folder, at or above
// dir, that holds a manifest such as package.json or go.mod, and gives "." for
// the root. exists is asked about paths from the repository root. Nothing is
// remembered between calls, because a unit may add a manifest.
func Pkg(exists func(path string) bool) func(dir string) string {
	return func(dir string) string {
		for dir = path.Clean(dir); dir != path.Dir(dir); dir = path.Dir(dir) {
			for _, name := range manifests {
				if exists(path.Join(dir, name)) {
					return dir
				}
			}
		}
		return "."
	}
}
