package worktree

import (
	"context"
	"errors"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Stranded are edits inside submodules, which no commit of this repository can hold.
type Stranded struct {
	Submodules []string
	// Ref names a patch of the edits that applies at the repository's root.
	Ref string
}

// StrandedRef is where the stranded edits of the owner of ref are kept.
func StrandedRef(ref string) string { return ref + "-submodules" }

func isSubmoduleList(c git.Change) bool { return c.Path == ".gitmodules" || c.OldPath == ".gitmodules" }

// syncSubmodules fails as a set-up does, since the commit may be what is at fault.
func (s *Slot) syncSubmodules(ctx context.Context) error {
	if s.synced == s.at {
		return nil
	}
	err := s.tree.SyncSubmodules(ctx)
	if failure, ok := errors.AsType[*git.SubmoduleError](err); ok {
		return &SetupError{Command: "git submodule update --init " + text.Name(failure.Path), Exit: Exit{Code: 1}, Output: failure.Error()}
	}
	if err == nil {
		s.synced = s.at
	}
	return err
}

// scanSubmodules saves any edits inside submodules beside the owner's ref.
func (s *Slot) scanSubmodules(ctx context.Context, owner Owner) (git.SubmoduleScan, Stranded, error) {
	scan, err := s.tree.ScanSubmodules(ctx)
	if err != nil {
		return scan, Stranded{}, errors.Join(ErrBroken, err)
	}
	if len(scan.Edited) == 0 || owner.Ref == "" {
		return scan, Stranded{}, nil
	}
	stranded := Stranded{Submodules: scan.Edited, Ref: StrandedRef(owner.Ref)}
	return scan, stranded, s.pool.repo.SaveText(ctx, stranded.Ref, scan.Patch)
}
