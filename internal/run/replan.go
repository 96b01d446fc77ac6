package run

import (
	"cmp"
	"errors"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// A sourceWatch is how far the loop has followed changes to its source.
type sourceWatch struct {
	// next is a plan that waits for the attempts which it cancels.
	next *planner.Plan
	// base is the new one that it was made on, if any.
	base string
	// broken is why the source cannot be read, and idle since when that alone has kept the run going.
	broken error
	idle   time.Time
	// stale says that the source may lack something that has landed.
	stale bool
	// due is when the source may next be written.
	due time.Time
}

// replan takes in the user's edits to the source. It reports whether the plan is
// in force, which it is not while work that it cancels is still in flight.
func (l *loop) replan() bool {
	w := &l.watch
	if l.Setup.Source.Changed() {
		plan, err := l.Setup.Source.Plan(l.ctx, l.Run, cmp.Or(w.base, l.Run.Base))
		if err == nil {
			err = l.Setup.CheckTemplates(plan, l.Run.Tip)
		}
		if l.live.Warning = ""; err != nil {
			l.live.Warning = err.Error() + "\nGoing on with the stories as they last were, until it is put right."
		}
		if err != nil && w.broken == nil {
			l.Warnings = append(l.Warnings, l.live.Warning)
		}
		if w.broken = err; err == nil {
			w.next, w.idle = &plan, time.Time{}
		}
	}
	if w.next == nil {
		return true
	}
	if l.cancelOutdated(*w.next) {
		return false
	}
	l.Warnings = append(l.Warnings, w.next.Warnings...)
	l.Setup = l.Setup.WithPlan(*w.next, l.Run)
	l.recordPlan(cmp.Or(w.base, l.Run.Base))
	l.followSource()
	l.move(sched.Revive(l.Run, l.Run.Start.Approach)...)
	w.next, w.base, w.stale = nil, "", true
	return true
}

// reviveNoted gives the stories that have just failed another try, if their notes were edited meanwhile.
func (l *loop) reviveNoted() {
	for _, c := range l.changes {
		l.move(sched.AfterNotes(c.Unit)...)
	}
}

// cancelOutdated interrupts the work that plan cancels, and reports whether any is in flight.
func (l *loop) cancelOutdated(plan planner.Plan) (busy bool) {
	for id := range sched.Outdated(l.Run, plan) {
		busy = !l.recall(l.Run.Unit(id)) || busy
	}
	return busy
}

// markSource writes what has landed into the source.
func (l *loop) markSource() {
	w := &l.watch
	if !w.stale || w.broken != nil || w.next != nil || time.Now().Before(w.due) {
		return
	}
	wait, err := l.Setup.Source.Follow(l.Run)
	if w.stale = errors.Is(err, source.ErrEdited); err != nil {
		if !w.stale {
			l.failOn(err)
		}
		return
	}
	w.due = time.Now().Add(wait)
	if len(l.Setup.Written) == 0 {
		return
	}
	for _, u := range l.Run.Units {
		if u.FalseMark {
			l.record(state.Event{Unmarked: u.ID})
		}
	}
}

// awaitSource returns how the run ends, or nil to wait for its source.
func (l *loop) awaitSource(stop *state.Stop) *state.Stop {
	w := &l.watch
	if w.broken != nil && w.idle.IsZero() {
		w.idle = time.Now()
	}
	changed := l.Setup.Source.Changed()
	l.again = l.again || changed
	return sched.HoldEnding(l.world, stop, sched.SourceState{Changed: changed, Broken: w.broken, Waited: time.Since(w.idle)})
}
