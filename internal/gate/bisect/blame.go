package bisect

import (
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
)

// FailuresToBlame is how often a gate must fail with a unit before that is taken for no flake.
// A gate that flakes one time in ten does so three times running once in a thousand.
const FailuresToBlame = 3

// confirmed reports whether the failure at bad is no flake. Taller stacks that failed the same gate
// hold the unit too, and save it one run of its own, unless a gate has been caught flaking.
func (s Search) confirmed() bool {
	var own, ownAlike, alike int
	for _, f := range s.seen {
		if f.height == s.bad {
			own++
		}
		if f.failure.Gate == s.failure.Gate {
			if alike++; f.height == s.bad {
				ownAlike++
			}
		}
	}
	return own >= FailuresToBlame ||
		!s.doubted && (ownAlike >= FailuresToBlame-1 && alike >= FailuresToBlame || s.Units[s.bad-1].repeats(*s.failure))
}

// suspectOf returns the lowest height whose unit has failed so before, else the highest up to height
// that changed a path which the output names, or 0. Of two units that clash, the later takes the blame.
func (s Search) suspectOf(f Failure, height int) int {
	units := s.Units[s.Landed:height]
	if i := slices.IndexFunc(units, func(u Unit) bool { return u.repeats(f) }); i >= 0 {
		return s.Landed + i + 1
	}
	for i, u := range slices.Backward(units) {
		if u.Paths != nil && slices.ContainsFunc(u.Paths(), func(path string) bool { return strings.Contains(f.Output, path) }) {
			return s.Landed + i + 1
		}
	}
	return 0
}

// repeats reports whether the unit was blamed for the very same failure before, which makes it no flake.
func (u Unit) repeats(f Failure) bool {
	return u.Blamed != nil && u.Blamed.Gate.ID == f.Gate.ID && sameOutput(*u.Blamed, f)
}

func sameOutput(a, b Failure) bool { return finding.Signature(a.Output) == finding.Signature(b.Output) }

// blame names the first unit that has not landed, unless the branch is at fault:
// the gate was green there and has turned red, or is a late one that fails there
// in the same way. Other gates may be red on the tip by design.
func (s Search) blame() Step {
	failed := s.failure.Gate
	gates := gatesUpTo(failed, s.Units[:s.bad])
	switch {
	case s.tipFailure != nil:
		return Step{Action: BlameTip, Failure: s.tipFailure}
	case !s.tipCleared && (failed.Late || s.wasGreen(failed)):
		return Step{Action: CheckTip, Height: s.Landed, Gates: without(gates, s.redOnTip...)}
	}
	return Step{Action: BlameUnit, Height: s.bad, Gates: without(gates, failed), Failure: s.failure}
}

func (s Search) wasGreen(g Gate) bool {
	return slices.Contains(gatesOf(s.Units[:s.Landed]), g) || s.Green != nil && s.Green(g)
}

func (s Search) afterTipCheck(gates []Gate, failure *Failure) Search {
	switch {
	case failure != nil && failure.Gate != s.failure.Gate && slices.Contains(gates, failure.Gate):
		s.redOnTip = append(slices.Clip(s.redOnTip), failure.Gate)
	case failure != nil && (s.wasGreen(s.failure.Gate) || sameOutput(*failure, *s.failure)):
		s.tipFailure = failure
	default:
		s.tipCleared = true
	}
	return s
}
