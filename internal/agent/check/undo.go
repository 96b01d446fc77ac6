package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	// heartbeatFile is written while gates run. After a kill, its time tells what they
	// did from what the agent has done since.
	heartbeatFile = "heartbeat"
	pulseInterval = 100 * time.Millisecond

	undoTimeout = time.Minute
)

// prepareUndo notes that gates are about to run on tree. undo returns the worktree to it.
func (c *checker) prepareUndo(ctx context.Context, tree string) (undo func() error, err error) {
	touch := func() error { return os.WriteFile(filepath.Join(c.dir, heartbeatFile), []byte{'.'}, 0o600) }
	if err := errors.Join(touch(), updateMemory(c.dir, func(m *memory) { m.Running = tree })); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick := time.Tick(pulseInterval); ; {
			select {
			case <-tick:
				_ = touch() // an older heartbeat only leaves more files behind
			case <-done:
				return
			}
		}
	})
	return func() error {
		close(done)
		beating.Wait()
		_ = touch() // likewise
		return c.undo(ctx, tree, func(string) bool { return true })
	}, nil
}

// recoverKilled undoes what the gates of a killed check did. A path that has
// changed since its last heartbeat may be the agent's work, and stays as it is.
func (c *checker) recoverKilled(ctx context.Context) error {
	tree := loadMemory(c.dir).Running
	if tree == "" {
		return nil
	}
	heartbeat, _ := changed(filepath.Join(c.dir, heartbeatFile))
	return c.undo(ctx, tree, func(name string) bool {
		// A deletion shows in the nearest folder that is left, and a move in the folder that moved.
		for found := false; ; name = filepath.Dir(name) {
			if found && (name == "." || c.scratch().Has(ctx, tree, name)) {
				return true
			}
			when, exists := changed(filepath.Join(c.Worktree, name))
			if exists && !when.Before(heartbeat) || !exists && name == "." {
				return false
			}
			found = found || exists
		}
	})
}

// changed is the time of the last change to a file's inode, which mv and touch cannot set back.
func changed(path string) (when time.Time, exists bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}, false
	}
	return time.Unix(stat.Ctim.Unix()), true
}

// undo returns the paths that byGates accepts to what tree holds. It runs to its
// end even when the check is interrupted.
func (c *checker) undo(ctx context.Context, tree string, byGates func(name string) bool) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	// Also after an error: a second try could take the agent's next edits for litter.
	defer func() { err = errors.Join(err, updateMemory(c.dir, func(m *memory) { m.Running = "" })) }()

	d, err := c.damage(ctx, tree, byGates)
	if err != nil || len(d.added)+len(d.edited) == 0 {
		return err
	}
	// An agent that left the check in the background may have written some of these itself.
	copies, err := os.MkdirTemp(c.dir, "undone-")
	if err != nil {
		return err
	}
	if err := errors.Join(c.scratch().Export(ctx, d.tree, d.present, copies), c.scratch().Export(ctx, tree, d.edited, c.Worktree)); err != nil {
		return err
	}
	c.notes = append(c.notes, fmt.Sprintf("Changed while the gates ran, and now undone: %s. If that was your own edit, or you need the result, copies are in %s.\n",
		text.List(slices.Concat(d.edited, d.added)), copies))
	if len(d.edited) > 0 {
		// An edited .gitignore may have hidden litter, or exposed what is none.
		earlier := d.added
		if d, err = c.damage(ctx, tree, func(name string) bool { return slices.Contains(earlier, name) || byGates(name) }); err != nil {
			return err
		}
	}
	return c.remove(d.added)
}

// damage is how the worktree has come to differ from the tree that the gates started on.
type damage struct {
	tree string
	// edited includes the deleted, and present is all but those.
	added, edited, present []string
}

func (c *checker) damage(ctx context.Context, before string, byGates func(string) bool) (d damage, err error) {
	if d.tree, err = c.tree(ctx); err != nil || d.tree == before {
		return d, err
	}
	changes, err := c.scratch().Changes(ctx, before, d.tree)
	for _, change := range changes {
		if change.Status != 'A' && byGates(change.OldPath) {
			d.edited = append(d.edited, change.OldPath)
		}
		if change.Status != 'D' && byGates(change.Path) {
			d.present = append(d.present, change.Path)
			if change.Status == 'A' || change.Status == 'R' {
				d.added = append(d.added, change.Path)
			}
		}
	}
	return d, err
}

// remove deletes files, and the folders that this empties.
func (c *checker) remove(names []string) error {
	root, err := os.OpenRoot(c.Worktree)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		err = errors.Join(err, root.Remove(name))
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if root.Remove(dir) != nil {
				break
			}
		}
	}
	return err
}
