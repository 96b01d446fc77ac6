package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// ownName matches what a pool keeps in its folder.
var ownName = regexp.MustCompile(`^(hooks|\d+\.lock|(work|merge|spare|open)-(.*-)?\d+(\.[a-z.]+)?)$`)

// depthFolder is the name of a folder that only puts a pool deeper.
const depthFolder = "_"

// nested returns a folder in dir that is deep enough for the links to the
// folders beside a checkout, such as "../../lib", to stay in dir.
func nested(dir string, beside []string) string {
	depth := 1
	for _, name := range beside {
		depth = max(depth, strings.Count(name, "/"))
	}
	return filepath.Join(dir, strings.Repeat(depthFolder+"/", depth-1))
}

// linkBeside makes the relative paths that lead from the checkout to its neighbours lead there from every worktree.
func (p *Pool) linkBeside() error {
	for _, name := range p.beside {
		if ownName.MatchString(path.Base(name)) {
			continue
		}
		link, target := filepath.Join(p.dir, "worktree", name), filepath.Join(p.repo.Root, name)
		if old, err := os.Readlink(link); err == nil && old != target {
			_ = os.Remove(link) // or another process has
		}
		if err := os.Symlink(target, link); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("link %s beside the worktrees: %w", target, err)
		}
	}
	return nil
}

// removeDepthFolders removes the folders that nested put above a pool that is gone, unless another pool is there.
func removeDepthFolders(dir string) error {
	for ; filepath.Base(dir) == depthFolder; dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(filepath.Dir(dir)) // RemoveAll reports what matters
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink {
				return nil
			}
		}
		if err := os.RemoveAll(filepath.Dir(dir)); err != nil {
			return err
		}
	}
	return nil
}
