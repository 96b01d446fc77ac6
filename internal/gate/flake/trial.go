package flake

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

// A Trial runs gates on one tree, in order, and again where Decide says so.
type Trial struct {
	Gates []gate.Gate
	// Needs has, for each gate, the indexes of the earlier ones that may build what it uses. If nil, they all may.
	Needs [][]int
	// KeepGoing runs the gates after one that fails too.
	KeepGoing bool
	// Once makes every failure final.
	Once bool

	Work Work
	// Earlier and Later are as in a Case.
	Earlier []string
	Later   bool
	Known   Record
	// Failures are those of earlier trials on this tree, by gate. Run keeps them up to date.
	Failures map[gate.ID][]Failure

	// RunGate runs Gates[i], and reports whether another gate ran meanwhile.
	RunGate func(ctx context.Context, i int, alone bool) (v gate.Verdict, crowded bool, err error)
	// Reset makes the worktree a clean checkout again, since the i-th gate is to be rerun.
	Reset func(ctx context.Context, i int) error
	// OnVerdict, if set, is told of each final verdict.
	OnVerdict func(i int, v gate.Verdict)
}

// An Outcome is what came of a Trial.
type Outcome struct {
	// Verdicts are the final ones, in order.
	Verdicts []gate.Verdict
	Flakes   []Flake
	// Seen is what the trial adds to the record.
	Seen Record
}

// A trial is a Trial under way.
type trial struct {
	Trial
	Outcome
	// ran marks the gates that have run since the checkout was last clean.
	ran []bool
}

// Run returns the verdicts as far as the first failure that is final.
func (t Trial) Run(ctx context.Context) (Outcome, error) {
	if t.Failures == nil {
		t.Failures = map[gate.ID][]Failure{}
	}
	r := trial{Trial: t, Outcome: Outcome{Seen: Record{Tallies: map[string]Tally{}}}, ran: make([]bool, len(t.Gates))}
	for i := range t.Gates {
		v, err := r.settle(ctx, i)
		if err != nil {
			return r.Outcome, err
		}
		if r.Verdicts = append(r.Verdicts, v); t.OnVerdict != nil {
			t.OnVerdict(i, v)
		}
		if !v.Passed && !t.KeepGoing {
			break
		}
	}
	return r.Outcome, nil
}

// settle runs a gate until it passes or its failure is final.
func (t *trial) settle(ctx context.Context, i int) (gate.Verdict, error) {
	g := t.Gates[i]
	alone := len(t.Failures[g.ID()]) > 0 && t.caseOf(g).rerun() == RerunAlone
	for {
		if err := t.runNeeds(ctx, i); err != nil {
			return gate.Verdict{}, err
		}
		v, err := t.runOnce(ctx, i, alone)
		if err != nil || v.Passed {
			return v, err
		}
		action := Decide(t.caseOf(g))
		if action == Accept || t.Once {
			return v, nil
		}
		if err := t.Reset(ctx, i); err != nil {
			return v, err
		}
		clear(t.ran)
		alone = action == RerunAlone
	}
}

func (t *trial) caseOf(g gate.Gate) Case {
	return Case{Failures: t.Failures[g.ID()], Earlier: t.Earlier, Later: t.Later, Flaky: slices.Concat(t.Known.Flaky, t.Seen.Flaky), Tally: t.Known.Tally(g)}
}

// runNeeds builds again what a reset has removed. These gates have their verdicts, so one that
// passed and now fails is a flake, and is just repeated: more resets might never end.
func (t *trial) runNeeds(ctx context.Context, i int) error {
	for need := range i {
		if t.ran[need] || t.Needs != nil && !slices.Contains(t.Needs[i], need) {
			continue
		}
		if err := t.runNeeds(ctx, need); err != nil {
			return err
		}
		if !t.Verdicts[need].Passed {
			t.ran[need] = true
			if _, _, err := t.RunGate(ctx, need, false); err != nil {
				return err
			}
		}
		for run := 0; run < mostRuns && t.Verdicts[need].Passed; run++ {
			if v, err := t.runOnce(ctx, need, run > 0 && t.caseOf(t.Gates[need]).rerun() == RerunAlone); err != nil {
				return err
			} else if v.Passed {
				break
			}
		}
	}
	return nil
}

// runOnce runs a gate. A pass shows its earlier failures to have been flakes.
func (t *trial) runOnce(ctx context.Context, i int, alone bool) (gate.Verdict, error) {
	g := t.Gates[i]
	v, crowded, err := t.RunGate(ctx, i, alone)
	if t.ran[i] = true; err != nil {
		return v, err
	}
	if !v.Passed {
		t.Failures[g.ID()] = append(t.Failures[g.ID()], Read(v, t.Work, crowded))
		return v, nil
	}
	tally := tallyOf(crowded, Runs{All: 1})
	for _, f := range t.Failures[g.ID()] {
		t.Flakes = append(t.Flakes, Flake{Gate: g, Tests: f.Tests, Kind: f.Kind, InUse: f.InUse && f.Crowded && !crowded})
		t.Seen.Flaky = append(t.Seen.Flaky, Marks(f.Tests, f.Kind)...)
		tally = tally.plus(tallyOf(f.Crowded, Runs{All: 1, Failed: 1}))
	}
	delete(t.Failures, g.ID())
	t.Seen.Tallies[family(g)] = t.Seen.Tally(g).plus(tally)
	return v, nil
}
