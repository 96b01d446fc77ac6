package run

import (
	"cmp"
	"fmt"
	"os"
	"regexp"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	// diskIsFull begins the detail of such a pause.
	diskIsFull = "the disk is full"
	// ampleSpace is enough to doubt a command that says there is none.
	ampleSpace = 1 << 30
)

var noSpace = regexp.MustCompile(`(?im)^.*(no space left on device|dis[ck] quota exceeded|database or disk is full).*$`)

// DiskFull looks at the disks. Commands often delete what they wrote, so their word counts too. But a test
// may print the same words, and must not pause the run for ever: once the user
// has carried on from such a pause, the words count only on a disk that is short.
func (h *host) DiskFull(f worker.Failure) error {
	need := func(size uint64) error {
		return cmp.Or(disk.Need(h.pool.Dir(), size), disk.Need(h.setup.Repo.CommonDir, size), disk.Need(os.TempDir(), size))
	}
	if err := need(disk.Reserve); err != nil {
		return fmt.Errorf("%s: %w; free some space", diskIsFull, err)
	}
	said := noSpace.FindString(f.Output + "\n" + f.Reason)
	if said == "" || h.diskWasFull && need(ampleSpace) == nil {
		return nil
	}
	return fmt.Errorf("%s: %s, saying %q; free some space", diskIsFull, f.Reason, text.Head(text.Line(said), 300))
}
