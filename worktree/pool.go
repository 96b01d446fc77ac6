// Package worktree keeps a pool of detached git worktrees, provisioned with the
// project's dependencies and reused across units and runs.
//
// A slot is used in the order Acquire, Checkout, Begin, Run, Snapshot, Release.
// Begin and Snapshot are needed only to keep the edits. A call out of order, or
// after Close, returns an error.
package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// Options say where worktrees live and how they are provisioned.
type Options struct {
	// Repo is a folder in the user's checkout, or a bare repository.
	Repo string
	// Dir holds the pools of all repositories. The default is in the user's cache folder.
	Dir string
	// Setup is a shell command that provisions a worktree. The default installs
	// from the project's lockfile, where the checkout has no node_modules to copy.
	Setup string
	// SetupTimeout limits Setup; zero means no limit.
	SetupTimeout time.Duration
	// Copy are globs of untracked files to bring in from the checkout, besides
	// those that .worktreeinclude names.
	Copy []string
	// Keep are globs of untracked paths that stay from one commit to the next, besides the built-in caches.
	Keep []string
	// Project is the folder of the project that the default set-up is for, from the repository's root.
	Project string
}

// A Role keeps worktrees apart by what runs in them.
type Role string

const (
	// Work worktrees are for agents.
	Work Role = "work"
	// Merge worktrees are never given to an agent, so gates there see only what is in git.
	Merge Role = "merge"
	// Spare worktrees are for checking the gates themselves.
	Spare Role = "spare"
)

// A Pool hands out worktrees. It is safe for concurrent use, and several
// processes may share its folder: each worktree has a lock.
type Pool struct {
	options Options
	repo    *git.Repo
	dir     string
	sources func() (sources, error)
	// env is added to every command's.
	env []string
	// tracked are the checkout's files, and beside the folders outside it that they refer to.
	tracked, beside []string
	// installs is what the user's environments held before any command ran.
	installs atomic.Pointer[deps.Installs]

	caches deps.Caches
	// passed holds the set-up commands that have passed in some worktree.
	passed sync.Map

	// size is what a worktree takes on disk.
	size     uint64
	measured sync.Once

	prestarted sync.Once
	background sync.WaitGroup

	// calls are the methods in progress, for which Close waits.
	calls sync.WaitGroup

	mu     sync.Mutex
	open   bool
	reused map[string]bool
	all    []*Slot
	idle   []*Slot // the most recently used last
}

var (
	errNotOpen       = errors.New("the pool is closed or the slot is released; get one from worktree.Open or Pool.Acquire")
	errNotCheckedOut = errors.New("the slot holds no commit; call Checkout first")
	errNotBegun      = errors.New("the slot's edits have no owner; call Begin first")
)

// enter starts a call, which ends with p.calls.Done. p is nil for a released slot.
func (p *Pool) enter() error {
	if p == nil {
		return errNotOpen
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.open {
		return errNotOpen
	}
	p.calls.Add(1)
	return nil
}

// Open prepares a pool, which the caller must Close. Worktrees are made when they are first needed.
func Open(ctx context.Context, o Options) (_ *Pool, err error) {
	repo, err := git.Open(ctx, o.Repo)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			repo.Close()
		}
	}()
	p := &Pool{open: true, options: o, repo: repo, caches: deps.Caches{Keep: o.Keep}, reused: map[string]bool{}}
	p.env = p.lineEndEnv(ctx)
	p.sources = sync.OnceValues(func() (sources, error) { return p.findSources(context.WithoutCancel(ctx)) })
	if !repo.Bare {
		var links []string
		if p.tracked, links, err = repo.Tracked(ctx); err != nil {
			return nil, err
		}
		p.beside = deps.Beside(repo.Root, p.tracked, links)
	}
	if p.dir, err = poolDir(repo, o.Dir, p.beside); err != nil {
		return nil, fmt.Errorf("no folder for worktrees: %w; choose one with --worktree-dir", err)
	}
	return p, nil
}

