package run_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/bisect"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A change is a unit's work, or with no unit the user's.
type change struct {
	unit  string
	paths []string
	// fails says that it fails a worker's gate, passed that it has passed one, and red that it fails the merger's.
	fails, passed, red bool
}

// sharedFiles are the only paths that two changes can have in common.
var sharedFiles = []string{"shared/x", "shared/y"}

type commit struct {
	id     string
	parent *commit
	// trailer is the unit that its message names.
	trailer string
	changes []*change
	// lastEdit has the latest change to each shared file, and red the first that fails the merger's gate.
	lastEdit map[string]*change
	red      *change
}

// history lists the commits after since, newest first.
func (c *commit) history(since string) (commits []*commit) {
	for ; c.parent != nil && c.id != since; c = c.parent {
		commits = append(commits, c)
	}
	return commits
}

func (c *commit) descendsFrom(other *commit) bool {
	return other.parent == nil || slices.Contains(c.history(""), other)
}

// content lists all the changes in its history.
func (c *commit) content() (changes []*change) {
	for _, earlier := range c.history("") {
		changes = append(changes, earlier.changes...)
	}
	return changes
}

func (c *commit) contains(other *commit) bool {
	return !slices.ContainsFunc(other.changes, func(ch *change) bool { return !slices.Contains(c.content(), ch) })
}

func (c *commit) hasUnit(id string) bool {
	return slices.ContainsFunc(c.content(), func(ch *change) bool { return ch.unit == id })
}

func (c *commit) paths() (paths []string) {
	for _, ch := range c.changes {
		paths = append(paths, ch.paths...)
	}
	return paths
}

// conflicts are the paths of c that differ between its parent and onto.
func (c *commit) conflicts(onto *commit) []string {
	return slices.DeleteFunc(c.paths(), func(path string) bool { return c.parent.lastEdit[path] == onto.lastEdit[path] })
}

// A repo is git in memory. tip is the run's branch, and nil while there is none.
type repo struct {
	commits   map[string]*commit
	base, tip *commit
}

func newRepo() repo {
	base := &commit{id: "base", lastEdit: map[string]*change{}}
	return repo{commits: map[string]*commit{base.id: base}, base: base}
}

func (r *repo) head() *commit { return cmp.Or(r.tip, r.base) }

func (r *repo) commit(parent *commit, trailer string, changes ...*change) *commit {
	c := &commit{id: fmt.Sprint("c", len(r.commits)), parent: parent, trailer: trailer, changes: changes, lastEdit: parent.lastEdit, red: parent.red}
	for _, ch := range changes {
		if ch.red && c.red == nil {
			c.red = ch
		}
		for _, path := range ch.paths {
			if slices.Contains(sharedFiles, path) {
				c.lastEdit = maps.Clone(c.lastEdit)
				c.lastEdit[path] = ch
			}
		}
	}
	r.commits[c.id] = c
	return c
}

func (r *repo) landings(since string, tip *commit) map[string]string {
	landings := map[string]string{}
	for _, c := range tip.history(since) {
		if c.trailer != "" {
			landings[c.trailer] = c.id
		}
	}
	return landings
}

func (p *process) Look(_ context.Context, r *state.Run) (*sched.Branch, bool, error) {
	defer p.lock()()
	tip, known, exists := p.head(), p.commits[r.Tip], p.tip != nil || p.killed
	if tip == known {
		return nil, exists, nil
	}
	b := &sched.Branch{Tip: tip.id, Rewritten: known == nil || !tip.descendsFrom(known), Reset: known != nil && known.descendsFrom(tip),
		Contains: func(id string) bool {
			defer p.lock()()
			return tip.contains(p.commits[id])
		},
		FirstWith: func(id string) string {
			defer p.lock()()
			c := tip
			for c.parent.contains(p.commits[id]) {
				c = c.parent
			}
			return c.id
		},
		Paths: func(id string) []string {
			defer p.lock()()
			return p.commits[id].paths()
		}}
	if b.Landings = p.landings(r.Tip, tip); b.Rewritten {
		b.Landings = p.landings(r.Base, tip)
	}
	return b, exists, nil
}

func (p *process) Create(_ context.Context, r *state.Run) error {
	defer p.lock()()
	if p.tip != nil {
		return merge.ErrMoved
	}
	if p.survives() {
		p.tip = p.commits[r.Tip]
	}
	return nil
}

func (p *process) Landings(_ context.Context, since, tip string) (map[string]string, error) {
	defer p.lock()()
	return p.landings(since, p.commits[tip]), nil
}

func (p *process) Base(_ context.Context, r *state.Run) (string, error) { return r.Base, nil }

