package state

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A Flake is what the journal keeps of a worker.Flake. Its Gate has its placeholders.
type Flake struct {
	Gate     string   `json:"gate"`
	Tests    []string `json:"tests,omitempty"`
	Kind     string   `json:"kind,omitempty"`
	Collides bool     `json:"collides,omitempty"`
}

// A TestCount is what the journal keeps of a worker.TestCount.
type TestCount struct {
	Gate   string `json:"gate"`
	Before int    `json:"before"`
	After  int    `json:"after"`
}

// Observed is what gates showed besides their verdicts, outside any attempt.
type Observed struct {
	// Units are those whose work passed with that.
	Units     []string    `json:"units,omitempty"`
	Flakes    []Flake     `json:"flakes,omitempty"`
	LostTests []TestCount `json:"lost_tests,omitempty"`
}

// ObservedOf is the record of what a verification showed.
func ObservedOf(units []string, flakes []worker.Flake, lost []worker.TestCount) *Observed {
	return &Observed{units, each(flakes, func(f worker.Flake) Flake { return Flake(f) }), each(lost, func(c worker.TestCount) TestCount { return TestCount(c) })}
}

// A Loss is a fall in a gate's count of tests, and the units with which it came.
type Loss struct {
	Units []string `json:"units"`
	TestCount
	// key is that of the first unit's attempt.
	key string
}

// Flakiness is what a run remembers of its flakes, besides the gates' commands.
type Flakiness struct {
	// FlakyTests have failed and then passed on one tree, and FlakyKinds are the errors of the flakes that named no test.
	FlakyTests, FlakyKinds []string
	// Colliding is the gate because of which gates run one at a time, if they do.
	Colliding string
	// reruns holds the keys of the attempts whose work passed on a rerun.
	reruns map[string]bool
	losses []Loss
}

// mostFlaky is how many tests, and how many kinds, are remembered.
const mostFlaky = 200

func (r *Run) applyObserved(e Event) {
	if e.Effects.ForgetColliding {
		r.Colliding = ""
	}
	if e.End != nil {
		r.observe(Observed{Units: []string{e.End.Unit}, Flakes: e.End.Result.Flakes, LostTests: e.End.Result.LostTests})
	}
	if e.Observed != nil {
		r.observe(*e.Observed)
	}
}

func (r *Run) observe(o Observed) {
	for _, f := range o.Flakes {
		r.Flaky, r.FlakyTests, r.FlakyKinds = remember(r.Flaky, f.Gate), remember(r.FlakyTests, f.Tests...), remember(r.FlakyKinds, f.Kind)
		if f.Collides && r.Colliding == "" {
			r.Colliding = f.Gate
		}
	}
	for i, id := range o.Units {
		u := r.byID[id]
		if u == nil || u.Last() == nil {
			continue
		}
		if len(o.Flakes) > 0 {
			if r.reruns == nil {
				r.reruns = map[string]bool{}
			}
			r.reruns[u.Last().Key] = true
		}
		for _, count := range o.LostTests {
			if i == 0 {
				r.losses = append(r.losses, Loss{o.Units, count, u.Last().Key})
			}
		}
	}
}

func remember(list []string, names ...string) []string {
	for _, name := range names {
		if name != "" && len(list) < mostFlaky && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// LandedOnRerun reports whether a gate failed on u's landed work before it passed.
func (r *Run) LandedOnRerun(u *Unit) bool {
	return u.State == Landed && u.Last() != nil && r.reruns[u.Last().Key]
}

// Losses are the falls in a count of tests that have landed.
func (r *Run) Losses() []Loss {
	return slices.DeleteFunc(slices.Clone(r.losses), func(l Loss) bool {
		u := r.byID[l.Units[0]]
		return u == nil || u.State != Landed || u.Last().Key != l.key
	})
}
