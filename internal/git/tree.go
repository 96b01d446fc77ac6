package git

import (
	"context"
	"encoding/hex"
	"errors"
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

// differing returns the names whose entries differ between two trees.
func differing(a, b []treeEntry) []string {
	var names []string
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(a) > 0 && len(b) > 0 && a[0] == b[0]:
			a, b = a[1:], b[1:]
		case len(b) == 0 || len(a) > 0 && compareEntries(a[0], b[0]) < 0:
			names, a = append(names, a[0].name), a[1:]
		default:
			names, b = append(names, b[0].name), b[1:]
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// errOverlap says that two sides changed the same path.
var errOverlap = errors.New("both sides changed a path")

// mergeDisjoint merges trees whose changes to base touch different paths, which
// needs no process and is what most units' changes do.
func (r *Repo) mergeDisjoint(ctx context.Context, base, ours, theirs string) ([]treeEntry, error) {
	var sides [3][]treeEntry
	for i, id := range []string{base, ours, theirs} {
		var err error
		if sides[i], err = r.readTree(ctx, id); err != nil {
			return nil, err
		}
	}
	merged := sides[1]
	for _, name := range differing(sides[0], sides[2]) {
		b, o, t := entryNamed(sides[0], name), entryNamed(merged, name), entryNamed(sides[2], name)
		if b != o {
			if o.mode != treeMode || t.mode != treeMode || b.mode != treeMode && b.mode != "" {
				return nil, errOverlap
			}
			inner, err := r.mergeDisjoint(ctx, hexID(b.id), hexID(o.id), hexID(t.id))
			if err != nil {
				return nil, err
			}
			if len(inner) == 0 {
				return nil, errOverlap
			}
			id, err := r.writeTree(ctx, inner)
			if err != nil {
				return nil, err
			}
			t.id = rawID(id)
		}
		merged = replace(merged, name, t)
	}
	return merged, nil
}
