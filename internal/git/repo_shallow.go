package git

import (
	"os"
	"path/filepath"
)

// Shallow reports whether the clone lacks the parents of some of its commits.
func (r *Repo) Shallow() bool {
	_, err := os.Stat(filepath.Join(r.CommonDir, "shallow"))
	return err == nil
}
