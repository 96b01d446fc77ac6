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
	"time"

	"golang.org/x/sys/unix"
)

// A listing is the tracked files of a worktree, each with its stamp from when it
// was as a checkout writes it. Comparing it with the disk finds what git's own
// scan does not: empty folders, pipes, permissions, hard links, and edits that a
// filter or a restored time would hide.
type listing struct {
	Root *entry
	// FoldCase is set on a file system that takes a and A for the same name.
	FoldCase bool

	dir     string
	watcher watcher
	// commands is how long commands have run since the last comparison.
	commands time.Duration
}

// quickCommands are those beside which a look at every file takes noticeable time.
const quickCommands = time.Second

// An entry is a file, a submodule or a folder.
type entry struct {
	Path string
	// Stamp is zero for a file that must be written again, and for a folder that must be read again.
	Stamp stamp
	// Children is nil unless it is a folder.
	Children  map[string]*entry
	Submodule bool
	// Respelled says that the commit spells its name in several ways, which FoldCase makes one.
	Respelled bool

	// sorted caches Children in the order of a checkout, in which the kernel finds them fastest.
	sorted []*entry
	// watched says that the file had its stamp when the watcher took it, and has not been touched since.
	watched bool
}

// A stamp changes with every write. No program can set back the time of an inode's last change.
type stamp struct {
	Changed, Size int64
	Inode         uint64
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{Changed: stat.Ctim.Nano(), Size: stat.Size, Inode: stat.Ino}
}

// folderMode is the permissions that a checkout gives to a folder or an executable file.
var folderMode = func() uint32 {
	mask := unix.Umask(0o022)
	unix.Umask(mask)
	return uint32(0o777 &^ mask)
}()

