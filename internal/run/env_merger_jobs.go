package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// mergeJobs bounds the merger's worktrees that are in use at once. The pool makes one only when none is idle.
type mergeJobs struct {
	mu sync.Mutex
	// busy says of each job whether it is taken.
	busy []bool
	// waiting are sent their job, in order. The first ahead of them belong to a landing.
	waiting []chan int
	ahead   int
}

func newMergeJobs(n int) *mergeJobs { return &mergeJobs{busy: make([]bool, max(1, n))} }

// take waits for a job, which the caller must free, and returns the lowest there is. Those that are
// first go ahead of the others: until a landing has finished, no dependent starts.
func (j *mergeJobs) take(ctx context.Context, first bool) (job int, err error) {
	granted := j.join(first)
	select {
	case job := <-granted:
		return job, nil
	case <-ctx.Done():
		go func() { j.free(<-granted) }()
		return 0, ctx.Err()
	}
}

// join takes a place in the line, and returns where the job will be sent.
func (j *mergeJobs) join(first bool) <-chan int {
	j.mu.Lock()
	defer j.mu.Unlock()
	granted := make(chan int, 1)
	switch job := slices.Index(j.busy, false); {
	case job >= 0:
		j.busy[job] = true
		granted <- job
	case first:
		j.waiting, j.ahead = slices.Insert(j.waiting, j.ahead, granted), j.ahead+1
	default:
		j.waiting = append(j.waiting, granted)
	}
	return granted
}

func (j *mergeJobs) free(job int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.busy[job] = len(j.waiting) > 0; j.busy[job] {
		j.waiting[0] <- job
		j.waiting, j.ahead = j.waiting[1:], max(0, j.ahead-1)
	}
}

// workdir lends git a job's worktree to merge files in, until releaseWorkdir.
func (m *queueMerger) workdir(ctx context.Context, commit string) (string, error) {
	if m.pool == nil {
		return m.setup.Repo.Root, nil
	}
	job, err := m.jobs.take(ctx, true)
	if err != nil {
		return "", err
	}
	slot, err := mergeSlot(ctx, m.pool, commit)
	if err != nil {
		m.jobs.free(job)
		return "", err
	}
	m.lent.Store(slot.Dir(), func() {
		slot.Release()
		m.jobs.free(job)
	})
	return slot.Dir(), nil
}

func (m *queueMerger) releaseWorkdir(dir string) {
	lent, _ := m.lent.LoadAndDelete(dir)
	if release, ok := lent.(func()); ok {
		release()
	}
}

// MergeDir is where git may merge files: merge drivers leave temporary files in their folder, which must
// not be the user's. The caller must be the only one that uses the pool's merge worktrees meanwhile.
func MergeDir(ctx context.Context, pool *worktree.Pool, commit string) (string, error) {
	slot, err := mergeSlot(ctx, pool, commit)
	if err != nil {
		return "", err
	}
	defer slot.Release()
	return slot.Dir(), nil
}

// mergeSlot returns a merge worktree with the files of commit, which the caller must Release.
func mergeSlot(ctx context.Context, pool *worktree.Pool, commit string) (*worktree.Slot, error) {
	slot, err := pool.Acquire(ctx, worktree.Merge)
	if err != nil {
		return nil, err
	}
	err = slot.Checkout(ctx, commit)
	// If only the set-up failed, the files are there, and the verification will report it.
	if _, ok := errors.AsType[*worktree.SetupError](err); err != nil && !ok {
		slot.Release()
		return nil, err
	}
	return slot, nil
}
