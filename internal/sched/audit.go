package sched

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// audited holds back an ending that claims a green branch, while that may rest on a cache, or on gates that passed on another base.
func audited(r *state.Run, p Policy, w World, stop *state.Stop) Decision {
	claims := stop.State == state.Finished || stop.Reason == state.PausePending && len(r.Start.Asked) > 0 && w.Stop == nil
	switch {
	case claims && r.RecheckDue && w.Stop != nil:
		return Decision{Stop: w.Stop}
	case !claims || !p.CheckGates || len(r.Kept) == 0 && !r.Ungated || r.Count(state.Landed) == 0:
		return Decision{Stop: stop}
	case w.Stop != nil && w.Stop != w.StopAfter:
		return Decision{Stop: w.Stop}
	}
	return Decision{Audit: true}
}

// A Trial is one run of the gates that an audit asks for.
type Trial struct {
	Commit string
	// Fresh asks for a new worktree. Otherwise it passes if it does in any of the merger's, once the caches in Without are removed from all.
	Fresh   bool
	Without []string
}

// A Verdict is what an audit found.
type Verdict struct {
	state.Audit
	// Flaky says that the tip passed at the second try.
	Flaky bool
	// FirstBad is the first commit that fails in a new worktree, if that can be told.
	FirstBad string
}

// Audit judges the last of commits, which begin with the run's base. If that
// fails twice, it looks for the first bad one, and for the kept cache that hid it.
// All I/O is in passes.
func Audit(kept []string, earlier state.Audit, commits []string, passes func(Trial) bool) Verdict {
	tip := commits[len(commits)-1]
	for try := range 2 {
		if passes(Trial{Commit: tip, Fresh: true}) {
			return Verdict{Audit: state.Audit{Passed: true}, Flaky: try > 0}
		}
	}
	// The base is tried last: a task list may start red.
	good, bad := 0, len(commits)-1
	for bad-good > 1 {
		if middle := (good + bad) / 2; passes(Trial{Commit: commits[middle], Fresh: true}) {
			good = middle
		} else {
			bad = middle
		}
	}
	if bad == 1 && !passes(Trial{Commit: commits[0], Fresh: true}) {
		bad = 0
	}
	v := Verdict{FirstBad: commits[bad]}
	if len(kept) == 0 || !passes(Trial{Commit: tip}) {
		v.Caches = earlier.Caches // an earlier audit removes the cache that it finds
		return v
	}
	for _, caches := range suspects(kept) {
		if !passes(Trial{Commit: tip, Without: caches}) {
			v.Caches = caches
			break
		}
	}
	return v
}

// fewCaches is how many are worth a run of the gates each.
const fewCaches = 8

// suspects are the caches one by one or, if there are many, those of one name together.
func suspects(caches []string) [][]string {
	groups := map[string][]string{}
	for _, cache := range caches {
		key := cache
		if len(caches) > fewCaches {
			key = path.Base(cache)
		}
		groups[key] = append(groups[key], cache)
	}
	return slices.SortedFunc(maps.Values(groups), slices.Compare)
}

// AuditedStep returns the migration's first or last step, if that is what landed last. The
// audit then runs its gates, from its commit on: a step may leave the run's own red.
func AuditedStep(r *state.Run) *state.Unit {
	landed := r.In(state.Landed)
	if last := landed[len(landed)-1]; last.Kind.IsStep() {
		return last
	}
	return nil
}

// AuditPause is the pause for a verdict that has not passed, whose first failure was failure.
func AuditPause(r *state.Run, v Verdict, failure worker.Failure) *state.Stop {
	lines := []string{fmt.Sprintf("%s at the tip of %s (%.10s), which failed twice in a new worktree", failure.Reason, r.Branch, r.Tip)}
	lines[0] += finding.Quote(failure.Output)
	switch i := slices.IndexFunc(r.Units, func(u *state.Unit) bool { return u.Landing == v.FirstBad }); {
	case v.FirstBad == "":
	case v.FirstBad == r.Base:
		lines = append(lines, fmt.Sprintf("It fails there without any unit's work too (%.10s).", r.Base))
	case i < 0:
		lines = append(lines, fmt.Sprintf("The first bad commit is %.10s, which no unit made.", v.FirstBad))
	default:
		lines = append(lines, fmt.Sprintf("The first bad unit is %s (%.10s).", text.Name(r.Units[i].ID), v.FirstBad))
	}
	if len(v.Caches) > 0 {
		lines = append(lines, "The cache at fault is "+text.List(v.Caches)+": the gates passed only with what an earlier commit left there. "+
			"If --keep names it, take it out; if not, have the gate delete it first.")
	} else if r.Ungated {
		lines = append(lines, fmt.Sprintf("The gates have not passed since the branch came to its new base (%.10s).", r.Base))
	} else {
		lines = append(lines, "No one cache explains it; the merger's worktree kept "+text.List(r.Kept)+".")
	}
	return paused(state.PauseAudit, strings.Join(lines, "\n"))
}
