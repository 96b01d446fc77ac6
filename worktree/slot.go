package worktree

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// A Slot is one worktree of a pool, for one goroutine at a time.
type Slot struct {
	pool       *Pool
	role       Role
	lease      *lease
	dir        string
	supervisor *proc.Supervisor

	// checkedOut says that Checkout has put the files in place since Acquire.
	checkedOut bool

	tree *git.Worktree // nil until Checkout has opened or made it
	// at is the commit that our index holds, or "" when that is not known.
	at string
	// files lists the files of at. It is nil when nothing is known of them.
	files *listing
	// dirty says that the files may differ from at, and ran that the provided paths may have been touched.
	dirty, ran bool
	// discarded asks for a new worktree.
	discarded bool
	// synced is the commit whose submodules are known to be in place, or "".
	synced string
	// caches are those that the last snapshot found, and that a checkout has left in place since.
	caches map[string]bool
	// copied says that this process has brought in the checkout's untracked files.
	copied bool
}

func (p *Pool) newSlot(l *lease) *Slot {
	return &Slot{pool: p, role: l.Role, lease: l, supervisor: proc.NewSupervisor(l.file),
		dir: filepath.Join(p.dir, fmt.Sprintf("%s-%d", l.Role, l.number))}
}

// enter is Pool.enter for a call that needs the files.
func (s *Slot) enter() error {
	if s.pool != nil && !s.checkedOut {
		return errNotCheckedOut
	}
	return s.pool.enter()
}

func (s *Slot) close() {
	_ = s.supervisor.Close() // it has nothing left to end
	s.saveListing()
	s.forgetTree()
	s.lease.close()
}

func (s *Slot) forgetTree() {
	if s.tree != nil {
		s.tree.Close()
	}
	s.forgetFiles()
	s.tree, s.at = nil, ""
}

// forgetFiles has the next Checkout write every file again.
func (s *Slot) forgetFiles() {
	if s.files != nil {
		s.files.watcher.close()
	}
	s.files = nil
}

// Dir is the worktree's root.
func (s *Slot) Dir() string { return s.dir }

// A Command is a process to run at a worktree's root.
type Command struct {
	Args []string
	// Env adds to our environment, and Unset takes from it.
	Env, Unset []string
	Stdin      string
	// Without Stderr, both streams go to Stdout.
	Stdout, Stderr io.Writer
	// Timeout is no limit when zero.
	Timeout time.Duration
}

// Exit is how a Command ended.
type Exit struct {
	// Code is 128 plus the number of the signal, if one ended it.
	Code               int
	TimedOut, Canceled bool
}

// Run runs c with RALPH_SLOT set. When it returns, every process that c started is dead.
func (s *Slot) Run(ctx context.Context, c Command) (Exit, error) {
	if err := s.enter(); err != nil {
		return Exit{}, err
	}
	defer s.pool.calls.Done()
	s.expectWrites()
	if files := s.files; files != nil {
		defer func(began time.Time) { files.commands += time.Since(began) }(time.Now())
	}
	exit, err := s.supervisor.Run(ctx, proc.Spec{
		Args: c.Args, Dir: s.dir, Unset: c.Unset, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, Timeout: c.Timeout,
		Env: slices.Concat(s.environ(), c.Env),
	})
	return Exit{Code: exit.Code, TimedOut: exit.TimedOut, Canceled: exit.Canceled}, err
}

// expectWrites comes before anything but us writes in the worktree.
func (s *Slot) expectWrites() {
	s.dirty, s.ran, s.synced = true, true, ""
	// So that what is written gets another stamp. With an owner, Begin has waited, and no stamp has been taken since.
	if s.lease.Owner == nil {
		s.awaitClockStep()
	}
}
