// Package disk tells what is on a file system, and whether it has room.
package disk

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Reserve is the free space below which a disk counts as full.
const Reserve = 16 << 20

// Need fails if the file system of dir has less than size bytes free, or no
// inode. One that does not tell its size passes.
func Need(dir string, size uint64) error {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || fs.Blocks == 0 {
		return nil
	}
	if free := fs.Bavail * uint64(fs.Bsize); free < size {
		return fmt.Errorf("%s has %d MB free and needs %d MB", text.Name(dir), free>>20, (size+1<<20-1)>>20)
	}
	if fs.Files > 0 && fs.Ffree == 0 {
		return fmt.Errorf("%s has no free inode", text.Name(dir))
	}
	return nil
}
