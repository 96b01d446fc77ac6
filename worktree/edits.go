package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// fewPaths can be given to git one by one faster than it scans every file.
const fewPaths = 64

// edits are what commands have done to a worktree.
type edits struct {
	// paths are to be staged.
	paths []string
	// discarded and caches are as in a Snapshot.
	discarded, caches []string
	stranded          Stranded
	// more says that the worktree holds more than the paths and what may stay.
	more bool
}

// findEdits sorts all that differs from our index into what a commit takes and what it leaves out.
func (s *Slot) findEdits(ctx context.Context, owner Owner) (edits, error) {
	recased, err := s.tree.CaseRenames(ctx, owner.Base) // before Detach drops the index that knows
	if err != nil || s.tree.Detach(ctx, owner.Base) != nil {
		return edits{}, errors.Join(ErrBroken, err)
	}
	d := difference{added: []string{"./"}}
	if s.files != nil {
		if d, err = s.files.compare(); err != nil {
			return edits{}, errors.Join(ErrBroken, err)
		}
	}
	var found edits
	if found.discarded, err = s.removeSpecial(slices.Concat(d.changed, d.added)); err != nil {
		return edits{}, errors.Join(ErrBroken, err)
	}
	if len(recased)+len(d.recased) > 0 {
		if err := s.tree.StageCaseRenames(ctx, recased, d.recased); err != nil {
			return edits{}, err
		}
		s.forgetFiles()
	}
	modules, stranded, err := s.scanSubmodules(ctx, owner)
	if err != nil {
		return edits{}, err
	}
	provided, caches := setOf(s.lease.Provided), map[string]bool{}
	d.added = slices.DeleteFunc(d.added, func(name string) bool {
		if !provided[name] && s.isCache(name) {
			caches[name] = true
		}
		return provided[name] || caches[name]
	})
	scan, err := s.scan(ctx, d, modules.Named, s.pool.foldersOf(ctx, owner.Base))
	if err != nil {
		return edits{}, err
	}
	modified := setOf(scan.Modified)
	if i := slices.IndexFunc(found.discarded, func(name string) bool { return modified[name] }); i >= 0 {
		return edits{}, fmt.Errorf("%w: %s became a pipe or a device", ErrBroken, found.discarded[i])
	}

	tracked := s.trackedFolders(ctx, owner.Base, scan.Modified)
	found.stranded, found.paths = stranded, slices.Concat(scan.Modified, modules.Moved)
	for i, name := range slices.Concat(scan.Untracked, scan.Ignored) {
		// The disk may still spell a name as the index no longer does.
		if within(provided, name) || recased[name] != "" {
			continue
		}
		if cache := s.pool.caches.Holding(s.dir, name, tracked); cache != "" {
			caches[cache] = true
		} else if i >= len(scan.Untracked) {
			found.discarded = append(found.discarded, name)
		} else if folder := deps.FolderOf(s.dir, name, tracked); folder != "" {
			found.discarded = append(found.discarded, folder)
		} else {
			found.paths = append(found.paths, name)
		}
	}
	found.paths = slices.DeleteFunc(found.paths, func(name string) bool { return slices.Contains(owner.Drop, name) })
	taken := setOf(found.paths)
	found.more = len(d.missing) > 0 || slices.ContainsFunc(slices.Concat(d.changed, d.added), func(name string) bool { return !taken[name] })
	found.caches = slices.DeleteFunc(slices.Sorted(maps.Keys(caches)), func(name string) bool { return s.caches[name] })
	s.caches = caches
	return found, nil
}

// foldersOf tells the folders that commit holds.
func (p *Pool) foldersOf(ctx context.Context, commit string) func(folder string) bool {
	known := map[string]bool{}
	return func(folder string) bool {
		if _, asked := known[folder]; !asked {
			_, err := p.repo.Read(ctx, commit+":"+folder)
			known[folder] = err == nil
		}
		return known[folder]
	}
}

// trackedFolders tells the folders of base, and those that one of them may have been moved to.
func (s *Slot) trackedFolders(ctx context.Context, base string, modified []string) func(folder string) bool {
	inBase, moved := s.pool.foldersOf(ctx, base), map[string]bool{}
	for folder := range foldersAbove(modified) {
		if !inPlace(filepath.Join(s.dir, folder)) {
			moved[path.Base(folder)] = true
		}
	}
	return func(folder string) bool { return moved[path.Base(folder)] || inBase(folder) }
}

// scan asks git about the untracked paths, and about the rest if there is no listing. Any new
// repository among them is turned into plain files: project generators run `git init`, and
// git would record such a folder as a link to a commit that nobody has.
func (s *Slot) scan(ctx context.Context, d difference, submodules []string, tracked func(folder string) bool) (git.Scan, error) {
	var paths []string
	switch whole := s.files == nil || s.tree.HasSubmodules() || len(d.added) > fewPaths; {
	case !whole && len(d.added) == 0:
		return git.Scan{Modified: d.changed}, nil
	case !whole:
		for _, name := range d.added {
			paths = append(paths, strings.TrimSuffix(name, "/"))
		}
	}
	for provided := setOf(s.lease.Provided); ; {
		scan, err := s.tree.Scan(ctx, paths...)
		if s.files != nil {
			scan.Modified = d.changed
		}
		scan.Untracked = slices.DeleteFunc(scan.Untracked, func(name string) bool { return slices.Contains(submodules, strings.TrimSuffix(name, "/")) })
		nested := false
		for _, name := range scan.Untracked {
			if strings.HasSuffix(name, "/") && deps.FolderOf(s.dir, name, tracked) == "" && !within(provided, name) {
				nested = true
				err = errors.Join(err, git.RemoveAll(filepath.Join(s.dir, name, ".git")))
			}
		}
		if err != nil || !nested {
			return scan, err
		}
	}
}
