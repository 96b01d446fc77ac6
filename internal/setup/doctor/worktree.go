package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

const otherFolder = "free some space, or name another folder with --worktree-dir"

// checkWorktree provisions the merger's worktree, which the first run then finds warm, and tries the gates there.
func (e *exam) checkWorktree(ctx context.Context) {
	if e.faults.Gates != nil {
		e.fault("gate", Problem, e.faults.Gates)
	}
	if e.faults.Base != nil {
		e.add(Finding{Check: "worktree", Status: NotChecked, Detail: "it and the gates need the problem with git put right"})
		return
	}
	began := time.Now()
	pool, err := worktree.Open(ctx, e.PoolOptions())
	var dir string
	if err == nil {
		defer pool.Close()
		dir, err = provision(ctx, pool, e.Head)
	}
	f := Finding{Check: "worktree", Status: OK, Detail: "provisioned " + dir, Seconds: seconds(time.Since(began))}
	if broken, ok := errors.AsType[*worktree.SetupError](err); ok {
		f.Status, f.Detail, f.Output = Problem, broken.Error(), secret.Mask(finding.Extract(broken.Output))
		f.Remedy = "fix it, name the right command with --setup, or bring in an ignored file that it needs with --copy"
	} else if err != nil {
		f.Status, f.Detail, f.Remedy = Problem, err.Error(), "check that the folder can be written; "+otherFolder
	}
	if ctx.Err() != nil {
		return
	}
	e.add(f)
	if broken, ok := errors.AsType[*worktree.SetupError](err); ok {
		e.explain(ctx, pool, broken.Command+"\n"+broken.Output)
	}
	if dir != "" {
		e.checkDisk(dir)
	}
	if err != nil {
		e.add(Finding{Check: "gate", Status: NotChecked, Detail: "the gates need a worktree"})
		return
	}
	if err := e.checkGates(ctx, pool); err != nil && ctx.Err() == nil {
		e.add(Finding{Check: "gate", Status: Problem, Detail: err.Error(), Remedy: "run `ralph-fanout clean`, and try again"})
	}
}

// explain says how the worktree, in which a command has failed, differs from the checkout.
func (e *exam) explain(ctx context.Context, pool *worktree.Pool, failed string) {
	for _, d := range setup.Differences(ctx, e.repo, pool, worktree.Merge, failed) {
		e.add(Finding{Check: "worktree", Status: Warning, Detail: d.What, Remedy: d.Cure})
	}
}

func provision(ctx context.Context, pool *worktree.Pool, commit string) (dir string, err error) {
	slot, err := pool.Acquire(ctx, worktree.Merge)
	if err != nil {
		return "", err
	}
	defer slot.Release()
	return slot.Dir(), slot.Checkout(ctx, commit)
}

// checkDisk measures the worktree in dir, and looks for room for one per worker and merge job.
func (e *exam) checkDisk(dir string) {
	var size uint64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is left out
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += uint64(info.Size())
			}
		}
		return nil
	})
	jobs, lower := e.Settings.Jobs, "lower -j, "
	wanted := fmt.Sprintf("a worktree of %d MB for each of %d workers", size>>20+1, jobs)
	if merging := e.Settings.MergeJobs; merging > 1 { // the one in dir is the first's
		jobs, lower, wanted = jobs+merging-1, "lower -j or --merge-jobs, ", fmt.Sprintf("%s and %d merge jobs", wanted, merging)
	}
	if err := cmp.Or(disk.Need(e.repo.CommonDir, disk.Reserve), disk.Need(os.TempDir(), disk.Reserve), disk.Need(dir, disk.Reserve)); err != nil {
		e.add(Finding{Check: "disk", Status: Problem, Detail: err.Error(), Remedy: "free some space there"})
	} else if err := disk.Need(dir, size*uint64(jobs)+disk.Reserve); err != nil {
		// Copies by reflink may fit all the same.
		e.add(Finding{Check: "disk", Status: Warning, Detail: err.Error() + ", " + wanted, Remedy: lower + otherFolder})
	} else {
		e.ok("disk", "there is room for "+wanted)
	}
}

func seconds(d time.Duration) float64 {
	return max(d.Round(time.Millisecond), time.Millisecond).Seconds()
}
