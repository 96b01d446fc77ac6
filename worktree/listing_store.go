package worktree

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A savedListing spares the next process a checkout of every file. It holds as long as our index is the same.
type savedListing struct {
	Listing *listing
	Commit  string
	Index   stamp
}

func (s *Slot) indexStamp() stamp {
	var stat unix.Stat_t
	_ = unix.Lstat(s.tree.IndexPath(), &stat) // Check has found it
	// A new link to the index changes its inode's time, and not its content.
	return stamp{Changed: stat.Mtim.Nano(), Size: stat.Size, Inode: stat.Ino}
}

func (s *Slot) saveListing() {
	var content bytes.Buffer
	if s.tree != nil && s.files != nil && gob.NewEncoder(&content).Encode(savedListing{s.files, s.at, s.indexStamp()}) == nil {
		s.awaitClockStep()
		_ = os.WriteFile(s.tree.ListingPath(), content.Bytes(), 0o600) // it only saves time
	}
}

func (s *Slot) loadListing(ctx context.Context) {
	var saved savedListing
	content, _ := os.ReadFile(s.tree.ListingPath()) // none cannot be decoded
	if gob.NewDecoder(bytes.NewReader(content)).Decode(&saved) != nil || saved.Index != s.indexStamp() {
		return
	}
	if _, err := s.pool.repo.Resolve(ctx, saved.Commit); err == nil {
		s.at, s.files, s.dirty = saved.Commit, saved.Listing, true
		s.files.dir = s.dir
	}
}

// clock is the time that the worktree's file system gives to a write now. It moves in steps of some milliseconds.
func (s *Slot) clock() int64 {
	var stat unix.Stat_t
	if fd := int(s.lease.file.Fd()); unix.Fchmod(fd, 0o600) != nil || unix.Fstat(fd, &stat) != nil {
		return time.Now().UnixNano()
	}
	return stat.Ctim.Nano()
}

// awaitClockStep waits for the clock's next step and returns it. Whatever is written from
// then on has a later time than all that was written before.
func (s *Slot) awaitClockStep() int64 {
	began, deadline := s.clock(), time.Now().Add(3*time.Second)
	for {
		if now := s.clock(); now != began || time.Now().After(deadline) {
			return now
		}
		time.Sleep(500 * time.Microsecond)
	}
}
