package git

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// A treeEntry is one record of a tree object. The zero value is an absent one.
type treeEntry struct {
	mode, name string
	id         string // raw bytes
}

const treeMode = "40000"

// compareEntries is git's order, in which a folder's name ends in a slash.
func compareEntries(a, b treeEntry) int {
	return strings.Compare(a.sortKey(), b.sortKey())
}

func (e treeEntry) sortKey() string {
	if e.mode == treeMode {
		return e.name + "/"
	}
	return e.name
}

// readTree returns the entries of a tree in git's order; id "" is the empty tree.
func (r *Repo) readTree(ctx context.Context, id string) ([]treeEntry, error) {
	if id == "" {
		return nil, nil
	}
	content, err := r.Read(ctx, id)
	if err != nil {
		return nil, err
	}
	size := len(id) / 2
	entries := make([]treeEntry, 0, len(content)/(size+16))
	for rest := string(content); rest != ""; rest = rest[size:] {
		var e treeEntry
		e.mode, rest, _ = strings.Cut(rest, " ")
		e.name, rest, _ = strings.Cut(rest, "\x00")
		if len(rest) < size {
			return nil, errors.New("git tree " + id + " is corrupt")
		}
		e.id = rest[:size]
		entries = append(entries, e)
	}
	return entries, nil
}

// writeTree stores entries, which are in git's order.
func (r *Repo) writeTree(ctx context.Context, entries []treeEntry) (string, error) {
	content := make([]byte, 0, 64*len(entries))
	for _, e := range entries {
		content = append(append(content, e.mode...), ' ')
		content = append(append(append(content, e.name...), 0), e.id...)
	}
	return r.trees.store(ctx, content)
}

func hexID(raw string) string { return hex.EncodeToString([]byte(raw)) }

func rawID(id string) string {
	raw, _ := hex.DecodeString(id) // ids come from git
	return string(raw)
}

// lookup finds the file or folder called name.
func lookup(entries []treeEntry, name string) (index int, found bool) {
	for _, mode := range []string{"", treeMode} {
		if i, ok := slices.BinarySearchFunc(entries, treeEntry{mode: mode, name: name}, compareEntries); ok {
			return i, true
		}
	}
	return 0, false
}

func entryNamed(entries []treeEntry, name string) treeEntry {
	if i, ok := lookup(entries, name); ok {
		return entries[i]
	}
	return treeEntry{}
}

// replace puts e in the place of the entry called name; a zero e only removes.
func replace(entries []treeEntry, name string, e treeEntry) []treeEntry {
	if i, ok := lookup(entries, name); ok {
		entries = slices.Delete(entries, i, i+1)
	}
	if e == (treeEntry{}) {
		return entries
	}
	i, _ := slices.BinarySearchFunc(entries, e, compareEntries)
	return slices.Insert(entries, i, e)
}

// ReplaceFile returns tree with new content in a file that it already holds.
func (r *Repo) ReplaceFile(ctx context.Context, tree, path string, content []byte) (string, error) {
	id, err := r.blobs.store(ctx, content)
	if err != nil {
		return "", err
	}
	return r.replaceBlobs(ctx, tree, map[string]treeEntry{path: {id: rawID(id)}})
}

// replaceBlobs returns tree with the given files, by path. One without a mode must be there, and keeps its own.
func (r *Repo) replaceBlobs(ctx context.Context, tree string, files map[string]treeEntry) (string, error) {
	entries, err := r.readTree(ctx, tree)
	if err != nil {
		return "", err
	}
	folders := map[string]map[string]treeEntry{}
	for path, file := range files {
		name, rest, nested := strings.Cut(path, "/")
		old := entryNamed(entries, name)
		switch {
		case old.mode == "" && file.mode == "", old.mode != "" && nested != (old.mode == treeMode):
			return "", fmt.Errorf("%s in the tree %s: %w", path, tree, fs.ErrNotExist)
		case !nested:
			entries = replace(entries, name, treeEntry{name: name, mode: cmp.Or(file.mode, old.mode), id: file.id})
		case folders[name] == nil:
			folders[name] = map[string]treeEntry{rest: file}
		default:
			folders[name][rest] = file
		}
	}
	for name, inner := range folders {
		id, err := r.replaceBlobs(ctx, hexID(entryNamed(entries, name).id), inner)
		if err != nil {
			return "", err
		}
		entries = replace(entries, name, treeEntry{name: name, mode: treeMode, id: rawID(id)})
	}
	return r.writeTree(ctx, entries)
}

// RestorePaths returns tree with paths as they are in the tree from, present or absent.
func (r *Repo) RestorePaths(ctx context.Context, tree, from string, paths []string) (string, error) {
	for _, path := range paths {
		entries, err := r.restorePath(ctx, tree, from, path)
		if err != nil {
			return "", err
		}
		if tree, err = r.writeTree(ctx, entries); err != nil {
			return "", err
		}
	}
	return tree, nil
}

func (r *Repo) restorePath(ctx context.Context, tree, from, path string) ([]treeEntry, error) {
	entries, err := r.readTree(ctx, tree)
	if err != nil {
		return nil, err
	}
	old, err := r.readTree(ctx, from)
	if err != nil {
		return nil, err
	}
	name, rest, nested := strings.Cut(path, "/")
	now, was := entryNamed(entries, name), entryNamed(old, name)
	if !nested || now == was {
		return replace(entries, name, was), nil
	}
	folder := func(e treeEntry) string {
		if e.mode != treeMode {
			return ""
		}
		return hexID(e.id)
	}
	inner, err := r.restorePath(ctx, folder(now), folder(was), rest)
	switch {
	case err != nil, len(inner) == 0 && now.mode != treeMode:
		return entries, err
	case len(inner) == 0:
		return replace(entries, name, treeEntry{}), nil
	}
	id, err := r.writeTree(ctx, inner)
	return replace(entries, name, treeEntry{mode: treeMode, name: name, id: rawID(id)}), err
}
