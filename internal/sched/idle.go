package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Idle says why some workers have no unit although units wait. It is the zero value otherwise.
type Idle struct {
	Workers int
	// Reason is one word for programs, and Detail a clause for people.
	Reason, Detail string
}

// WhyIdle explains a run in which all that Next asked for has started.
func WhyIdle(r *state.Run, p Policy, w World) Idle {
	idle := Idle{Workers: p.Jobs - len(r.Running) - w.Screener.onWorkers()}
	if idle.Workers <= 0 || r.Unstarted()+len(r.Resuming) == 0 {
		return Idle{}
	}
	if idle.Reason, idle.Detail = whyNoneStart(r, p, w); idle.Reason == "" {
		idle.Reason, idle.Detail = whyNotNext(r, p, w)
	}
	return idle
}

// whyNoneStart is what holds back every unit, if anything does.
func whyNoneStart(r *state.Run, p Policy, w World) (reason, detail string) {
	switch pause := duePause(r, p, w); {
	case moneyPause(r, p) != nil:
		return "budget", "the budget is spent"
	case pause != nil && pause.Reason != "":
		return "pausing", fmt.Sprintf("the run is about to pause (%s)", pause.Reason)
	case pause != nil:
		return "pausing", "the run is stopping"
	case w.Replanning || r.RecheckDue:
		return "plan", "the plan is being brought up to date"
	case w.NeedsBaseline && w.Merging:
		return "baseline", "the gates run on the branch's tip first"
	case len(r.Running)+len(r.Queue) == 0:
	case len(w.Red) > 0:
		return "red_gate", fmt.Sprintf("one story runs at a time while `%s` fails on the branch", text.Head(text.Line(w.Red[0].Gate), 60))
	case r.NewProject && r.Count(state.Landed) == 0:
		return "serial", "a new project's first story runs alone"
	case p.Serial:
		return "serial", "one story runs at a time, while the list does not say what is parallel (--independent) or the project has no gates"
	}
	return "", ""
}

// whyNotNext is what holds back the units that are next in line.
func whyNotNext(r *state.Run, p Policy, w World) (reason, detail string) {
	if next := starts(r, p, w, false); len(next) > 0 {
		if paid, _ := withinBudget(r, p, next); len(paid) == 0 {
			return "budget", "what is left of --budget is set aside for the running agents"
		}
		return "limit", "the agent's usage or rate limit holds back new starts"
	}
	places, trial := canaryPlaces(r, p)
	for u, ready := range r.Next() {
		switch holder := holderAhead(r, u); {
		case holder != nil:
			return "reservation", fmt.Sprintf("%s waits for %s, which has reserved %s after a conflict", text.Name(u.ID), text.Name(holder.ID), text.List(holder.Reserved))
		case !ready:
		case trial && places <= 0 && asking(r) > r.Canary.Landed:
			return "canaries", fmt.Sprintf("the canaries go first, and their places are held until you answer %s", text.List(state.IDs(r.Asking)))
		case trial && places <= 0:
			return "canaries", fmt.Sprintf("the canaries go first, and %d of %d have landed (--canary)", r.Canary.Landed, p.Canary)
		case overlaps(u, r.Running, r.Queue) || awaitsLanding(r, p, u):
			return "files", text.Name(u.ID) + " shares files with a unit in work"
		default:
			return "dependencies", "kept for a unit that can start once the queue has landed"
		}
	}
	if asking := neededOf(r.Asking); asking != "" {
		return "question", "other units wait until you answer " + asking
	}
	if inWork := neededOf(r.Running, r.Queue); inWork != "" {
		return "dependencies", "the other units wait for " + inWork
	}
	return "dependencies", "the other units wait for those that come before them"
}

// neededOf lists those of the units that others depend on.
func neededOf(units ...[]*state.Unit) string {
	return text.List(state.IDs(slices.DeleteFunc(slices.Concat(units...), func(u *state.Unit) bool { return len(u.Dependents()) == 0 })))
}

// holderAhead returns the oldest unit whose reservation keeps u, or a queued unit that u needs, waiting.
func holderAhead(r *state.Run, u *state.Unit) *state.Unit {
	for _, holder := range r.Reserving {
		if holder == u {
			break
		}
		held := func(path string) bool { return slices.Contains(holder.Reserved, path) }
		if slices.ContainsFunc(u.Reserved, held) || slices.ContainsFunc(u.Needs(), func(need *state.Unit) bool {
			return need != holder && need.State == state.Queued && slices.ContainsFunc(need.Paths, held)
		}) {
			return holder
		}
	}
	return nil
}
