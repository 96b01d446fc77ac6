package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/flake"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// mostFlakes is how many a script remembers.
const mostFlakes = 20

// try runs the gates, and reruns those whose failure may not be the work's, so that no model
// is sent after a flake. It undoes what they change, and remembers what they showed.
func (c *checker) try(ctx context.Context, w work, gates []gate.Gate) ([]gate.Verdict, error) {
	undo, err := c.prepareUndo(ctx, w.tree)
	if err != nil {
		return nil, err
	}
	reader := func(tree string) func(string) []byte {
		return func(path string) []byte {
			content, _ := c.scratch().Read(ctx, tree, path) // nil if there is none
			return content
		}
	}
	queue, earlier := c.Queue, loadMemory(c.dir)
	if !queue.Readable() { // from a sandbox
		queue = turn.Queue{}
	}
	outcome, err := flake.Trial{Gates: gates, Work: flake.Work{Changes: w.changes, Before: reader(c.Base), After: reader(w.tree)},
		Earlier: []string{c.Failure, earlier.Failure}, Known: c.Known.Plus(earlier.Seen),
		RunGate: func(ctx context.Context, i int, alone bool) (gate.Verdict, bool, error) {
			runner, own := c.runner(w), turn.Turn{Queue: queue, Alone: alone}
			runner.Exec = own.Around(runner.Exec)
			v, err := runner.Run(ctx, gates[i])
			return v, own.Crowded, err
		},
		Reset: func(ctx context.Context, _ int) error {
			if err, undo = undo(), nil; err == nil {
				undo, err = c.prepareUndo(ctx, w.tree)
			}
			return err
		}}.Run(ctx)
	if undo != nil {
		err = errors.Join(err, undo())
	}
	if err != nil {
		return nil, err
	}
	for _, f := range outcome.Flakes {
		c.notes = append(c.notes, fmt.Sprintf("The %s failed and then passed on the same files. Leave that alone, unless your change is the cause: %s\n",
			f.Gate.Name(), text.List(flake.Marks(f.Tests, f.Kind))))
	}
	return outcome.Verdicts, updateMemory(c.dir, func(m *memory) {
		m.Verdicts.Add(outcome.Verdicts...)
		m.Flakes, m.Seen = append(m.Flakes, outcome.Flakes...), m.Seen.Plus(outcome.Seen)
		for _, v := range outcome.Verdicts {
			if !v.Passed {
				m.Failure = flake.Signature(v)
			}
		}
	})
}

// Seen returns the flakes that the script met, and the signature of its last failure. Call it after Close.
func (s *Script) Seen() (outcome flake.Outcome, failure string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return flake.Outcome{Flakes: s.last.Flakes[:min(len(s.last.Flakes), mostFlakes)], Seen: s.last.Seen}, s.last.Failure
}

// Verdicts returns the script's verdict of each gate on a tree, as far as they are known. Call it after Close.
func (s *Script) Verdicts(tree string, gates []gate.Gate) []gate.Verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last.Verdicts.Find(tree, gates)
}
