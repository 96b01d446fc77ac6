package prd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var errTooLarge = errors.New("larger than the limit of 16 MB; split it into several PRDs")

var places = []string{
	"prd.json", "scripts/ralph/prd.json", "tasks/prd.json", "ralph/prd.json", ".ralph/prd.json", "plans/prd.json",
}

// Find returns the absolute path of the only PRD in the usual places under root. Where
// root has none, it looks under its folder dir and then under the folders above that.
func Find(root, dir string) (path string, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return "", err
	}
	path, err = find(root)
	for dir = filepath.Clean(dir); errors.Is(err, errNoPRD) && dir != "."; dir = filepath.Dir(dir) {
		path, err = find(filepath.Join(root, dir))
	}
	return path, err
}

var errNoPRD = errors.New("no PRD found")

func find(root string) (string, error) {
	var found []string
	var seen []fs.FileInfo
	for _, place := range places {
		info, err := os.Stat(filepath.Join(root, place))
		if errors.Is(err, fs.ErrPermission) {
			return "", fmt.Errorf("%w; fix its permissions, or name the PRD: ralph-fanout run PATH", err)
		}
		// A link to a PRD is not a second one.
		if err == nil && !info.IsDir() && !slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) {
			found, seen = append(found, place), append(seen, info)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%w (looked for %s); name one with `ralph-fanout run PATH`, or draft one with `ralph-fanout prd new \"what you want\"`",
			errNoPRD, strings.Join(places, ", "))
	case 1:
		return filepath.Join(root, found[0]), nil
	}
	return "", fmt.Errorf("found several PRDs (%s); name the one you mean, as in `ralph-fanout run %s`", strings.Join(found, ", "), found[0])
}

// Load returns the bytes of the PRD at path. Its errors name the file.
func Load(path string) ([]byte, error) {
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; name the PRD itself, such as prd.json", text.Name(path))
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%s is %w", text.Name(path), errTooLarge)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Should it have grown meanwhile, the extra byte makes Parse refuse it.
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}
