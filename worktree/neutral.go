package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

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

// neutralEnv keeps an agent's own git from writing line ends that ours would then commit.
func (p *Pool) neutralEnv(ctx context.Context) []string {
	if value, _ := p.repo.Config(ctx, "bool", "core.autocrlf"); value == "true" { // "input" is no bool, and writes none
		return []string{"GIT_CONFIG_PARAMETERS='core.autocrlf=false'"}
	}
	return nil
}

// Fence returns the variables that keep an agent's git commands off the
// repository's branches, tags and stash.
func (s *Slot) Fence(ctx context.Context) ([]string, error) {
	return s.pool.repo.Fence(ctx, filepath.Join(s.pool.dir, "hooks"))
}
