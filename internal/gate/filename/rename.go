package filename

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// Renamed returns files, in the same order, under the names that changes gave
// them. A file that was deleted outright keeps its name.
func Renamed(files []string, changes []git.Change) []string {
	renamed := Renames(changes)
	files = slices.Clone(files)
	for i, file := range files {
		if to, ok := renamed[file]; ok {
			files[i] = to
		}
	}
	return files
}

// Renames maps old paths to new. Git misses the rename of a file that was
// mostly rewritten, so a deleted file is also paired with an added one of the
// same stem.
func Renames(changes []git.Change) map[string]string {
	renamed := map[string]string{}
	var deleted []string
	added := map[string][]string{} // by stem
	for _, c := range changes {
		switch c.Status {
		case 'R':
			renamed[c.OldPath] = c.Path
		case 'D':
			deleted = append(deleted, c.Path)
		case 'A':
			added[stem(c.Path)] = append(added[stem(c.Path)], c.Path)
		}
	}
	// Likelier pairs go first, so Button.js becomes Button.tsx and not Button.css.
	for _, likely := range []func(from, to string) bool{
		func(from, to string) bool { return path.Dir(from) == path.Dir(to) && IsSource(from) == IsSource(to) },
		func(from, to string) bool { return IsSource(from) == IsSource(to) },
		func(from, to string) bool { return path.Dir(from) == path.Dir(to) },
	} {
		for _, from := range deleted {
			candidates := added[stem(from)]
			i := slices.IndexFunc(candidates, func(to string) bool { return likely(from, to) })
			if i >= 0 && renamed[from] == "" {
				renamed[from] = candidates[i]
				added[stem(from)] = slices.Delete(candidates, i, i+1)
			}
		}
	}
	return renamed
}

// stem is a file's name without its extension. A name such as .env is all stem.
func stem(file string) string {
	name := path.Base(file)
	if s := strings.TrimSuffix(name, path.Ext(name)); s != "" {
		return s
	}
	return name
}
