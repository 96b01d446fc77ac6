package imports

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/tailscale/hujson"
)

// A tsconfig is what a tsconfig.json or jsconfig.json says of specifiers, with all that it extends.
type tsconfig struct {
	// dir has the file itself, baseDir the one that set baseURL, and pathsDir the one that set paths.
	dir, baseDir, pathsDir string
	baseURL                string
	paths                  targets
	references             []string
}

// candidates are the paths, from the root, that a specifier which is not relative may stand for.
func (c tsconfig) candidates(specifier string) (paths []string) {
	join := func(dir, target string) string {
		if rest, ok := strings.CutPrefix(target, "${configDir}"); ok {
			return path.Join(c.dir, rest)
		}
		return path.Join(dir, target)
	}
	base := c.pathsDir
	if c.baseURL != "" {
		base = join(c.baseDir, c.baseURL)
	}
	for _, target := range c.paths.match(specifier) {
		paths = append(paths, join(base, target))
	}
	if c.baseURL != "" {
		paths = append(paths, path.Join(base, specifier))
	}
	return paths
}

// configsFor returns the nearest tsconfig, and those beside it that it refers to, as tsconfig.app.json is.
func (r nodeResolver) configsFor(dir string) []tsconfig {
	configs, known := r.applying[dir]
	if known {
		return configs
	}
	file := path.Join(dir, "tsconfig.json")
	if !r.has(file) {
		file = path.Join(dir, "jsconfig.json")
	}
	if r.has(file) {
		configs = []tsconfig{r.config(file)}
		for _, reference := range configs[0].references {
			if path.Dir(reference) == dir {
				configs = append(configs, r.config(reference))
			}
		}
	} else if dir != "." {
		configs = r.configsFor(path.Dir(dir))
	}
	r.applying[dir] = configs
	return configs
}

// config reads a tsconfig. One that does not parse says nothing, and the compiler reports it.
func (r nodeResolver) config(file string) tsconfig {
	c, known := r.configs[file]
	if known {
		return c
	}
	r.configs[file] = c // for one that extends itself
	var written struct {
		Extends         json.RawMessage
		References      []struct{ Path string }
		CompilerOptions struct {
			BaseURL string
			Paths   map[string][]string
		}
	}
	if plain, err := hujson.Standardize([]byte(r.manifests[file] + "\n")); err == nil {
		_ = json.Unmarshal(plain, &written) // a field of another type costs only itself
	}
	c.dir = path.Dir(file)
	inherit := func(from tsconfig) {
		if from.baseURL != "" {
			c.baseURL, c.baseDir = from.baseURL, from.baseDir
		}
		if from.paths != nil {
			c.paths, c.pathsDir = from.paths, from.pathsDir
		}
	}
	for _, extended := range leaves(written.Extends) {
		inherit(r.config(r.extended(file, extended)))
	}
	inherit(tsconfig{baseURL: written.CompilerOptions.BaseURL, baseDir: c.dir, paths: written.CompilerOptions.Paths, pathsDir: c.dir})
	for _, reference := range written.References {
		c.references = append(c.references, path.Join(c.dir, reference.Path))
	}
	r.configs[file] = c
	return c
}

// extended finds what a tsconfig extends, by its path or in a package of the repository.
func (r nodeResolver) extended(from, name string) string {
	target := path.Join(path.Dir(from), name)
	if dir, subpath, ok := r.member(from, name); ok && !isRelative(name) {
		target = path.Join(dir, cmp.Or(append(r.packages[dir].Exports.match(subpath), subpath)...))
	}
	for _, file := range []string{target, target + ".json", path.Join(target, "tsconfig.json")} {
		if r.has(file) {
			return file
		}
	}
	return ""
}
