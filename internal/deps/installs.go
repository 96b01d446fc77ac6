package deps

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// Installs is what the user's environments held at one time: for each folder, its entries and their versions.
type Installs map[string]map[string]string

// ReadInstalls looks at the Python package folders sites, and at where npm, cargo and go install programs for the user.
func ReadInstalls(sites []string) Installs {
	home := os.Getenv("HOME")
	gopath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), filepath.Join(home, "go")), ":")
	dirs := append(slices.Clone(sites), cmp.Or(os.Getenv("GOBIN"), filepath.Join(gopath, "bin")),
		filepath.Join(cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")), "bin"))
	if node := proc.Find("node"); node != "" {
		dirs = append(dirs, filepath.Join(cmp.Or(os.Getenv("npm_config_prefix"), filepath.Dir(filepath.Dir(resolve(node)))), "lib", "node_modules"))
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		dirs = append(dirs, filepath.Join(conda, "conda-meta"))
	}
	installs := Installs{}
	for _, dir := range dirs {
		installs[dir] = readEntries(dir)
	}
	return installs
}

func readEntries(dir string) map[string]string {
	found := map[string]string{}
	entries, _ := os.ReadDir(dir) // an absent folder holds nothing
	for _, entry := range entries {
		name := entry.Name()
		if name == "__pycache__" || name[0] == '.' {
			continue
		}
		// A folder's time changes when Python caches its bytecode, or an agent CLI updates itself.
		if info, err := entry.Info(); err == nil && (!entry.IsDir() || strings.HasSuffix(name, ".dist-info")) {
			found[name] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		} else {
			found[name] = "folder"
		}
	}
	return found
}

// Changed returns the paths of the entries that have been added, replaced or removed since.
func (in Installs) Changed() (paths []string) {
	for dir, before := range in {
		now := readEntries(dir)
		all := maps.Clone(now)
		maps.Copy(all, before)
		for name := range all {
			if before[name] != now[name] {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	slices.Sort(paths)
	return paths
}
