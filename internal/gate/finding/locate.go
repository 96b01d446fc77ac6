package finding

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	changesFolder = regexp.MustCompile(`(?:\b(?:cd|pushd)|\s-[Cw]|--(?:prefix|cwd|dir|directory|workspace|filter|manifest-path))[ =]+(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))`)
	installed     = regexp.MustCompile(`/(?:node_modules|site-packages|\.cargo|rustc|pkg/mod|usr/(?:lib|include))/`)
	fileLike      = regexp.MustCompile(`^[^\s"'=]*(?:/[^\s/"']+|\.[A-Za-z]\w*)$`)
)

// relativeTo returns a function that takes root out of the paths in a text.
func relativeTo(root string) func(string) string {
	if root = strings.TrimSuffix(root, "/"); root == "" {
		return func(s string) string { return s }
	}
	// On macOS /tmp and /var are links into /private, and tools print either.
	short := strings.TrimPrefix(root, "/private")
	return strings.NewReplacer("file://"+root+"/", "", "/private"+short+"/", "", short+"/", "").Replace
}

// locate makes each File a path from the root, and drops the bare lines that name no file.
func locate(found []*finding, o Output) []*finding {
	// folders has, for each path as printed, the folders in which the tree has such a file.
	folders := map[string][]string{}
	for _, f := range found {
		f.paths = spellings(f)
		for _, p := range f.paths {
			folders[p] = nil
		}
	}
	tracked := make(map[string]bool, len(o.Files))
	for _, file := range o.Files {
		tracked[file] = true
		for rest, more := file, true; more; _, rest, more = strings.Cut(rest, "/") {
			if dirs, printed := folders[rest]; printed {
				folders[rest] = append(dirs, path.Clean(strings.TrimSuffix(file, rest)))
			}
		}
	}
	l := locator{relative: relativeTo(o.Root), tracked: tracked, folders: folders}
	for _, m := range changesFolder.FindAllStringSubmatch(o.Command, -1) {
		l.named = append(l.named, path.Clean(strings.TrimSuffix(l.relative(m[1]+m[2]+m[3]), "Cargo.toml")))
	}
	for rest := found; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].step == rest[0].step {
			n++
		}
		l.place(rest[:n])
		rest = rest[n:]
	}
	return slices.DeleteFunc(found, func(f *finding) bool {
		return f.bare && f.Rule == "" && f.Test == "" && !tracked[f.File] && !fileLike.MatchString(f.File)
	})
}

// spellings are the paths that a finding's file may have from the tool's folder.
func spellings(f *finding) (paths []string) {
	for _, p := range append(f.paths, f.File) {
		// Runners put a project's name before the path, and a path may have spaces too.
		for more, words := p != "", 0; more && words < 4 && (words == 0 || !f.bare); words++ {
			paths = append(paths, path.Clean(strings.TrimPrefix(p, "file://")))
			_, p, more = strings.Cut(p, " ")
			p = strings.TrimSpace(p)
		}
	}
	return paths
}

type locator struct {
	relative func(string) string
	tracked  map[string]bool
	folders  map[string][]string
	// named are the folders that the command changes to.
	named []string
}

// place locates the findings of one step.
func (l locator) place(found []*finding) {
	in := found[0].step
	known := l.named
	if in.dir != "" {
		known = []string{path.Clean(l.relative(in.dir + "/"))}
	}
	// Where nothing says in which folder the tool ran, it is the one that has most of the files that it names.
	votes, chosen := map[string]int{}, map[string]string{}
	for _, f := range found {
		for _, p := range f.paths {
			if _, counted := chosen[p]; !counted {
				chosen[p] = ""
				for _, dir := range l.folders[p] {
					votes[dir]++
				}
			}
		}
	}
	for p := range chosen {
		chosen[p] = l.fromRoot(p, known, in.name, votes)
	}
	for _, f := range found {
		if i := slices.IndexFunc(f.paths, func(p string) bool { return chosen[p] != "" }); i >= 0 {
			if f.File = chosen[f.paths[i]]; f.class {
				f.dropClass()
			}
		} else if f.File != "" {
			f.File = path.Clean(l.relative(f.File))
		}
	}
}

// fromRoot returns the tree's file that p stands for, or "" if there is none or it could be several.
func (l locator) fromRoot(p string, known []string, name string, votes map[string]int) string {
	if path.IsAbs(p) {
		if inside := l.relative(p); !path.IsAbs(inside) {
			return inside
		}
		// The tool saw the tree elsewhere, through a link or in a container.
		for rest, more := p, !installed.MatchString(p); more; _, rest, more = strings.Cut(rest, "/") {
			if l.tracked[rest] {
				return rest
			}
		}
		return ""
	}
	rank := func(dir string) int {
		switch {
		case slices.Contains(known, dir):
			return 3
		case name != "" && path.Base(dir) == path.Base(name), slices.ContainsFunc(known, func(k string) bool { return path.Base(k) == path.Base(dir) }):
			return 2
		case dir == ".":
			return 1
		}
		return 0
	}
	order := func(a, b string) int { return cmp.Or(rank(b)-rank(a), votes[b]-votes[a]) }
	dirs := l.folders[p]
	if strings.HasPrefix(p, "../") {
		for _, dir := range known {
			if file := path.Join(dir, p); l.tracked[file] {
				return file
			}
		}
	}
	if len(dirs) == 0 {
		return ""
	}
	best := slices.MinFunc(dirs, order)
	if slices.ContainsFunc(dirs, func(dir string) bool { return dir != best && order(dir, best) == 0 }) {
		return ""
	}
	return path.Join(best, p)
}