func (p *process) Commits(_ context.Context, since, tip string) (ids []string, _ error) {
	defer p.lock()()
	for _, c := range slices.Backward(p.commits[tip].history(since)) {
		ids = append(ids, c.id)
	}
	return ids, nil
}

// A fakeMerger stacks commits in memory, and leaves every decision to the real search.
type fakeMerger struct{ *process }

func (fakeMerger) Prepare(context.Context, string) error { return nil }

func (m fakeMerger) Kept() []string {
	if m.caches {
		return []string{".cache"}
	}
	return nil
}

func (m fakeMerger) Land(ctx context.Context, b run.Batch) (round sched.Round, err error) {
	defer m.lock()()
	stack, aside := []*commit{m.commits[b.Tip]}, []*commit(nil)
	search, gate := bisect.Search{Green: func(bisect.Gate) bool { return b.Green[theGate] }}, bisect.Gate{ID: theGate}
	for _, o := range b.Offers {
		work, top := m.commits[o.Commit], stack[len(stack)-1]
		if ch := work.changes[0]; !ch.passed || ch.unit != o.Request.Unit {
			m.t.Errorf("%s is offered with work that has not passed its gate", o.Request.Unit)
		}
		if len(work.conflicts(top)) > 0 {
			aside = append(aside, work)
			continue
		}
		unit := bisect.Unit{Gates: []bisect.Gate{gate}, Paths: work.paths}
		if o.Blamed != nil {
			unit.Blamed = &bisect.Failure{Gate: bisect.Gate{ID: gate.ID}, Output: o.Blamed.Output}
		}
		stack, search.Units = append(stack, m.commit(top, o.Request.Unit, work.changes...)), append(search.Units, unit)
	}

	step := search.Next()
	for ; step.Action == bisect.Verify || step.Action == bisect.CheckTip; step = search.Next() {
		m.unlocked(func() { b.OnGate(worker.Gate{Command: theGate}) })
		if !m.spend(ctx, m.gateTime, &m.merging) {
			return round, ctx.Err()
		}
		if failure := m.gateOn(stack[step.Height], m.flaky); failure != nil {
			search = search.After(step, &bisect.Failure{Gate: gate, Reason: failure.Reason, Output: failure.Output})
			continue
		}
		m.unlocked(func() { b.OnVerified(m.gateTime) })
		if step.Action == bisect.Verify {
			if err := m.moveBranch(b, stack[search.Landed:step.Height+1]); err != nil {
				return round, err
			}
		}
		search = search.After(step, nil)
	}

	if f := step.Failure; step.Action == bisect.BlameTip {
		round.RedTip = &worker.Failure{Gate: theGate, Reason: f.Reason, Output: f.Output}
	} else if step.Action == bisect.BlameUnit {
		failure := state.Failure{Merged: true, Signature: finding.Signature(f.Output)}
		failure.Gate, failure.Reason, failure.Output = theGate, f.Reason, f.Output
		round.Rejected = []sched.Rejection{{Unit: stack[step.Height].trailer, Failure: failure}}
		m.records[stack[step.Height].trailer].finished = false
	}
	for _, work := range aside {
		if unit, paths := work.changes[0].unit, work.conflicts(stack[search.Landed]); len(paths) > 0 {
			round.Conflicts, m.records[unit].finished = append(round.Conflicts, sched.Conflict{Unit: unit, Paths: paths}), false
		}
	}
	return round, nil
}

// moveBranch moves it from the first of commits to the last.
func (m fakeMerger) moveBranch(b run.Batch, commits []*commit) error {
	if !m.survives() || m.tip != commits[0] {
		return merge.ErrMoved
	}
	var landings []merge.Landing
	for _, c := range commits[1:] {
		landings, m.tip = append(landings, merge.Landing{Unit: c.trailer, Commit: c.id}), c
	}
	m.survives()
	m.unlocked(func() { b.OnLanded(landings, []string{theGate}) })
	return nil
}

// gateOn is how the merger's gate fails on a commit, or nil.
func (w *world) gateOn(c *commit, flaky float64) *worker.Failure {
	failure := &worker.Failure{Gate: theGate, Reason: "the gate failed", Output: "a test failed"}
	switch {
	case c.red != nil && w.named:
		failure.Output += " in " + c.red.paths[0]
	case c.red != nil:
	case w.mergerRandom.Float64() < flaky:
		failure.Output = "a test timed out"
	default:
		return nil
	}
	return failure
}

func (fakeMerger) Screen(context.Context, run.Screening) (sched.Screened, error) {
	return sched.Screened{}, nil
}
