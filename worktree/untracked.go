package worktree

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// removeUntracked removes untracked paths, except what was provided and the caches.
func (s *Slot) removeUntracked(untracked []string) error {
	provided := setOf(s.lease.Provided)
	above := foldersAbove(s.lease.Provided)
	if s.caches == nil {
		s.caches = map[string]bool{}
	}
	var clean func(name string) error
	clean = func(name string) error {
		full := filepath.Join(s.dir, name)
		switch {
		case provided[name]:
			return nil
		case s.isCache(name):
			s.noteReused(name)
			s.caches[name] = true
			return nil
		case !strings.HasSuffix(name, "/") || !above[name] && !s.pool.caches.MayHold(name):
			return git.RemoveAll(full)
		}
		found, err := readFolder(full)
		for _, f := range found {
			err = errors.Join(err, clean(entryName(name, f)))
		}
		_ = unix.Rmdir(full) // unless something in it stays
		return err
	}
	for _, name := range untracked {
		if err := clean(name); err != nil {
			return err
		}
	}
	return nil
}

// readFolder reads a folder even if a command has made it unreadable.
func readFolder(full string) ([]fs.DirEntry, error) {
	if unix.Access(full, unix.R_OK|unix.X_OK) != nil {
		_ = unix.Chmod(full, folderMode) // a failure shows in the reading
	}
	return os.ReadDir(full)
}

// isCache reports whether an untracked path is a cache.
func (s *Slot) isCache(name string) bool { return s.pool.caches.Has(s.dir, name) }

// dropBytecode removes Python's cache beside files that changed. Python checks it
// by the source's size and its time in whole seconds, which a quick edit can leave the same.
func (s *Slot) dropBytecode(changed []string) error {
	folders := map[string]bool{}
	for _, name := range changed {
		if path.Ext(name) == ".py" {
			folders[path.Join(path.Dir(name), "__pycache__")] = true
		}
	}
	return s.remove(slices.DeleteFunc(slices.Collect(maps.Keys(folders)), s.files.has)...)
}

// removeSpecial removes and returns the pipes, sockets and devices at or below untracked paths, and
// opens folders that were made unreadable. Git lists neither, and waits for ever on a pipe called .gitignore.
func (s *Slot) removeSpecial(names []string) (removed []string, err error) {
	provided := setOf(s.lease.Provided)
	for queue := slices.Clone(names); len(queue) > 0 && err == nil; queue = queue[1:] {
		name, full := queue[0], filepath.Join(s.dir, queue[0])
		switch {
		case provided[name] || path.Base(name) == ".git":
		case !strings.HasSuffix(name, "/"):
			if info, _ := os.Lstat(full); info != nil && isSpecial(info.Mode()) && inPlace(full) {
				removed, err = append(removed, name), os.Remove(full)
			}
		case !s.isCache(name):
			var found []fs.DirEntry
			found, err = readFolder(full)
			for _, f := range found {
				if f.IsDir() || isSpecial(f.Type()) {
					queue = append(queue, entryName(name, f))
				}
			}
		}
	}
	return removed, err
}

func isSpecial(mode fs.FileMode) bool { return mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 }

// noteReused records something that a gate in the merger's worktree sees and a fresh clone would make anew.
func (s *Slot) noteReused(names ...string) {
	if s.role != Merge {
		return
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	for _, name := range names {
		s.pool.reused[name] = true
	}
}

// ReusedCaches lists the caches that have stayed in a Merge worktree from one list of
// gates to the next, and what set-up has derived there.
func (p *Pool) ReusedCaches() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.reused))
}
