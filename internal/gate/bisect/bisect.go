// Package bisect makes the merge queue's decisions: which gates to run on which
// commit of a stack, what lands, and whom a failure is blamed on. It performs no I/O.
//
// The units of a batch are stacked on the branch's tip. Height 0 is the tip, and
// height n is the commit of the n-th unit. Search.Run asks its caller to run
// gates and to move the branch, until everything has landed or a failure is blamed.
package bisect

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

// A Gate is a check of a commit. Late ones run after the others.
type Gate struct {
	ID   gate.ID
	Late bool
}

// A Failure is the gate that ended a verification.
type Failure struct {
	Gate           Gate
	Reason, Output string
}

// A Unit is one commit of the stack.
type Unit struct {
	Gates []Gate
	// Blamed is the failure for which its previous work was turned down, if it was.
	Blamed *Failure
	// Paths, if set, returns what it changes. It is called only after a failure.
	Paths func() []string
}

// A Search is how far a batch has got. Set Units, Green and Jobs to begin one.
type Search struct {
	Units []Unit
	// Green, if set, reports whether a gate has passed on the branch before this batch.
	Green func(Gate) bool
	// Jobs is how many runs of gates may go on at once. Zero means one.
	Jobs int

	// Landed is the greatest height that has passed.
	Landed int
	// Flaky is a gate that failed and then passed on the same commit.
	Flaky *Gate

	// seen are the failures above Landed, oldest first.
	seen []sighting
	// bad is the lowest height among them, or 0, and failure is how it last failed.
	bad     int
	failure *Failure
	// doubted says that a gate has passed with a unit that it had failed with, so its failures count for less.
	doubted bool
	// probed is the greatest height below bad at which a probe has passed the gate that failed.
	probed int
	// suspect is the height that the failure points at, or 0.
	suspect int

	// tipCleared says that the landed commit is known not to be the cause, and tipFailure that it is.
	tipCleared bool
	tipFailure *Failure
	// redOnTip are gates before the failed one that fail on the landed commit, and would hide how it fares there.
	redOnTip []Gate
}

// A sighting is one failed step.
type sighting struct {
	height  int
	probe   bool
	failure *Failure
}

// An Action is the kind of a step.
type Action int

const (
	// Finish ends the search: everything has landed.
	Finish Action = iota
	// Verify runs Gates at Height. If they pass, the units up to there land.
	Verify
	// Probe runs Gates at Height, only as far as the one that failed. Nothing lands.
	Probe
	// CheckTip runs Gates at Height, which has landed, to see whether they fail without the unit.
	CheckTip
	// BlameUnit ends the search: Failure is the fault of the unit at Height.
	// Gates are those before the failed one in its list, which may have built what it needs.
	BlameUnit
	// BlameTip ends the search: Failure is the fault of the branch.
	BlameTip
)

// A Step is what to do next.
type Step struct {
	Action  Action
	Height  int
	Gates   []Gate
	Failure *Failure
}

// next picks the next step of a search that has one job.
func (s Search) next() Step {
	switch {
	case s.Landed == len(s.Units):
		return Step{Action: Finish}
	case s.bad == s.Landed+1 && s.confirmed():
		return s.blame()
	}
	return s.verify(s.nextHeight())
}

func (s Search) verify(height int) Step {
	return Step{Action: Verify, Height: height, Gates: join(s.lists(height)...)}
}

// lists returns the lists of gates that must pass for height to land.
func (s Search) lists(height int) (lists [][]Gate) {
	// The gate that failed goes as early as it can, and runs even if its unit has landed since.
	if s.failure != nil {
		lists = append(lists, gatesUpTo(s.failure.Gate, s.Units[:height]))
	}
	for _, u := range s.Units[s.Landed:height] {
		lists = append(lists, u.Gates)
	}
	return lists
}

func (s Search) nextHeight() int {
	switch {
	case s.bad == 0:
		return len(s.Units)
	case s.bad == s.Landed+1:
		return s.bad
	// A right guess takes two runs, where halving takes log n.
	case s.Landed < s.suspect-1 && s.suspect-1 < s.bad:
		return s.suspect - 1
	case s.Landed < s.suspect && s.suspect < s.bad:
		return s.suspect
	}
	return (s.Landed + s.bad) / 2
}

// after returns the search once a step's gates have run. failure is nil if they passed.
// Steps that ran side by side are given from the lowest to the highest.
func (s Search) after(step Step, failure *Failure) Search {
	switch {
	case step.Action == CheckTip:
		return s.afterTipCheck(step.Gates, failure)
	case failure != nil:
		if s.failure == nil || s.suspect <= s.Landed && step.Height <= s.bad {
			s.suspect = s.suspectOf(*failure, step.Height)
		}
		return s.with(append(slices.Clip(s.seen), sighting{height: step.Height, probe: step.Action == Probe, failure: failure}))
	case step.Action == Probe:
		return s.afterProbe(step)
	case step.Height == s.bad:
		// What failed higher up may well have been the same flake.
		s.Landed, s.Flaky = step.Height, &s.failure.Gate
		return s.forget(func(sighting) bool { return true })
	}
	s = s.forget(func(f sighting) bool { return f.height <= step.Height })
	s.Landed, s.tipCleared = step.Height, s.failure != nil && slices.Contains(step.Gates, s.failure.Gate)
	return s
}

// afterProbe follows a probe that passed. It outweighs the probes that failed below it, but no
// verification: that ran more gates, and may fail only with all of them.
func (s Search) afterProbe(step Step) Search {
	if slices.ContainsFunc(s.seen, func(f sighting) bool { return f.height > step.Height }) {
		s = s.forget(func(f sighting) bool { return f.probe && f.height < step.Height })
	}
	if step.Height < s.bad {
		s.probed = step.Height
	} else {
		s.doubted = true
	}
	return s
}

// forget drops the failures that a pass has contradicted.
func (s Search) forget(contradicted func(sighting) bool) Search {
	kept := slices.DeleteFunc(slices.Clone(s.seen), contradicted)
	s.doubted = s.doubted || len(kept) < len(s.seen)
	return s.with(kept)
}

// with replaces the failures that have been seen. What is known to pass holds only for the same gate.
func (s Search) with(seen []sighting) Search {
	before := s.failure
	s.seen, s.bad, s.failure = seen, 0, nil
	for _, f := range seen {
		if s.failure == nil || f.height <= s.bad {
			s.bad, s.failure = f.height, f.failure
		}
	}
	if before == nil || s.failure == nil || before.Gate != s.failure.Gate {
		s.tipCleared, s.probed = false, 0
	}
	if s.probed >= s.bad {
		s.probed = 0
	}
	return s
}
