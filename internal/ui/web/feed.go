package web

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"sort"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// maxCauses bounds what every new failure sends again.
const maxCauses = 100

// A feed follows a journal and remembers at which revision each part of the run
// last changed, so that any number of pages can each ask for what they lack.
type feed struct {
	store state.Store
	open  state.Open

	run     *state.Run
	journal *state.Journal
	// file is the journal as it was last read.
	file fs.FileInfo
	// abandoned says that run was altered to show a dead process, and can fold no more.
	abandoned bool

	// A page from before planRev needs everything.
	rev, planRev, causesRev int
	units, former           []*state.Unit
	index                   map[*state.Unit]int
	named                   map[string]*state.Unit
	rowKeys                 []rowKey
	unitRevs, jobRevs       []int
	verificationRevs        []int
	causes                  []cause
	lacks                   []string
	causeCount              int
	causeOf                 map[*state.Unit]int
	shipping                shipping
	remarks                 *remarks
	remarksRev              int
}

// A rowKey differs whenever a unit's row does, and is cheap to make for every unit.
type rowKey struct {
	state                 state.UnitState
	reason                string
	since                 time.Time
	history, spans, cause int
}

func (f *feed) refresh() error {
	path := f.store.Journal(f.open.ID)
	// Asked on both sides of the read, since a driver may start or finish during it.
	live := f.store.Driven(f.open)
	file, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the run on %s has been removed; start `ralph-fanout ui` again for another", text.Name(f.open.Branch))
	} else if err != nil {
		return err
	}
	same := f.run != nil && os.SameFile(file, f.file)
	written := !same || file.Size() != f.file.Size() || !file.ModTime().Equal(f.file.ModTime())
	if !same || written && f.abandoned {
		run, journal, err := state.ReadJournal(path)
		if err != nil {
			return err
		}
		f.run, f.journal, f.abandoned = run, journal, false
	} else if written {
		if _, err := f.journal.Follow(f.run); err != nil {
			return err
		}
	}
	f.file = file
	died := f.run.State == state.Active && !live && !f.store.Driven(f.open)
	if died {
		f.run.Abandon()
		f.abandoned = true
	}
	before := f.shipping
	if f.shipping = f.readShards(); written || died || !reflect.DeepEqual(before, f.shipping) {
		f.revise()
	}
	return nil
}

func (f *feed) revise() {
	f.rev++
	replanned := f.index == nil || len(f.units) != len(f.run.Units) || len(f.units) > 0 && &f.units[0] != &f.run.Units[0]
	if replanned {
		f.planRev, f.units, f.jobRevs, f.verificationRevs = f.rev, f.run.Units, nil, nil
		f.rowKeys, f.unitRevs = make([]rowKey, len(f.units)), make([]int, len(f.units))
		f.index, f.named = map[*state.Unit]int{}, map[string]*state.Unit{}
		for i, u := range f.units {
			f.index[u], f.named[text.Name(u.ID)] = i, u
		}
		f.former = slices.SortedFunc(f.run.Former(), func(a, b *state.Unit) int { return cmp.Compare(a.ID, b.ID) })
		f.former = slices.DeleteFunc(f.former, func(u *state.Unit) bool { return len(u.History) == 0 })
		for _, u := range f.former {
			f.named[text.Name(u.ID)] = u
		}
	}
	f.lacks = view.Lacks(f.run)
	// Grouping reads every failure's output, so it waits until the failures differ.
	if replanned || slices.ContainsFunc(f.units, func(u *state.Unit) bool {
		was := f.rowKeys[f.index[u]]
		return (u.State == state.Failed || was.state == state.Failed) && was != f.rowKey(u)
	}) {
		f.regroup()
	}
	for i, u := range f.units {
		if m := f.rowKey(u); m != f.rowKeys[i] {
			f.rowKeys[i], f.unitRevs[i] = m, f.rev
		}
	}
	if now := f.newRemarks(); replanned || !reflect.DeepEqual(now, f.remarks) {
		f.remarks, f.remarksRev = now, f.rev
	}
	for len(f.jobRevs) < len(f.run.MergerJobs) {
		f.jobRevs = append(f.jobRevs, f.rev)
	}
	for len(f.verificationRevs) < len(f.run.Verifications) {
		f.verificationRevs = append(f.verificationRevs, f.rev)
	}
}

func (f *feed) rowKey(u *state.Unit) rowKey {
	spans := 0
	if a := u.Last(); a != nil {
		spans = len(a.Spans)
	}
	return rowKey{u.State, u.Reason, u.Since, len(u.History), spans, f.causeOf[u]}
}

func (f *feed) regroup() {
	f.causesRev, f.causeCount, f.causes, f.causeOf = f.rev, 0, []cause{}, map[*state.Unit]int{}
	for _, c := range view.Causes(f.run) {
		if len(f.causes) < maxCauses {
			f.causes = append(f.causes, cause{Name: c.Name, Number: c.Number, Count: len(c.Units), Gate: text.Line(c.Gate), Summary: text.Line(c.Summary),
				Unit: text.Name(c.Units[0].ID), Example: text.Head(errorFirst(text.Clean(c.Example)), 2000), Retry: c.Retry})
		}
		f.causeCount = c.Number
		for _, u := range c.Units {
			f.causeOf[u] = c.Number
		}
	}
}

// since returns what a page that is at rev lacks.
func (f *feed) since(rev int) update {
	u := update{Rev: f.rev, Whole: rev < f.planRev || rev > f.rev, Head: f.head(), Units: []row{}, Jobs: []bar{}, Verifications: []verification{}}
	if u.Whole {
		rev = 0
		for i := range f.former {
			u.Former = append(u.Former, f.formerRow(i))
		}
	}
	for i, at := range f.unitRevs {
		if at > rev {
			u.Units = append(u.Units, f.row(i))
		}
	}
	for _, job := range f.run.MergerJobs[sort.SearchInts(f.jobRevs, rev+1):len(f.jobRevs)] {
		u.Jobs = append(u.Jobs, jobBar(job))
	}
	for _, v := range f.run.Verifications[sort.SearchInts(f.verificationRevs, rev+1):len(f.verificationRevs)] {
		u.Verifications = append(u.Verifications, f.verification(v))
	}
	if f.remarksRev > rev {
		u.Remarks = f.remarks
	}
	if f.causesRev > rev {
		u.Causes = f.causes
	}
	return u
}
