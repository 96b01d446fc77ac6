package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// deskRole keeps every pool off a worktree that is a person's.
const deskRole Role = "open"

// A Desk is a worktree in which a person works on one unit. It is provisioned
// like any other, but never reused, and Remove leaves it.
type Desk struct {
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

// DeskAt returns the desk whose root is dir, if there is one.
func DeskAt(dir string) (Desk, bool) {
	content, _ := os.ReadFile(leasePath(filepath.Dir(dir), slotNumber(dir))) // absent beside any other folder
	r := parseRecord(content)
	if r.Desk == nil || r.DeskName != filepath.Base(dir) {
		return Desk{}, false
	}
	r.Desk.Dir = dir
	return *r.Desk, true
}

// Desks lists the desks of a run, or of all for "", wherever they are.
func (p *Pool) Desks(run string) []Desk {
	var desks []Desk
	for _, dir := range p.repo.OwnWorktrees() {
		if d, ok := DeskAt(dir); ok && (d.Run == run || run == "") {
			desks = append(desks, d)
		}
	}
	return desks
}

// SetDesk makes d hold work, a child of d.Base, as uncommitted edits, in place
// of whatever it held. A desk without a Dir gets a new folder with label in its
// name. With a *SetupError, the desk is there all the same.
func (p *Pool) SetDesk(ctx context.Context, d Desk, label, work string) (Desk, error) {
	commit, err := p.repo.ReadCommit(ctx, work)
	if err != nil {
		return d, err
	}
	var l *lease
	if d.Dir != "" {
		l, err = leaseDesk(d)
	} else if l, err = p.unusedLease(); err == nil {
		d.Dir = filepath.Join(p.dir, fmt.Sprintf("%s-%s-%d", deskRole, label, l.number))
	}
	if err != nil {
		return d, err
	}
	l.Role = deskRole
	s := p.newSlot(l)
	defer s.close()
	s.dir, d.Kept = d.Dir, commit.Tree
	provisioned := s.Checkout(ctx, work)
	if _, ok := errors.AsType[*SetupError](provisioned); provisioned != nil && !ok {
		return d, provisioned
	}
	if err := s.tree.Detach(ctx, d.Base); err != nil {
		return d, err
	}
	l.Desk, l.DeskName = &d, filepath.Base(d.Dir)
	if err := l.save(); err != nil {
		return d, err
	}
	return d, provisioned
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

// leaseDesk waits a little, since pools try each lock as they look for a slot.
func leaseDesk(d Desk) (*lease, error) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		l, err := tryLease(filepath.Dir(d.Dir), slotNumber(d.Dir))
		if !errors.Is(err, errTaken) {
			return l, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%s: %w by another command of ours; wait for that", d.Dir, err)
		}
	}
}

// DeskWork is all that a desk holds, committed there or not, as one commit.
type DeskWork struct{ Commit, Tree, Parent string }

// ReadDesk commits a desk's files without changing anything there. If its user has
// brought in later commits of tip, the newest of them is the parent.
func (p *Pool) ReadDesk(ctx context.Context, d Desk, tip string) (DeskWork, error) {
	l, err := leaseDesk(d)
	if err != nil {
		return DeskWork{}, err
	}
	defer l.close()
	tree, err := p.repo.OpenWorktree(d.Dir, l.file)
	if err != nil {
		return DeskWork{}, fmt.Errorf("%s: %w", d.Dir, ErrBroken)
	}
	work := DeskWork{Parent: d.Base}
	fork, err := tree.ForkPoint(ctx, tip)
	if err != nil {
		return work, err
	}
	if later, _ := p.repo.IsAncestor(ctx, d.Base, fork); later { // no fork is not later
		work.Parent = fork
	}
	provided := setOf(l.Provided)
	work.Tree, err = tree.ReadEdits(ctx, work.Parent, d.Drop, func(name string) bool { return !within(provided, name) && dependencyFolder(name) == "" })
	if err != nil {
		return work, err
	}
	work.Commit, err = p.repo.WriteCommit(ctx, git.Commit{Tree: work.Tree, Parent: work.Parent, Message: git.WorkMessage})
	return work, err
}

// MarkKept notes that a tree of the desk's has landed.
func (d Desk) MarkKept(tree string) error {
	l, err := leaseDesk(d)
	if err != nil {
		return err
	}
	defer l.close()
	d.Kept, l.Desk = tree, &d
	return l.save()
}

// RemoveDesk deletes a desk with all that it holds.
func (p *Pool) RemoveDesk(d Desk) error {
	l, err := leaseDesk(d)
	if err != nil {
		return err
	}
	defer l.close()
	if err := p.repo.RemoveWorktree(d.Dir); err != nil {
		return err
	}
	l.record = record{}
	return l.save()
}
