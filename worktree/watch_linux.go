package worktree

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A watcher spares a listing the look at files that nothing has touched. It watches
// each file and not its folder, which hears nothing of a write through a hard link.
type watcher struct {
	fd      int
	entries map[int32]*entry
}

// watches counts this process's. The user's other programs keep at least half of what the system allows.
var (
	watches     atomic.Int64
	mostWatches = sync.OnceValue(func() int64 {
		content, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // without it we take none
		most, _ := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64)
		return most / 2
	})
)

// add watches the file at full until it is next touched, and reports whether it could.
func (w *watcher) add(full string, e *entry) bool {
	if watches.Load() >= mostWatches() {
		return false
	}
	if w.entries == nil {
		var err error
		if w.fd, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC); err != nil {
			return false
		}
		w.entries = map[int32]*entry{}
	}
	id, err := unix.InotifyAddWatch(w.fd, full, unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_CLOSE_WRITE|unix.IN_MOVE_SELF|unix.IN_DONT_FOLLOW|unix.IN_ONESHOT)
	if err != nil {
		return false
	}
	if earlier := w.entries[int32(id)]; earlier != nil {
		earlier.watched = false
	} else {
		watches.Add(1)
	}
	w.entries[int32(id)] = e
	return true
}

// update clears watched in the entries whose files have been touched.
func (w *watcher) update() {
	var buffer [4096]byte
	for w.entries != nil {
		n, err := unix.Read(w.fd, buffer[:])
		if err == unix.EAGAIN {
			return
		} else if err != nil {
			w.close()
		}
		// An event of a file has no name after it.
		for event := buffer[:max(n, 0)]; len(event) > 0 && w.entries != nil; event = event[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(event[12:]):] {
			if id := int32(binary.NativeEndian.Uint32(event)); id < 0 { // the queue overflowed
				w.close()
			} else if e := w.entries[id]; e != nil {
				e.watched = false
				delete(w.entries, id)
				watches.Add(-1)
			}
		}
	}
}

func (w *watcher) close() {
	if w.entries == nil {
		return
	}
	for _, e := range w.entries {
		e.watched = false
	}
	watches.Add(-int64(len(w.entries)))
	go unix.Close(w.fd) // the kernel takes its time, and nothing is lost
	w.entries = nil
}
