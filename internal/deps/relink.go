package deps

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Relink repairs dir, a tree copied from the checkout from into the worktree
// to. Absolute symlinks and pnpm's .bin shims that point into the checkout
// would run the old code, so they are pointed into the worktree. Relative
// symlinks that leave the checkout ("file:../lib") would dangle, so they become
// absolute. A Python environment's scripts and editable installs are moved too.
// All three paths are absolute.
func Relink(dir, from, to string) error {
	m := newMove(from, to)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			return m.relink(path)
		case entry.Type().IsRegular() && filepath.Base(filepath.Dir(path)) == ".bin":
			return m.rewriteShim(path)
		}
		return nil
	})
	if name, ok := within(to, dir); ok && err == nil && isVenv(dir) {
		err = m.repointVenv(filepath.Join(from, name), dir)
	}
	if err != nil {
		return fmt.Errorf("point the links in %s at the worktree: %w", dir, err)
	}
	return nil
}

// A move takes paths from a checkout to a worktree. Tools record the checkout
// as it was typed or with its symlinks resolved, so both spellings count.
type move struct {
	from, realFrom, to string
	inShim             *regexp.Regexp
}

func newMove(from, to string) move {
	m := move{from: filepath.Clean(from), realFrom: resolve(from), to: filepath.Clean(to)}
	roots := regexp.QuoteMeta(m.to) + "|" + regexp.QuoteMeta(m.from) + "|" + regexp.QuoteMeta(m.realFrom)
	m.inShim = regexp.MustCompile(`["':=\s](?:` + strings.ToValidUTF8(roots, ".") + `)/`)
	return m
}

// apply returns where an absolute path has moved to.
func (m move) apply(path string) string {
	// The worktree may itself be inside the checkout.
	if _, ok := within(m.to, path); ok {
		return path
	}
	for _, root := range []string{m.from, m.realFrom} {
		if rel, ok := within(root, path); ok {
			return filepath.Join(m.to, rel)
		}
	}
	return path
}

func (m move) relink(link string) error {
	old, err := os.Readlink(link)
	if err != nil {
		return err
	}
	target := old
	if filepath.IsAbs(old) {
		target = m.apply(old)
	} else if rel, ok := within(m.to, filepath.Dir(link)); ok && !filepath.IsLocal(filepath.Join(rel, old)) {
		target = m.apply(filepath.Join(m.realFrom, rel, old))
	}
	if target == old {
		return nil
	}
	return replacing(link, func() error { return os.Symlink(target, link) })
}

func (m move) rewriteShim(path string) error {
	const largestShim = 64 << 10
	info, err := os.Lstat(path)
	if err != nil || info.Size() > largestShim {
		return err
	}
	// Not text.Decode: every other byte is written back as it was.
	old, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(old, []byte("#!")) {
		return err
	}
	shim := m.inShim.ReplaceAllFunc(old, func(match []byte) []byte {
		return []byte(string(match[0]) + m.to + "/")
	})
	if bytes.Equal(shim, old) {
		return nil
	}
	// A new file, because the old one may be read-only or a hard link.
	if err := os.Remove(path); err != nil {
		return err
	}
	if err := os.WriteFile(path, shim, 0o600); err != nil {
		return err
	}
	return setAttributes(path, info)
}

// within returns path relative to root, if it is root or lies below it.
func within(root, path string) (string, bool) {
	rel, err := filepath.Rel(root, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// resolve makes path absolute and follows its symlinks, where it can.
func resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
