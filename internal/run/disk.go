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

// diskFull returns an error if a failure is the disk's and not the work's.
//
// Commands often delete what they wrote, so their word counts too. But a test
// may print the same words, and must not pause the run for ever: once the user
// has carried on from such a pause, the words count only on a disk that is short.
func (s *Session) diskFull(f worker.Failure) error {
	need := func(size uint64) error {
		return cmp.Or(disk.Need(s.pool.Dir(), size), disk.Need(s.repo.CommonDir, size), disk.Need(os.TempDir(), size))
	}
	if err := need(disk.Reserve); err != nil {
		return fmt.Errorf("%s: %w; free some space", diskIsFull, err)
	}
	said := noSpace.FindString(f.Output + "\n" + f.Reason)
	if said == "" || s.diskWasFull && need(ampleSpace) == nil {
		return nil
	}
	return fmt.Errorf("%s: %s, saying %q; free some space", diskIsFull, f.Reason, text.Head(text.Line(said), 300))
}

// spareUnit turns an attempt that failed on a full disk into an interrupted one, and pauses the run.
func (l *loop) spareUnit(result *worker.Result, byCommand bool) {
	if result.Outcome != worker.Failed || result.Failure.Headway {
		return
	}
	if err := l.diskFull(result.Failure); err != nil {
		l.halt(failure(err))
		if result.Outcome = worker.Interrupted; byCommand && !result.AgentDone && !result.Unclaimed {
			result.Commit, result.Paths = "", nil // a command starts over
		}
	}
}
