package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/flake"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Flake is a failure of a gate that then passed on the same tree.
type Flake struct {
	Gate string `json:"gate"`
	// Tests are those that failed. If the gate named none, Kind is its error without the particulars.
	Tests []string `json:"tests,omitempty"`
	Kind  string   `json:"kind,omitempty"`
	// Collides says that the gate fails beside others, so that gates should run one at a time from now on.
	Collides bool `json:"collides,omitempty"`
}

// Known is what earlier runs of the gates have shown. All of it only saves runs or attempts.
type Known struct {
	// Flaky are the Tests and Kinds of earlier flakes.
	Flaky []string `json:"flaky,omitempty"`
	// Serial runs each gate while no other does.
	Serial bool `json:"serial,omitempty"`
	// Failure is the signature of the unit's last failure. A repeat of that gets no rerun.
	Failure string `json:"failure,omitempty"`
	// Tests is how many tests each gate that needs no unit runs on the request's Base.
	Tests map[string]int `json:"tests,omitempty"`
}

// Reruns has a verification run a failed gate again, unless the failure is plainly no flake.
type Reruns struct {
	// Flaky is as in Known.
	Flaky []string `json:"flaky,omitempty"`
	// Serial is as in Known.
	Serial bool `json:"serial,omitempty"`
	// Later says that the caller verifies the commit again before it blames anybody. That then counts as the rerun.
	Later bool `json:"later,omitempty"`
	// Needs has, for each gate, the indexes of the earlier ones that a rerun must repeat. If nil, it repeats them all.
	Needs [][]int `json:"needs,omitempty"`
}

// A flakeMemory is what a Local has seen of its gates.
type flakeMemory struct {
	mu   sync.Mutex
	seen flake.Record
	// failed are the failures of verifications, by tree.
	failed map[string]map[gate.ID][]flake.Failure
}

func (m *flakeMemory) known(flaky []string) flake.Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.seen.Plus(flake.Record{Flaky: flaky})
}

// takeFailures removes and returns the failures of gates that are kept for a tree. Its other gates may be running elsewhere.
func (m *flakeMemory) takeFailures(tree string, gates []gate.Gate) map[gate.ID][]flake.Failure {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := map[gate.ID][]flake.Failure{}
	for _, g := range gates {
		if failures, kept := m.failed[tree][g.ID()]; kept {
			taken[g.ID()] = failures
			delete(m.failed[tree], g.ID())
		}
	}
	if len(m.failed[tree]) == 0 {
		delete(m.failed, tree)
	}
	return taken
}

func (m *flakeMemory) keepFailures(tree string, failures map[gate.ID][]flake.Failure) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(failures) == 0 {
		return
	}
	if m.failed == nil {
		m.failed = map[string]map[gate.ID][]flake.Failure{}
	}
	maps.Copy(failures, m.failed[tree])
	m.failed[tree] = failures
}

// queue is where a party that begins now takes turns with this machine's other gates.
func (l *Local) queue(serial bool) turn.Queue {
	return turn.Queue{Dir: string(l.logs), Serial: serial, Since: time.Now()}
}

// learn remembers an outcome and returns its flakes. If gates collide, those of the attempts in flight
// run alone from now on; later requests say so themselves.
func (l *Local) learn(o flake.Outcome) (flakes []Flake, err error) {
	m := &l.flakes
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen = m.seen.Plus(o.Seen)
	for _, f := range o.Flakes {
		collides := flake.Collides(f, m.seen.Tally(f.Gate))
		if flakes = append(flakes, Flake{Gate: f.Gate.Command, Tests: f.Tests, Kind: f.Kind, Collides: collides}); collides {
			m.seen.Tallies, err = nil, l.queue(false).Serialize()
		}
	}
	return flakes, err
}

// runInTurn is run for a flake.Trial.
func (c *comparer) runInTurn(ctx context.Context, commit string, changes []git.Change, g Gate, alone bool) (v gate.Verdict, crowded bool, err error) {
	c.turn.Alone, c.turn.Crowded = alone, false
	v, err = c.run(ctx, commit, changes, g)
	c.turn.Alone = false
	return v, c.turn.Crowded, err
}

// resetFor checks commit out again, for a rerun of g.
func (c *comparer) resetFor(ctx context.Context, commit string, g Gate) (*Failure, error) {
	c.log.Printf("To tell whether that is a flake, %s runs again on a clean checkout.", gate.Gate(g).Name())
	return checkout(ctx, c.slot, commit)
}

