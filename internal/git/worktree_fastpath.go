package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"
)

// Most units only edit or add a few files, which no filter converts. Git
// would take three processes for that, each of which parses the whole index. The
// functions here return an error, and change nothing that git could not finish,
// whenever the case is any other.

const (
	maxFastFiles = 256
	maxFastBytes = 1 << 20
)

// converting are the attributes by which a file can differ from its blob.
var converting = []string{"text", "eol", "crlf", "filter", "ident", "working-tree-encoding"}

// fastIndex reads our index, provided that paths are stored as they are.
func (w *Worktree) fastIndex(ctx context.Context, commit string, paths []string) (*index, error) {
	if commit == "" || len(paths) > maxFastFiles || slices.ContainsFunc(paths, w.special) {
		return nil, errNeedsGit
	}
	x, err := readIndex(filepath.Join(w.gitDir, ownIndex), &w.buffer, len(commit)/2, paths)
	if err != nil {
		return nil, err
	}
	// The process remembers the attributes that it has read.
	if x.attributes != w.attributesOf {
		w.attributes.close()
		w.attributesOf = x.attributes
	}
	c := w.command("")
	w.attributes.dir, w.attributes.env = w.Dir, c.env
	w.attributes.args = slices.Concat(c.options, []string{"check-attr", "-z", "--stdin"}, converting)
	plain := true
	for _, name := range paths {
		if err := w.attributes.ask(ctx, name+"\x00", func(out *bufio.Reader) error {
			for i := range 3 * len(converting) {
				field, err := until(out, 0)
				if err != nil {
					return err
				}
				// Line ends are left alone in a file that has no carriage return, which the callers check.
				if attribute := converting[i/3]; i%3 == 2 && field != "unspecified" && field != "unset" {
					plain = plain && (attribute == "text" || attribute == "eol" && field == "lf")
				}
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	if !plain {
		return nil, errNeedsGit
	}
	return x, nil
}

// special reports whether a path may mean something to git, or lies behind a link or in no folder.
func (w *Worktree) special(name string) bool {
	folder := filepath.Join(w.Dir, path.Dir(name))
	resolved, _ := filepath.EvalSymlinks(folder)
	return resolved != folder || len(name) > 1000 || path.Clean(name) != name || !filepath.IsLocal(name) ||
		strings.Contains("/"+strings.ToLower(name), "/.git") || strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || r == '~' })
}

// stageFast is Stage for an index that holds commit.
func (w *Worktree) stageFast(ctx context.Context, commit string, paths []string) (tree string, err error) {
	x, err := w.fastIndex(ctx, commit, paths)
	if err != nil {
		return "", err
	}
	blobs := map[string]treeEntry{}
	for _, name := range paths {
		var stat unix.Stat_t
		full := filepath.Join(w.Dir, name)
		if unix.Lstat(full, &stat) != nil || plainMode(&stat) == 0 || stat.Size > maxFastBytes {
			return "", errNeedsGit
		}
		content, err := os.ReadFile(full)
		if err != nil || bytes.IndexByte(content, '\r') >= 0 {
			return "", errNeedsGit
		}
		id, err := w.repo.blobs.store(ctx, content)
		if err != nil {
			return "", err
		}
		blobs[name] = treeEntry{mode: fmt.Sprintf("%o", plainMode(&stat)), id: rawID(id)}
		x.set(name, id, &stat)
	}
	base, err := w.repo.ReadCommit(ctx, commit)
	if err != nil || len(paths) == 0 {
		return base.Tree, err
	}
	if tree, err = w.repo.replaceBlobs(ctx, base.Tree, blobs); err != nil {
		return "", err
	}
	return tree, x.write(filepath.Join(w.gitDir, ownIndex))
}

// switchFast is Switch.
func (w *Worktree) switchFast(ctx context.Context, to string, changes []Change) error {
	x, err := w.fastIndex(ctx, to, Paths(changes))
	if err != nil {
		return err
	}
	contents := make([][]byte, len(changes))
	room := int64(4 * maxFastBytes)
	for i, c := range changes {
		var stat unix.Stat_t
		if c.Status != 'A' && (unix.Lstat(filepath.Join(w.Dir, c.OldPath), &stat) != nil || plainMode(&stat) == 0 || x.mode(c.OldPath) != plainMode(&stat)) {
			return errNeedsGit
		}
		if c.Status == 'D' {
			continue
		}
		if permissions[c.Mode] == 0 || c.Status == 'M' && c.Mode != c.OldMode ||
			c.Status != 'M' && !errors.Is(unix.Lstat(filepath.Join(w.Dir, c.Path), &stat), unix.ENOENT) {
			return errNeedsGit
		}
		var size int64
		contents[i], size, err = w.repo.ReadStart(ctx, c.OID, room)
		if room -= size; err != nil || room < 0 || bytes.IndexByte(contents[i], '\r') >= 0 {
			return errNeedsGit
		}
	}
	for i, c := range changes {
		if c.Status == 'D' {
			continue
		}
		var stat unix.Stat_t
		full := filepath.Join(w.Dir, c.Path)
		if err := errors.Join(os.WriteFile(full, contents[i], permissions[c.Mode]), unix.Lstat(full, &stat)); err != nil {
			return err
		}
		x.set(c.Path, c.OID, &stat)
	}
	for _, c := range changes {
		if c.Status != 'D' && c.Status != 'R' {
			continue
		}
		if err := os.Remove(filepath.Join(w.Dir, c.OldPath)); err != nil {
			return err
		}
		x.remove(c.OldPath)
		for dir := path.Dir(c.OldPath); dir != "." && unix.Rmdir(filepath.Join(w.Dir, dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
	return x.write(filepath.Join(w.gitDir, ownIndex))
}

// permissions are those of a new file of each plain mode, before the umask.
var permissions = map[string]os.FileMode{"100644": 0o666, "100755": 0o777}
