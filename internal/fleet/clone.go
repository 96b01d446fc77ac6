package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/gofrs/flock"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

const (
	workRefs = git.RefPrefix + "work/"
	// haveRef tells the next fetch what is here already.
	haveRef = git.RefPrefix + "have"
)

// A clone is a worker's copy of one remote, and its worktrees. Its folder holds
// only .git and the files to copy, and stands in for the user's checkout.
type clone struct {
	options ServeOptions
	remote  Remote
	dir     string
	logs    logfile.Dir
	lock    *flock.Flock

	mu sync.Mutex
	// repo and transport are made for the first attempt, whose ids show the hash function.
	repo      *git.Repo
	transport *transport
	pools     map[poolKey]*sharedPool
}

type poolKey struct {
	setup, project string
	// keep is the globs of caches, a line each.
	keep    string
	timeout time.Duration
}

// A sharedPool is the worktrees that are provisioned in one way.
type sharedPool struct {
	pool  *worktree.Pool
	local *worker.Local
	users int
}

// claimClone takes the first folder for remote that no other worker on this machine has.
func claimClone(ctx context.Context, o ServeOptions, remote Remote) (*clone, error) {
	c := &clone{options: o, remote: remote, pools: map[poolKey]*sharedPool{}}
	sum := sha256.Sum256([]byte(remote.name))
	for n, locked := 0, false; !locked; n++ {
		c.dir = filepath.Join(o.Dir, "clones", fmt.Sprintf("%s-%x-%d", path.Base(remote.name), sum[:4], n))
		c.lock, c.logs = flock.New(c.dir+".lock"), logfile.Dir(c.dir+".logs")
		err := os.MkdirAll(c.dir, 0o700)
		if err == nil {
			locked, err = c.lock.TryLock()
		}
		if err != nil {
			return nil, fmt.Errorf("no folder for the clone: %w; choose one with --worktree-dir", err)
		}
	}
	if err := errors.Join(os.RemoveAll(string(c.logs)), c.takeCopies(ctx)); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// takeCopies replaces the files that the last worker here had to give.
func (c *clone) takeCopies(ctx context.Context) error {
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			err = errors.Join(err, git.RemoveAll(filepath.Join(c.dir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	from := c.options.CopyFrom
	for _, glob := range c.options.Copy {
		names, err := doublestar.Glob(os.DirFS(from), path.Clean(glob), doublestar.WithNoFollow())
		if err != nil || len(names) == 0 {
			return fmt.Errorf("--copy %s matches nothing in %s; start the worker in the folder that holds those files", glob, from)
		}
		for _, name := range names {
			target := filepath.Join(c.dir, name)
			if _, err := os.Lstat(target); err == nil || doublestar.MatchUnvalidated(".git/**", name) {
				continue
			}
			source, err := filepath.EvalSymlinks(filepath.Join(from, name))
			if err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700)); err == nil {
				err = deps.Copy(ctx, source, target)
			}
			if err != nil {
				return fmt.Errorf("--copy %s: %w", glob, err)
			}
		}
	}
	return nil
}

func (c *clone) open(like string) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.repo != nil {
		return nil
	}
	ctx := context.Background() // the clone outlasts the attempt that needed it first
	if c.repo, err = git.OpenClone(ctx, c.dir, c.remote.String(), like); err != nil {
		return err
	}
	c.repo.RemoveStale()
	c.transport = newTransport(ctx, c.repo, c.remote, false)
	return nil
}

func (c *clone) fetchJob(ctx context.Context, t activityInput) ([]byte, error) {
	if err := c.open(t.Commit); err != nil {
		return nil, err
	}
	if err := c.transport.fetch(ctx, t.Ref); err != nil {
		return nil, err
	}
	content, err := c.repo.Read(ctx, t.Commit+":"+jobFile)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return content, c.repo.SetRef(ctx, haveRef, t.Commit)
}

// runner returns the runner for a job's set-up command, until release is called.
func (c *clone) runner(ctx context.Context, j provision) (local *worker.Local, release func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	want := poolKey{cmp.Or(j.Setup, c.options.Setup), j.Project, strings.Join(j.Keep, "\n"), j.SetupTimeout}
	p := c.pools[want]
	if p == nil {
		c.closeIdle() // the new pool takes over their worktrees
		p = &sharedPool{}
		if p.pool, err = worktree.Open(ctx, worktree.Options{Repo: c.dir, Dir: c.options.Dir, Project: want.project, Setup: want.setup, SetupTimeout: want.timeout, Copy: c.options.Copy, Keep: j.Keep}); err != nil {
			return nil, nil, err
		}
		if p.local, err = worker.NewLocal(ctx, worker.LocalOptions{Repo: c.dir, Pool: p.pool, LogDir: string(c.logs), Jobs: c.options.Jobs, GateJobs: c.options.GateJobs}); err != nil {
			p.pool.Close()
			return nil, nil, err
		}
		c.pools[want] = p
	}
	p.users++
	return p.local, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		p.users--
	}, nil
}

func (c *clone) closeIdle() {
	for key, p := range c.pools {
		if p.users == 0 {
			p.local.Close()
			p.pool.Close()
			delete(c.pools, key)
		}
	}
}

func (c *clone) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closeIdle(); c.repo != nil {
		c.repo.Close()
	}
	_ = c.lock.Close()
}