// tryGates runs the attempt's gates, and reruns those whose failure may not be the work's.
func (a *attempt) tryGates(ctx context.Context, gates []Gate) ([]gate.Verdict, error) {
	reader := func(commit string) func(string) []byte {
		return func(path string) []byte {
			content, _ := a.repo.Read(ctx, commit+":"+path) // nil if there is none
			return content
		}
	}
	outcome, err := flake.Trial{Gates: internalGates(gates), KeepGoing: a.request.Iteration != nil,
		// An iteration that has more to do is expected to be red, and is followed by another anyway.
		Once:    a.unclaimed,
		Work:    flake.Work{Changes: a.changes, Before: reader(a.request.Base), After: reader(a.work)},
		Earlier: []string{a.request.Known.Failure, a.scriptFailure}, Known: a.flakes.known(a.request.Known.Flaky),
		RunGate: func(ctx context.Context, i int, alone bool) (gate.Verdict, bool, error) {
			return a.runLimited(ctx, gates[i], alone)
		},
		Reset: func(ctx context.Context, i int) error {
			failure, err := a.comparer.resetFor(ctx, a.work, gates[i])
			if failure != nil {
				return &rejection{*failure}
			}
			return err
		},
		OnVerdict: func(i int, v gate.Verdict) {
			if v.Passed && gates[i].Label == "" {
				a.gateOutput += "$ " + gates[i].Command + "\n" + text.Tail(v.Output, 30, 2000) + "\n"
			}
		},
	}.Run(ctx)
	if err != nil {
		return nil, err
	}
	return outcome.Verdicts, a.noteFlakes(outcome)
}

func (a *attempt) noteFlakes(o flake.Outcome) error {
	flakes, err := a.learn(o)
	a.result.Flakes, a.comparer.lucky = slices.Concat(a.result.Flakes, flakes, a.comparer.lucky), nil
	return err
}

// closeCheckScript removes the script, if there is one, and takes over what it has seen.
func (a *attempt) closeCheckScript() error {
	if a.check == nil {
		return nil
	}
	a.check.Close()
	outcome, failure := a.check.Seen()
	a.scriptFailure = failure
	return a.noteFlakes(outcome)
}

// verify runs a verification's gates on commit, which c's slot holds.
func (c *comparer) verify(ctx context.Context, r GateRequest, w GateWatcher, commit string, changes []git.Change) (report GateReport, err error) {
	memory, reruns := &c.local.flakes, Reruns{}
	if r.Reruns != nil {
		reruns = *r.Reruns
	}
	var took time.Duration
	trial := flake.Trial{Gates: internalGates(r.Gates), KeepGoing: r.KeepGoing, Once: r.Reruns == nil, Later: reruns.Later, Needs: reruns.Needs, Known: memory.known(reruns.Flaky),
		RunGate: func(ctx context.Context, i int, alone bool) (gate.Verdict, bool, error) {
			if w.OnStart != nil {
				w.OnStart(r.Gates[i])
			}
			defer func(began time.Time) { took = time.Since(began) }(time.Now())
			return c.runInTurn(ctx, commit, changes, r.Gates[i], alone)
		},
		Reset: func(ctx context.Context, i int) (err error) {
			if report.Setup, err = c.resetFor(ctx, r.Commit, r.Gates[i]); report.Setup != nil {
				return &rejection{*report.Setup}
			}
			return err
		},
		OnVerdict: func(i int, v gate.Verdict) {
			g := r.Gates[i]
			verdict := Verdict{Tree: v.Tree, Gate: g, Took: took, Failure: failureOf(v), Findings: publicFindings(v.Findings), Tests: v.Tests}
			// The commit may be the next base. No agent has used this worktree, so its findings can be trusted.
			if g.Ratchet && v.Passed && v.Tree != c.baseTree {
				c.local.findings.put(g.Command, findingsOf(v))
			}
			if report.Verdicts = append(report.Verdicts, verdict); w.OnVerdict != nil {
				w.OnVerdict(verdict)
			}
		}}
	if reruns.Later {
		trial.Failures = memory.takeFailures(c.tree, trial.Gates)
		defer func() {
			// What a ratchet tolerates depends on which units are judged together, so it may rightly pass later.
			maps.DeleteFunc(trial.Failures, func(id gate.ID, _ []flake.Failure) bool {
				return slices.ContainsFunc(r.Ratchets, func(rule Ratchet) bool { return rule.Command == id.Command() })
			})
			memory.keepFailures(c.tree, trial.Failures)
		}()
	}
	outcome, err := trial.Run(ctx)
	if report.Setup != nil {
		return GateReport{Setup: report.Setup}, nil
	} else if err != nil || trial.Once {
		return report, err
	}
	report.Flakes, err = c.local.learn(outcome)
	report.Flakes = append(report.Flakes, c.lucky...)
	return report, err
}
