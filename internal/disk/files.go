package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether anything is at the path that parts make up, even a broken link.
func Exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// Glob lists what matches below dir, whose own name is no pattern. The patterns must be well formed.
func Glob(dir string, patterns ...string) (found []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			found = append(found, filepath.Join(dir, name))
		}
	}
	return found
}
