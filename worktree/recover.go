package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// Recover saves what a killed process left in its worktrees, for the owners
// whose refs begin with prefix. It waits for that process's commands to die.
// Call it before Acquire: it takes a slot that has begun for a killed process's.
func (p *Pool) Recover(ctx context.Context, prefix string) error {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.calls.Done()
	for _, dir := range p.repo.OwnWorktrees() {
		if err := p.recoverSlot(ctx, dir, prefix); err != nil {
			return fmt.Errorf("save the edits left in %s: %w", dir, err)
		}
	}
	return nil
}

func (p *Pool) recoverSlot(ctx context.Context, dir, prefix string) error {
	// A supervisor ends its commands within 3 s of losing us.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		content, _ := os.ReadFile(leasePath(filepath.Dir(dir), slotNumber(dir)))
		if owner := parseRecord(content).Owner; owner == nil || !strings.HasPrefix(owner.Ref, prefix) {
			return nil
		}
		l, err := tryLease(filepath.Dir(dir), slotNumber(dir))
		if errors.Is(err, errTaken) && time.Now().Before(deadline) && ctx.Err() == nil {
			continue
		}
		if err != nil {
			return err
		}
		s := p.newSlot(l)
		s.dir = dir // the pool may have been elsewhere then
		err = s.saveLeftovers(ctx)
		s.close()
		return err
	}
}

func slotNumber(dir string) int {
	number, _ := strconv.Atoi(dir[strings.LastIndexByte(dir, '-')+1:]) // we chose the name
	return number
}

// Remove deletes the repository's worktrees that are not in use and hold no
// unsaved edits, wherever they are, and returns how many it deleted.
func (p *Pool) Remove() (int, error) {
	if err := p.enter(); err != nil {
		return 0, err
	}
	defer p.calls.Done()
	removed, busy := 0, false
	pools := map[string]bool{p.dir: true}
	for _, dir := range p.repo.OwnWorktrees() {
		l, err := tryLease(filepath.Dir(dir), slotNumber(dir))
		switch {
		case errors.Is(err, errTaken):
			busy = true
			continue
		case errors.Is(err, os.ErrNotExist):
			err = p.repo.RemoveWorktree(dir)
		case err == nil && (l.Owner != nil || l.Manual != nil):
			busy = true
			l.close()
			continue
		case err == nil:
			l.record = record{}
			err = errors.Join(p.removeWorktree(dir), l.save())
			l.close()
		}
		if err != nil {
			return removed, err
		}
		removed++
		pools[filepath.Dir(dir)] = true
	}
	// Deleting a lock's file admits a second holder, so they go only when all is still.
	for dir := range pools {
		if !busy && !anyTaken(dir) {
			if err := p.removeFolder(dir); err != nil {
				return removed, err
			}
		}
	}
	return removed, nil
}

// removeWorktree deletes the worktree in dir, and what is kept for it outside.
func (p *Pool) removeWorktree(dir string) error {
	return errors.Join(p.repo.RemoveWorktree(dir), git.RemoveAll(dir+".env"), git.RemoveAll(dir+".env.state"), git.RemoveAll(dir+".setup.log"))
}

// removeFolder removes a pool's folder, and git's records of the worktrees that a crash left half made there.
func (p *Pool) removeFolder(dir string) error {
	entries, _ := os.ReadDir(dir) // RemoveAll reports what matters
	for _, entry := range entries {
		if entry.IsDir() {
			if err := p.repo.RemoveWorktree(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return errors.Join(git.RemoveAll(dir), removeDepthFolders(dir))
}

func anyTaken(dir string) bool {
	for number := 0; ; number++ {
		if _, err := os.Stat(leasePath(dir, number)); err != nil {
			return false
		}
		l, err := tryLease(dir, number)
		if err != nil {
			return true
		}
		l.close()
	}
}

// saveLeftovers keeps the edits of an owner that never took its snapshot.
func (s *Slot) saveLeftovers(ctx context.Context) error {
	if s.lease.Owner == nil {
		return nil
	}
	// Without its base, the owner's run has been cleaned away.
	if _, err := s.pool.repo.Resolve(ctx, s.lease.Owner.Base); errors.Is(err, os.ErrNotExist) {
		s.lease.Owner = nil
		return s.lease.save()
	}
	_, err := s.saveEdits(ctx)
	// A snapshot that was cut short staged objects, which `git gc` may have pruned since.
	if err != nil && s.lease.Owner != nil && s.tree.Unstage(ctx, s.lease.Owner.Base) == nil {
		_, err = s.saveEdits(ctx)
	}
	if !errors.Is(err, ErrBroken) {
		return err
	}
	return nil
}
