package flake

import (
	"math"
	"slices"
)

const (
	// mostRuns is how often a gate may fail on one tree before that is final, whatever it prints.
	mostRuns = 3
	// fewRuns are too few to tell how a gate fares beside others.
	fewRuns = 4
	// unlikely is a chance that we do not put down to luck.
	unlikely = 0.01
)

// An Action is what follows a failure.
type Action int

const (
	// Accept makes the failure final.
	Accept Action = iota
	// Rerun runs the gate again on a clean checkout, after those that it needs.
	Rerun
	// RerunAlone is Rerun while no other gate runs.
	RerunAlone
)

// A Case is a gate that has failed on one tree.
type Case struct {
	// Failures are its runs so far, oldest first.
	Failures []Failure
	// Earlier are the signatures of the failures for which the unit was last turned down.
	Earlier []string
	// Flaky are the marks of the flakes that are known.
	Flaky []string
	// Tally is how the gate has fared on other trees.
	Tally Tally
	// Later says that the caller runs the gate again before it blames anybody.
	Later bool
}

// Decide says whether a failure is final. One that is plainly the work's costs no second run,
// and any other real one a single run more, unless it looks just like a flake that we have seen.
func Decide(c Case) Action {
	runs := len(c.Failures)
	last := c.Failures[runs-1]
	familiar := !slices.ContainsFunc(Marks(last.Tests, last.Kind), func(mark string) bool { return !slices.Contains(c.Flaky, mark) })
	switch {
	case runs >= mostRuns:
		return Accept
	case last.Crowded && last.InUse:
		return RerunAlone
	case last.Certain:
		return Accept
	case familiar && !last.TimedOut:
	case runs == 1 && (c.Later || slices.Contains(c.Earlier, last.Signature)):
		return Accept
	case runs > 1 && !otherTests(c.Failures[runs-2], last):
		return Accept
	}
	return c.rerun()
}

// rerun stops all other gates only while they may be the cause, and never for one that may hang.
func (c Case) rerun() Action {
	last := c.Failures[len(c.Failures)-1]
	if last.Crowded && !last.TimedOut && (last.InUse || len(c.Failures) > 1 || !c.Tally.passesCrowded()) {
		return RerunAlone
	}
	return Rerun
}

// otherTests reports whether tests failed both times, and none of them twice.
func otherTests(a, b Failure) bool {
	return len(a.Tests) > 0 && len(b.Tests) > 0 && !slices.ContainsFunc(a.Tests, func(test string) bool { return slices.Contains(b.Tests, test) })
}

// A Tally counts the runs of one gate on trees where it passed in the end.
type Tally struct{ Alone, Crowded Runs }

// Runs are a number of runs, and how many of them failed.
type Runs struct{ All, Failed int }

func (t Tally) plus(u Tally) Tally {
	return Tally{Runs{t.Alone.All + u.Alone.All, t.Alone.Failed + u.Alone.Failed}, Runs{t.Crowded.All + u.Crowded.All, t.Crowded.Failed + u.Crowded.Failed}}
}

func tallyOf(crowded bool, runs Runs) Tally {
	if crowded {
		return Tally{Crowded: runs}
	}
	return Tally{Alone: runs}
}

// passesCrowded reports whether the gate has been seen to pass beside others, three times in four.
func (t Tally) passesCrowded() bool {
	return t.Crowded.All >= fewRuns && 4*t.Crowded.Failed <= t.Crowded.All
}

// Collides decides whether gates must run one at a time, after f. Any flake passes alone sooner
// or later, so either it said that something was in use, or the gate often fails beside
// others, and so much less often alone that luck is no explanation (Fisher's exact test).
func Collides(f Flake, t Tally) bool {
	if f.InUse || t.Crowded.Failed < fewRuns || t.passesCrowded() {
		return f.InUse
	}
	failed, chance := t.Alone.Failed+t.Crowded.Failed, 0.0
	for alone := range t.Alone.Failed + 1 {
		if failed-alone <= t.Crowded.All {
			chance += math.Exp(logChoose(t.Alone.All, alone) + logChoose(t.Crowded.All, failed-alone) - logChoose(t.Alone.All+t.Crowded.All, failed))
		}
	}
	return chance < unlikely
}

func logChoose(n, k int) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

func logFactorial(n int) float64 {
	log, _ := math.Lgamma(float64(n + 1))
	return log
}
