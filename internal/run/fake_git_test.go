package run_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/merge"
)

// A change is a unit's work, or with no unit the user's.
type change struct {
	unit  string
	paths []string
	// fails says that it fails a worker's gate, passed that it has passed one, and red that it fails the merger's.
	fails, passed, red bool
	// pair, unless it is 0, is shared with one other unit's change. The two fail the merger's gate together.
	pair int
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
	// halves are the pairs of which it has one change.
	halves []int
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
	return r.keep(parent.with(changes...), trailer)
}

func (r *repo) keep(c *commit, trailer string) *commit {
	c.id, c.trailer = fmt.Sprint("c", len(r.commits)), trailer
	r.commits[c.id] = c
	return c
}

// with returns a child that git does not keep.
func (c *commit) with(changes ...*change) *commit {
	c = &commit{parent: c, changes: changes, lastEdit: c.lastEdit, red: c.red, halves: c.halves}
	for _, ch := range changes {
		if c.red == nil && (ch.red || ch.pair != 0 && slices.Contains(c.halves, ch.pair)) {
			c.red = ch
		}
		if ch.pair != 0 {
			c.halves = append(slices.Clip(c.halves), ch.pair)
		}
		for _, path := range ch.paths {
			if slices.Contains(sharedFiles, path) {
				c.lastEdit = maps.Clone(c.lastEdit)
				c.lastEdit[path] = ch
			}
		}
	}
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