func poolDir(repo *git.Repo, parent string, beside []string) (string, error) {
	if parent == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		parent = filepath.Join(cache, "ralph-fanout")
	} else if inside, err := filepath.Rel(repo.Root, parent); err == nil && filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s is inside the repository, where test runners would find every file twice", parent)
	}
	sum := sha256.Sum256([]byte(repo.CommonDir))
	dir, err := filepath.Abs(nested(filepath.Join(parent, fmt.Sprintf("repo-%x", sum[:5])), beside))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = checkModes(dir)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Acquire returns a slot for the caller's use alone, until Release.
func (p *Pool) Acquire(_ context.Context, role Role) (*Slot, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.calls.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range slices.Backward(p.idle) {
		if s.role == role {
			p.idle = slices.Delete(p.idle, i, i+1)
			return s, nil
		}
	}
	return p.add(role)
}

// AcquireAll is Acquire for every free slot of a role, even those that earlier processes left. It returns at least one.
func (p *Pool) AcquireAll(ctx context.Context, role Role) ([]*Slot, error) {
	first, err := p.Acquire(ctx, role)
	if err != nil {
		return nil, err
	}
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.calls.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	slots := []*Slot{first}
	p.idle = slices.DeleteFunc(p.idle, func(s *Slot) bool {
		if s.role == role {
			slots = append(slots, s)
		}
		return s.role == role
	})
	for number := 0; disk.Exists(leasePath(p.dir, number)); number++ {
		switch l, err := tryLease(p.dir, number); {
		case err != nil: // it is not free
		case l.Role != role:
			l.close()
		default:
			s := p.newSlot(l)
			p.all, slots = append(p.all, s), append(slots, s)
		}
	}
	return slots, nil
}

// Grow adds an idle slot that holds commit, for a later Acquire.
func (p *Pool) Grow(ctx context.Context, role Role, commit string) error {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.calls.Done()
	p.mu.Lock()
	s, err := p.add(role)
	p.mu.Unlock()
	if err != nil {
		return err
	}
	err = s.Checkout(ctx, commit)
	s.checkedOut = false
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.Insert(p.idle, 0, s) // its caches are the coldest
	return err
}

func (p *Pool) add(role Role) (*Slot, error) {
	if role == "" || role == manualRole || strings.Contains(string(role), "/") {
		return nil, fmt.Errorf("%q cannot be a slot's role; use worktree.Work or worktree.Merge", role)
	}
	for number := 0; ; number++ {
		l, err := tryLease(p.dir, number)
		if errors.Is(err, errTaken) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if l.Role != "" && l.Role != role {
			l.close()
			continue
		}
		l.Role = role
		s := p.newSlot(l)
		p.all = append(p.all, s)
		return s, l.save()
	}
}

// Release returns the worktree to its pool. Of s, only Dir works afterwards.
func (s *Slot) Release() {
	p := s.pool
	if p.enter() != nil {
		return
	}
	defer p.calls.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	// The next user gets another Slot, so that a late call on s cannot disturb them.
	next := *s
	next.checkedOut, *s = false, Slot{dir: s.dir}
	p.all[slices.Index(p.all, s)] = &next
	p.idle = append(p.idle, &next)
}

// Close waits for the calls in progress, then ends the processes of every slot
// and frees their locks. The worktrees stay. A second Close does nothing.
func (p *Pool) Close() {
	p.mu.Lock()
	open := p.open
	p.open = false
	p.mu.Unlock()
	if !open {
		return
	}
	p.calls.Wait()
	for _, s := range p.all {
		p.background.Go(s.close)
	}
	p.background.Wait()
	p.repo.Close()
}

// Dir is the folder that holds the pool's worktrees.
func (p *Pool) Dir() string { return p.dir }

// CacheGlobs returns Options.Keep.
func (p *Pool) CacheGlobs() []string { return slices.Clone(p.options.Keep) }
