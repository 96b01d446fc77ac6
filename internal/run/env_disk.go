package run

import (
	"cmp"
	"fmt"
	"os"
	"regexp"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// ampleSpace is enough to doubt a command that says there is none.
const ampleSpace = 1 << 30

var noSpace = regexp.MustCompile(`(?im)^.*(no space left on device|dis[ck] quota exceeded|database or disk is full).*$`)

// DiskFull looks at the disks. Commands often delete what they wrote, so their word counts too. But a test
// may print the same words, and must not pause the run for ever: once the user
// has carried on from such a pause, the words count only on a disk that is short.
func (h *host) DiskFull(f worker.Failure) error {
	need := func(size uint64) error {
		return cmp.Or(disk.Need(h.pool.Dir(), size), disk.Need(h.setup.Repo.CommonDir, size), disk.Need(os.TempDir(), size))
	}
	if err := need(disk.Reserve); err != nil {
		return fmt.Errorf("%w: %w; free some space", sched.ErrDiskFull, err)
	}
	said := noSpace.FindString(f.Output + "\n" + f.Reason)
	if said == "" || h.diskWasFull && need(ampleSpace) == nil {
		return nil
	}
	return fmt.Errorf("%w: %s, saying %q; free some space", sched.ErrDiskFull, f.Reason, text.Head(text.Line(said), 300))
}
