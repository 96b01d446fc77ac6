package deps

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	buildFile = regexp.MustCompile(`^(tsconfig.*\.json|settings\.gradle(\.kts)?|pom\.xml|Makefile|CMakeLists\.txt|Package\.swift|.*\.[cf]sproj)$`)
	// In quotes a path may have spaces.
	upwardPath = regexp.MustCompile(`"(?:\w+:)?(?:\./)?(\.\./[^"\n]+)"|(\.\./[^\s"'<>,;:()\[\]{}#*]+)`)
)

func namesPaths(file string) bool { return IsManifest(file) || buildFile.MatchString(path.Base(file)) }

// Beside lists the folders outside the checkout at root that its manifests
// and tracked links reach by a relative path, as "../lib" or "../../tools".
func Beside(root string, tracked, links []string) []string {
	found, seen := map[string]bool{}, map[string]bool{}
	var follow func(name string)
	read := func(file string) {
		content, _ := text.ReadFile(filepath.Join(root, file)) // unreadable, it names nothing
		for _, match := range upwardPath.FindAllStringSubmatch(content, -1) {
			if name := path.Join(path.Dir(file), match[1]+match[2]); disk.Exists(root, name) {
				follow(name)
			} else { // a pattern, or a command's first word
				follow(path.Join(path.Dir(file), strings.Fields(match[1] + match[2])[0]))
			}
		}
	}
	follow = func(name string) {
		parts := strings.Split(name, "/")
		up := slices.IndexFunc(parts, func(part string) bool { return part != ".." })
		if up <= 0 || up >= strings.Count(root, "/")+1 || seen[name] {
			return
		}
		seen[name] = true
		top := path.Join(parts[:up+1]...)
		// A way back into the checkout would have the gates test that.
		if _, holdsRoot := within(resolve(filepath.Join(root, top)), resolve(root)); holdsRoot || !disk.Exists(root, top) {
			return
		}
		found[top] = true
		// Cargo and npm find a dependency's own neighbours from the link, not from where it points.
		for _, dir := range slices.Compact([]string{top, name}) {
			entries, _ := os.ReadDir(filepath.Join(root, dir)) // it may be a file
			for _, entry := range entries {
				if namesPaths(entry.Name()) {
					read(path.Join(dir, entry.Name()))
				}
			}
		}
	}
	for _, file := range tracked {
		if namesPaths(file) {
			read(file)
		}
	}
	for _, link := range links {
		if target, err := os.Readlink(filepath.Join(root, link)); err == nil && !filepath.IsAbs(target) {
			follow(path.Join(path.Dir(link), target))
		}
	}
	return slices.Sorted(maps.Keys(found))
}
