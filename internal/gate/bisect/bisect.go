// Package bisect makes the merge queue's decisions: which gates to run on which
// commit of a stack, what lands, and whom a failure is blamed on. It performs no I/O.
//
// The units of a batch are stacked on the branch's tip. Height 0 is the tip, and
// height n is the commit of the n-th unit. A caller takes the step that Next
// returns, and gives its outcome to After, until the step ends the search.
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

// A Search is how far a batch has got. Set Units and Green to begin one.
type Search struct {
	Units []Unit
	// Green, if set, reports whether a gate has passed on the branch before this batch.
	Green func(Gate) bool

	// Landed is the greatest height that has passed.
	Landed int
	// Flaky is a gate that failed and then passed on the same commit.
	Flaky *Gate

	// bad is the lowest height known to fail, or 0, and failure is how it failed.
	bad     int
	failure *Failure
	// confirmed says that the failure has been seen twice, so it is no flake.
	confirmed bool
	// suspect is the height that the failure points at, or 0.
	suspect int

	// tipCleared says that the landed commit is known not to be the cause, and tipFailure that it is.
	tipCleared bool
	tipFailure *Failure
	// redOnTip are gates before the failed one that fail on the landed commit, and would hide how it fares there.
	redOnTip []Gate
}

// An Action is the kind of a step.
type Action int

const (
	// Finish ends the search: everything has landed.
	Finish Action = iota
	// Verify runs Gates at Height. If they pass, the units up to there land.
	Verify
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

// Next picks the search's next step.
func (s Search) Next() Step {
	switch {
	case s.Landed == len(s.Units):
		return Step{Action: Finish}
	case s.bad == s.Landed+1 && s.confirmed:
		return s.blame()
	}
	height := s.nextHeight()
	gates := gatesOf(s.Units[s.Landed:height])
	// The gate that failed goes as early as it can, and runs even if its unit has landed since.
	if s.failure != nil {
		gates = join(gatesUpTo(s.failure.Gate, s.Units[:height]), gates)
	}
	return Step{Action: Verify, Height: height, Gates: gates}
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

// After returns the search once the gates of a Verify or CheckTip step have run. failure is nil if they passed.
func (s Search) After(step Step, failure *Failure) Search {
	switch {
	case step.Action == CheckTip:
		return s.afterTipCheck(step.Gates, failure)
	case failure == nil:
		s.Landed, s.tipCleared = step.Height, s.failure != nil && slices.Contains(step.Gates, s.failure.Gate)
		if step.Height == s.bad {
			s.Flaky, s.bad, s.failure = &s.failure.Gate, 0, nil
		}
		return s
	}
	if s.failure == nil || s.suspect <= s.Landed {
		s.suspect = s.suspectOf(*failure, step.Height)
	}
	s.tipCleared = s.tipCleared && s.failure != nil && s.failure.Gate == failure.Gate
	s.confirmed = step.Height == s.bad || s.Units[step.Height-1].repeats(*failure)
	s.bad, s.failure = step.Height, failure
	return s
}