func isFolder(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

func newListing(dir string) *listing {
	_, err := os.Lstat(filepath.Join(dir, ".GIT"))
	return &listing{Root: &entry{Path: ".", Children: map[string]*entry{}}, FoldCase: err == nil, dir: dir}
}

func (l *listing) key(name string) string {
	if l.FoldCase {
		return strings.ToLower(name)
	}
	return name
}

// find returns nil for a path that is not tracked.
func (l *listing) find(name string) *entry {
	e := l.Root
	if name == "." {
		return e
	}
	for part := range strings.SplitSeq(strings.TrimSuffix(name, "/"), "/") {
		if e = e.Children[l.key(part)]; e == nil {
			return nil
		}
	}
	return e
}

func (l *listing) has(name string) bool { return l.find(name) != nil }

// add tracks a file, without a stamp, and reports whether that took a new folder.
func (l *listing) add(name string, submodule bool) (newFolder bool) {
	e, end := l.Root, -1
	for part := range strings.SplitSeq(name, "/") {
		if e.Children == nil {
			e.Children, newFolder = map[string]*entry{}, true
		}
		end += 1 + len(part)
		child := e.Children[l.key(part)]
		if child == nil {
			child = &entry{Path: name[:end]}
			e.Children[l.key(part)], e.sorted = child, nil
		}
		child.Respelled = child.Respelled || child.Path != name[:end]
		e = child
	}
	e.Stamp, e.Submodule = stamp{}, submodule
	return newFolder
}

// remove forgets a file, and reports whether it was the last of its folder.
func (l *listing) remove(name string) (lostFolder bool) {
	for ; name != "."; name, lostFolder = path.Dir(name), true {
		parent := l.find(path.Dir(name))
		if parent == nil {
			break
		}
		delete(parent.Children, l.key(path.Base(name)))
		if parent.Stamp, parent.sorted = (stamp{}), nil; len(parent.Children) > 0 || parent == l.Root {
			break
		}
	}
	return lostFolder
}

// trust records that a tracked file is now as a checkout writes it.
func (l *listing) trust(name string) {
	var stat unix.Stat_t
	if e := l.find(name); e != nil && e.Children == nil && unix.Lstat(filepath.Join(l.dir, name), &stat) == nil {
		e.Stamp, e.watched = stampOf(&stat), false
	}
}

// files calls visit for e, or for each file and submodule below it.
func (e *entry) files(visit func(*entry)) {
	if e.Children == nil {
		visit(e)
	}
	for _, child := range e.Children {
		child.files(visit)
	}
}

// A difference is how the disk differs from a listing.
type difference struct {
	// changed are the tracked files that were written, replaced or removed, and
	// missing the submodules that have no folder.
	changed, missing []string
	// added are the untracked paths in tracked folders. A folder's name ends in a slash.
	added []string
	// recased are the tracked files whose names now differ in letter case only.
	recased []string
}

// compare looks at every tracked file. It gives folders their permissions back, since git records none.
func (l *listing) compare() (d difference, err error) {
	var stat unix.Stat_t
	if err := unix.Lstat(l.dir, &stat); err != nil {
		return d, err
	}
	l.watcher.update()
	err = l.compareFolder(l.Root, &stat, &d)
	l.commands = 0
	return d, err
}

func (l *listing) compareFolder(folder *entry, stat *unix.Stat_t, d *difference) error {
	full := filepath.Join(l.dir, folder.Path)
	if mode := uint32(stat.Mode); mode&0o777 != folderMode { //nolint:unconvert // narrower on macOS
		if err := unix.Chmod(full, mode&unix.S_ISGID|folderMode); err != nil {
			return &fs.PathError{Op: "chmod", Path: full, Err: err}
		}
	}
	dir, err := os.OpenFile(full, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	var recased map[*entry]bool
	now := stampOf(stat)
	sameNames := now == folder.Stamp
	if !sameNames {
		before := len(d.added)
		if recased, err = l.readFolder(folder, dir, d); err != nil {
			return err
		}
		if folder.Stamp = now; len(d.added) > before {
			folder.Stamp = stamp{}
		}
	}
	fd := int(dir.Fd())
	if folder.sorted == nil {
		folder.sorted = slices.SortedFunc(maps.Values(folder.Children), func(a, b *entry) int { return strings.Compare(a.Path, b.Path) })
	}
	for _, e := range folder.sorted {
		if sameNames && e.watched && e.Stamp != (stamp{}) {
			continue
		}
		// Before the look, so that no write falls between the two.
		e.watched = e.watched || !e.isFolder() && !l.FoldCase && l.commands < quickCommands && l.watcher.add(full+"/"+path.Base(e.Path), e)
		var now unix.Stat_t
		err := unix.Fstatat(fd, path.Base(e.Path), &now, unix.AT_SYMLINK_NOFOLLOW)
		switch {
		case recased[e]:
			e.files(func(file *entry) { d.recased = append(d.recased, file.Path) })
		case err != nil && !errors.Is(err, unix.ENOENT):
			return &fs.PathError{Op: "lstat", Path: filepath.Join(l.dir, e.Path), Err: err}
		case err != nil || isFolder(&now) != e.isFolder():
			e.files(d.note)
		case e.Children != nil:
			if err := l.compareFolder(e, &now, d); err != nil {
				return err
			}
		case !e.Submodule && stampOf(&now) != e.Stamp:
			d.note(e)
		}
	}
	return nil
}

func (e *entry) isFolder() bool { return e.Children != nil || e.Submodule }

func (d *difference) note(e *entry) {
	if e.watched = false; e.Submodule {
		d.missing = append(d.missing, e.Path)
	} else {
		d.changed = append(d.changed, e.Path)
	}
}

// readFolder notes the names that folder does not track, and returns the entries that are spelled otherwise now.
func (l *listing) readFolder(folder *entry, dir *os.File, d *difference) (recased map[*entry]bool, err error) {
	found, err := dir.ReadDir(-1)
	recased = map[*entry]bool{}
	for _, f := range found {
		e := folder.Children[l.key(f.Name())]
		if e != nil && !e.Respelled && path.Base(e.Path) != f.Name() {
			recased[e] = true
		} else if e != nil && e.isFolder() == f.IsDir() || folder == l.Root && f.Name() == ".git" {
			continue
		}
		d.added = append(d.added, entryName(folder.Path, f))
	}
	return recased, err
}

// entryName ends in a slash for a folder.
func entryName(dir string, f fs.DirEntry) string {
	if f.IsDir() {
		return path.Join(dir, f.Name()) + "/"
	}
	return path.Join(dir, f.Name())
}
