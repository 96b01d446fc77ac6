package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// manualRole keeps every pool off a worktree that is a person's.
const manualRole Role = "open"

// A Manual worktree is one in which a person finishes a unit by hand. It is
// provisioned like any other, but never reused, and Remove leaves it.
type Manual struct {
	Dir string `json:"-"`
	// Run and Unit say what it is for, and Branch is the run's.
	Run    string `json:"run"`
	Unit   string `json:"unit"`
	Branch string `json:"branch"`
	// Checkout is the root of the checkout that it was opened from.
	Checkout string `json:"checkout"`
	// Base is the commit that its edits start on.
	Base string `json:"base"`
	// Kept is a tree of its files that is safe elsewhere: the one it began with, or one that has landed.
	Kept string `json:"kept"`
	// Drop are paths whose changes do not count.
	Drop []string `json:"drop,omitempty"`
}

// FindManual returns the manual worktree whose root is dir, if there is one.
func FindManual(dir string) (Manual, bool) {
	content, _ := os.ReadFile(leasePath(filepath.Dir(dir), slotNumber(dir))) // absent beside any other folder
	r := parseRecord(content)
	if r.Manual == nil || r.ManualName != filepath.Base(dir) {
		return Manual{}, false
	}
	r.Manual.Dir = dir
	return *r.Manual, true
}

// ListManual lists the manual worktrees of a run, or of all for "", wherever they are.
func (p *Pool) ListManual(run string) []Manual {
	if p.repo == nil {
		return nil
	}
	var found []Manual
	for _, dir := range p.repo.OwnWorktrees() {
		if m, ok := FindManual(dir); ok && (m.Run == run || run == "") {
			found = append(found, m)
		}
	}
	return found
}

// SetManual makes m hold work, a child of m.Base, as uncommitted edits, in place
// of whatever it held. Without a Dir, it gets a new folder with label in its
// name. With a *SetupError, the worktree is there all the same.
func (p *Pool) SetManual(ctx context.Context, m Manual, label, work string) (Manual, error) {
	if err := p.enter(); err != nil {
		return m, err
	}
	defer p.calls.Done()
	commit, err := p.repo.ReadCommit(ctx, work)
	if err != nil {
		return m, err
	}
	if m.Base, err = p.repo.Resolve(ctx, m.Base); err != nil {
		return m, fmt.Errorf("no commit for the edits to start on: %w", err)
	}
	var l *lease
	if m.Dir != "" {
		l, err = leaseManual(m)
	} else if l, err = p.unusedLease(); err == nil {
		m.Dir = filepath.Join(p.dir, fmt.Sprintf("%s-%s-%d", manualRole, label, l.number))
	}
	if err != nil {
		return m, err
	}
	l.Role = manualRole
	s := p.newSlot(l)
	defer s.close()
	s.dir, m.Kept = m.Dir, commit.Tree
	provisioned := s.Checkout(ctx, work)
	if _, ok := errors.AsType[*SetupError](provisioned); provisioned != nil && !ok {
		return m, provisioned
	}
	if err := s.tree.Detach(ctx, m.Base); err != nil {
		return m, err
	}
	l.Manual, l.ManualName = &m, filepath.Base(m.Dir)
	if err := l.save(); err != nil {
		return m, err
	}
	return m, provisioned
}

func (p *Pool) unusedLease() (*lease, error) {
	for number := 0; ; number++ {
		l, err := tryLease(p.dir, number)
		switch {
		case errors.Is(err, errTaken):
		case err != nil || l.Role == "":
			return l, err
		default:
			l.close()
		}
	}
}

// leaseManual waits a little, since pools try each lock as they look for a slot.
func leaseManual(m Manual) (*lease, error) {
	if _, ok := FindManual(m.Dir); !ok {
		return nil, fmt.Errorf("%q is not a worktree that was opened for a unit, or it has been removed", m.Dir)
	}
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		l, err := tryLease(filepath.Dir(m.Dir), slotNumber(m.Dir))
		if !errors.Is(err, errTaken) {
			return l, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%s: %w by another command of ours; wait for that", m.Dir, err)
		}
	}
}

// ManualEdits are all that a manual worktree holds, committed there or not, as one commit.
type ManualEdits struct{ Commit, Tree, Parent string }

// ReadManual commits m's files without changing anything there. If its user has
// brought in later commits of tip, the newest of them is the parent.
func (p *Pool) ReadManual(ctx context.Context, m Manual, tip string) (ManualEdits, error) {
	if err := p.enter(); err != nil {
		return ManualEdits{}, err
	}
	defer p.calls.Done()
	l, err := leaseManual(m)
	if err != nil {
		return ManualEdits{}, err
	}
	defer l.close()
	tree, err := p.repo.OpenWorktree(m.Dir, l.file)
	if err != nil {
		return ManualEdits{}, fmt.Errorf("%s: %w", m.Dir, ErrBroken)
	}
	work := ManualEdits{Parent: m.Base}
	fork, err := tree.ForkPoint(ctx, tip)
	if err != nil {
		return work, err
	}
	if later, _ := p.repo.IsAncestor(ctx, m.Base, fork); later { // no fork is not later
		work.Parent = fork
	}
	provided, tracked := setOf(l.Provided), p.foldersOf(ctx, work.Parent)
	work.Tree, err = tree.ReadEdits(ctx, work.Parent, m.Drop, func(name string) bool {
		return !within(provided, name) && deps.FolderOf(m.Dir, name, tracked) == ""
	})
	if err != nil {
		return work, err
	}
	work.Commit, err = p.repo.WriteCommit(ctx, git.Commit{Tree: work.Tree, Parent: work.Parent, Message: git.WorkMessage})
	return work, err
}

// MarkKept notes that one of m's trees has landed.
func (m Manual) MarkKept(tree string) error {
	l, err := leaseManual(m)
	if err != nil {
		return err
	}
	defer l.close()
	m.Kept, l.Manual = tree, &m
	return l.save()
}

// RemoveManual deletes m with all that it holds.
func (p *Pool) RemoveManual(m Manual) error {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.calls.Done()
	l, err := leaseManual(m)
	if err != nil {
		return err
	}
	defer l.close()
	if err := p.removeWorktree(m.Dir); err != nil {
		return err
	}
	l.record = record{}
	return l.save()
}
