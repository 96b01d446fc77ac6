package author

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A Project is the place that a PRD is for. It need not be a repository yet.
type Project struct {
	// Root is the top of the checkout, or else the folder that was opened.
	Root string
	// Prefix is the folder that was opened, from Root.
	Prefix string
	// Empty says that no code is committed.
	Empty bool

	head, stateDir string
}

// paperwork is what a repository holds before it has any code.
var paperwork = pattern(`(?i)(^|/)(readme|licen[cs]e|copying|\.git(ignore|attributes|keep)|\.editorconfig|ralph-fanout\.toml|ralph\.sh|prd[^/]*\.json|(progress|readme|licen[cs]e)\.txt|[^/]*\.md)$`)

// OpenProject looks at the project around dir.
func OpenProject(ctx context.Context, dir string) (Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Project{}, err
	}
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepository) {
		return Project{Root: dir, Empty: true}, nil
	} else if err != nil {
		return Project{}, err
	}
	defer repo.Close()
	p := Project{Root: repo.Root, Prefix: repo.Prefix, Empty: true, stateDir: repo.StateDir()}
	if p.head, err = repo.Resolve(ctx, "HEAD"); errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	files, err := repo.Files(ctx, p.head)
	p.Empty = !slices.ContainsFunc(files, func(e git.Entry) bool { return !paperwork().MatchString(e.Path) })
	return p, err
}
