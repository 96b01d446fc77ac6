package worktree

import (
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
)

// Provided lists the untracked paths that provisioning made. No snapshot takes them.
func (s *Slot) Provided() []string {
	if s.lease == nil {
		return nil
	}
	return slices.Clone(s.lease.Provided)
}

// walk visits what lies at or below an untracked path, a folder after its
// contents. It leaves out the caches inside, and returns them.
func (s *Slot) walk(root string, visit func(name string, stat *unix.Stat_t)) (caches []string) {
	var descend func(name string)
	descend = func(name string) {
		var stat unix.Stat_t
		full := filepath.Join(s.dir, name)
		if unix.Lstat(full, &stat) != nil {
			return
		}
		if isFolder(&stat) {
			found, _ := readFolder(full) // what cannot be read counts as removed
			for _, f := range found {
				if inner := entryName(name, f); s.pool.caches.HasInside(inner) {
					caches = append(caches, inner)
				} else {
					descend(inner)
				}
			}
		}
		visit(name, &stat)
	}
	if inPlace(filepath.Join(s.dir, root)) {
		descend(root)
	}
	return caches
}

// written is when an entry last changed. Package managers link files from a store, and each new link changes the inode.
func written(stat *unix.Stat_t) int64 {
	if !isFolder(stat) && stat.Nlink > 1 {
		return min(stat.Mtim.Nano(), stat.Ctim.Nano())
	}
	return stat.Ctim.Nano()
}

func describe(to io.Writer, name string, stat *unix.Stat_t) {
	if fmt.Fprint(to, name, "\x00", stat.Mode); !isFolder(stat) {
		fmt.Fprint(to, " ", stat.Size, stat.Ino, written(stat))
	}
}

// fingerprint changes when anything at or below root is added, removed or written, caches aside.
func (s *Slot) fingerprint(root string) uint64 {
	sum := fnv.New64a()
	s.walk(root, func(name string, stat *unix.Stat_t) { describe(sum, name, stat) })
	return sum.Sum64()
}

// fingerprintProvided records how the provided paths are now, for checkProvided.
func (s *Slot) fingerprintProvided() error {
	s.lease.Fingerprints = map[string]uint64{}
	for _, root := range s.lease.Provided {
		s.lease.Fingerprints[root] = s.fingerprint(root)
	}
	if s.ran = false; len(s.lease.Provided) > 0 {
		s.lease.Fingerprinted = s.awaitClockStep()
	}
	return s.keepEnv()
}

// checkProvided removes what commands have added to the provided paths, and
// returns those that they touched. One that they changed otherwise is removed
// whole, for the next Checkout to provide again.
func (s *Slot) checkProvided() (touched []string, err error) {
	if !s.ran {
		return nil, nil
	}
	var damaged []string
	for _, root := range s.lease.Provided {
		sum, added := fnv.New64a(), false
		s.noteReused(s.walk(root, func(name string, stat *unix.Stat_t) {
			// Of the folders, this removes only empty ones.
			if name != root && written(stat) >= s.lease.Fingerprinted && os.Remove(filepath.Join(s.dir, name)) == nil {
				added = true
			} else {
				describe(sum, name, stat)
			}
		})...)
		if sum.Sum64() != s.lease.Fingerprints[root] {
			damaged = append(damaged, root)
		} else if added {
			touched = append(touched, root)
		}
	}
	if remade, err := s.restoreEnv(); err != nil {
		return nil, err
	} else if remade {
		s.lease.Installed = ""
	}
	s.ran = false
	return append(touched, damaged...), s.invalidate(damaged)
}

// invalidate removes provided paths, and has the next provisioning make them again.
func (s *Slot) invalidate(names []string) error {
	if len(names) == 0 {
		return nil
	}
	l := s.lease
	copied, derived := setOf(l.Copied), setOf(l.Outputs)
	for _, name := range names {
		switch {
		case copied[name]:
			s.copied = false
		case !derived[name]:
			l.Installed = ""
		}
	}
	l.Derived = ""
	return s.removeProvided(names)
}

func (s *Slot) removeProvided(names []string) error {
	gone := setOf(names)
	s.lease.Provided = slices.DeleteFunc(s.lease.Provided, func(name string) bool { return gone[name] })
	// Saved first: after a crash, what is no longer provided is removed as untracked.
	if err := s.lease.save(); err != nil {
		return err
	}
	return s.remove(names...)
}

// An inventory is what is untracked in a worktree, to tell afterwards what a command made.
type inventory struct {
	taken int64
	names map[string]bool
	// overlays is the fingerprint of the Python environments beside it.
	overlays uint64
}

func (s *Slot) takeInventory() inventory {
	c := inventory{names: map[string]bool{}, overlays: s.fingerprint(s.envName())}
	for _, root := range s.lease.Provided {
		s.walk(root, func(name string, _ *unix.Stat_t) { c.names[name] = true })
	}
	c.taken = s.awaitClockStep()
	return c
}

// madeSince provides the untracked paths that are new since c. It returns the
// topmost new ones, inside provided folders too, and whether anything was written.
func (s *Slot) madeSince(c inventory) (made []string, wrote bool, err error) {
	d, err := s.files.compare()
	if err != nil {
		return nil, wrote, err
	}
	wrote = s.fingerprint(s.envName()) != c.overlays
	provided, above := setOf(s.lease.Provided), foldersAbove(s.lease.Provided)
	for queue := d.added; len(queue) > 0; queue = queue[1:] {
		root := queue[0]
		if above[root] && !provided[root] {
			found, _ := readFolder(filepath.Join(s.dir, root)) // it was read a moment ago
			for _, f := range found {
				queue = append(queue, entryName(root, f))
			}
			continue
		}
		cache, changed := s.isCache(root), false
		var fresh []string
		s.walk(root, func(name string, stat *unix.Stat_t) {
			changed = changed || !isFolder(stat) && written(stat) >= c.taken
			if !cache && !c.names[name] {
				for len(fresh) > 0 && isFolder(stat) && strings.HasPrefix(fresh[len(fresh)-1], name) {
					fresh = fresh[:len(fresh)-1]
				}
				fresh, changed = append(fresh, name), true
			}
		})
		wrote = wrote || changed && !deps.IsBytecode(root)
		if !cache {
			provided[root] = true
		}
		// A dependency folder takes too long to make for it to go with each new commit.
		if !deps.IsInstalled(s.dir, root, s.files.has) || c.names[root] {
			made = append(made, fresh...)
		}
	}
	s.lease.Provided = slices.Sorted(maps.Keys(provided))
	return made, wrote, nil
}
