package deps

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

// Installed picks, from the untracked paths of the checkout at root, the folders
// that package managers have filled. Each ends in a slash.
func Installed(root string, untracked []string) []string {
	var found, eggs []string
	develop := false
	for _, entry := range untracked {
		name := strings.TrimSuffix(entry, "/")
		dir := filepath.Join(root, name)
		switch base := path.Base(name); {
		case base == "node_modules",
			base == "vendor" && (disk.Exists(dir, "composer/installed.json") || disk.Exists(dir, "bundle/ruby")),
			base == "bundle" && disk.Exists(dir, "ruby"),
			base == ".bundle" && disk.Exists(dir, "../Gemfile"): // it tells Bundler where the gems are
			found = append(found, name+"/")
		case path.Ext(base) == ".egg-info":
			eggs = append(eggs, name+"/")
		case base == ".tox" || base == ".nox" || disk.Exists(dir, "CACHEDIR.TAG") && !isVenv(dir): // their tools make them again
		case name != entry || path.Ext(base) == "" || base[0] == '.': // a file may be a link to an environment
			for _, env := range venvsIn(root, name, 2) {
				found = append(found, env+"/")
				develop = develop || len(disk.Glob(filepath.Join(root, env), "lib/*/site-packages/*.egg-link")) > 0
			}
		}
	}
	if develop { // `setup.py develop` keeps a package's metadata beside its sources
		found = append(found, eggs...)
	}
	slices.Sort(found)
	return found
}

// venvsIn finds virtual environments at name or up to depth folders below, as in .direnv/python-3.12.
func venvsIn(root, name string, depth int) (found []string) {
	dir := filepath.Join(root, name)
	if isVenv(dir) {
		return []string{name}
	}
	// Another checkout has its own environments.
	if info, err := os.Lstat(dir); depth == 0 || err != nil || !info.IsDir() || disk.Exists(dir, ".git") {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what cannot be read cannot be copied
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, venvsIn(root, name+"/"+entry.Name(), depth-1)...)
		}
	}
	return found
}

func isVenv(dir string) bool { return disk.Exists(dir, "pyvenv.cfg") }
