package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// errNeedsGit says that a change needs git itself.
var errNeedsGit = errors.New("the change is not one for the fast path")

// An index is a version 2 index file, as gitformat-index(5) describes it, of
// which we change the entries of plain files.
type index struct {
	content []byte
	idSize  int
	// entries are the offsets of those that were asked for, by path, and places those of the ones that it lacks.
	entries, places map[string]int
	// added are new entries, by path, and nil for those to remove.
	added map[string][]byte
	// attributes changes whenever a .gitattributes file does.
	attributes string
}

const (
	indexHeader = 12
	// statSize is the ten numbers that begin an entry. The id, the flags and the path follow.
	statSize = 40
)

// readIndex reads the file at path into buffer, and finds the entries of paths.
func readIndex(path string, buffer *bytes.Buffer, idSize int, paths []string) (*index, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer.Reset()
	if _, err := buffer.ReadFrom(file); err != nil {
		return nil, err
	}
	content := buffer.Bytes()
	if len(content) < indexHeader || string(content[:8]) != "DIRC\x00\x00\x00\x02" {
		return nil, errNeedsGit
	}
	x := &index{idSize: idSize, entries: make(map[string]int, len(paths)), places: map[string]int{}, added: map[string][]byte{}}
	wanted, at, fixed := slices.Sorted(slices.Values(paths)), indexHeader, statSize+idSize+2
	for range binary.BigEndian.Uint32(content[8:]) {
		if at+fixed > len(content) {
			return nil, errNeedsGit
		}
		// Above the path's length are the flags for conflicts and hidden files.
		length := int(binary.BigEndian.Uint16(content[at+fixed-2:]))
		if length >= 0xfff || at+fixed+length > len(content) {
			return nil, errNeedsGit
		}
		name := content[at+fixed : at+fixed+length]
		for len(wanted) > 0 && wanted[0] < string(name) {
			x.places[wanted[0]], wanted = at, wanted[1:]
		}
		if len(wanted) > 0 && wanted[0] == string(name) {
			x.entries[wanted[0]], wanted = at, wanted[1:]
		}
		if bytes.HasSuffix(name, []byte(".gitattributes")) {
			x.attributes += string(content[at+statSize : at+fixed+length])
		}
		at += x.entrySize(length)
	}
	// Extensions that begin with a capital are caches, and are dropped. Any other is needed.
	for next := at; next+8 <= len(content)-idSize; next += 8 + int(binary.BigEndian.Uint32(content[next+4:])) {
		if content[next] < 'A' || content[next] > 'Z' {
			return nil, errNeedsGit
		}
	}
	if at > len(content) {
		return nil, errNeedsGit
	}
	for _, name := range wanted {
		x.places[name] = at
	}
	x.content = content[:at]
	return x, nil
}

// entrySize includes the zeros that end the path and pad the entry to eight bytes.
func (x *index) entrySize(pathLength int) int { return (statSize + x.idSize + 2 + pathLength + 8) &^ 7 }

// remove drops the entry of path, which it has.
func (x *index) remove(path string) { x.added[path] = nil }

// plainMode returns git's mode for a plain file with one name, and 0 for anything else.
func plainMode(stat *unix.Stat_t) uint32 {
	switch {
	case stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink != 1:
		return 0
	case stat.Mode&0o100 != 0:
		return 0o100755
	}
	return 0o100644
}

// mode is that of path's entry, or 0 if it has none.
func (x *index) mode(path string) uint32 {
	if at, ok := x.entries[path]; ok {
		return binary.BigEndian.Uint32(x.content[at+24:])
	}
	return 0
}

// set records that path is now a plain file that holds the blob id.
func (x *index) set(path, id string, stat *unix.Stat_t) {
	var entry []byte
	if at, ok := x.entries[path]; ok {
		entry = x.content[at:]
	} else {
		fixed := statSize + x.idSize + 2
		entry = make([]byte, x.entrySize(len(path)))
		binary.BigEndian.PutUint16(entry[fixed-2:], uint16(len(path)))
		copy(entry[fixed:], path)
		x.added[path] = entry
	}
	for i, n := range []uint32{uint32(stat.Ctim.Sec), uint32(stat.Ctim.Nsec), uint32(stat.Mtim.Sec), uint32(stat.Mtim.Nsec),
		uint32(stat.Dev), uint32(stat.Ino), plainMode(stat), stat.Uid, stat.Gid, uint32(stat.Size)} {
		binary.BigEndian.PutUint32(entry[4*i:], n)
	}
	copy(entry[statSize:], rawID(id))
}

// write replaces the file at path, as git does: agents have a link to the old one.
func (x *index) write(path string) error {
	count := binary.BigEndian.Uint32(x.content[8:])
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(x.added))) {
		if entry, at := x.added[name], x.entries[name]; entry == nil {
			x.content, count = slices.Delete(x.content, at, at+x.entrySize(len(name))), count-1
		} else {
			x.content, count = slices.Insert(x.content, x.places[name], entry...), count+1
		}
	}
	binary.BigEndian.PutUint32(x.content[8:], count)
	sum := sha1.New()
	if x.idSize == sha256.Size {
		sum = sha256.New()
	}
	sum.Write(x.content)
	if err := os.WriteFile(path+".lock", sum.Sum(x.content), 0o644); err != nil {
		return errors.Join(err, os.Remove(path+".lock"))
	}
	return os.Rename(path+".lock", path)
}
