package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

// checkSpace fails unless another worktree of commit fits. The first commit's size stands for all.
func (p *Pool) checkSpace(ctx context.Context, commit string) error {
	p.measured.Do(func() {
		p.size, _ = p.repo.CheckoutSize(ctx, commit) // if git cannot read it, the checkout will say so
	})
	if err := disk.Need(p.dir, p.size+disk.Reserve); err != nil {
		return fmt.Errorf("not enough disk space: %w; free some, lower -j or --merge-jobs, or choose another disk with --worktree-dir", err)
	}
	return nil
}

// checkModes fails on a file system that would change the mode of every file that we commit.
func checkModes(dir string) error {
	file, err := os.CreateTemp(dir, "modes-")
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Close(), os.Remove(file.Name())); err == nil && info.Mode()&0o100 != 0 {
		return fmt.Errorf("the file system of %s keeps no file modes", dir)
	}
	return err
}
