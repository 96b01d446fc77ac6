package sched

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// UnderWay reports whether u is in work just as the order wants it, so that a retry would only pay for it twice.
func UnderWay(u *state.Unit, o state.RetryOrder) bool {
	return (u.State == state.Running || u.State == state.Queued) && !o.Fresh && (o.Hint == nil || *o.Hint == u.Hint)
}

// ToRetry returns the units that the order starts again. Any work on them must end before RetryLive.
func ToRetry(r *state.Run, o state.RetryOrder) []*state.Unit {
	return slices.DeleteFunc(known(r, o.Units), func(u *state.Unit) bool { return UnderWay(u, o) })
}

// RetryLive adds a retry to what a run is doing. Of the units that its own need, it renews only the failed.
// A large one makes the run's next units canaries, which hasCanaries says.
func RetryLive(r *state.Run, o state.RetryOrder) (events []state.Event, hasCanaries bool) {
	chosen := ToRetry(r, o)
	isChosen := map[*state.Unit]bool{}
	for _, u := range chosen {
		isChosen[u] = true
	}
	_, scope := renew(chosen)
	retried := state.Retried{Key: o.Key, Canary: state.Canary{Landed: r.Canary.Landed}}
	for _, u := range scope {
		if isChosen[u] && u.State != state.Blocked || u.State == state.Failed {
			events = append(events, state.Event{Move: &state.Move{Unit: u.ID, To: state.Pending, Renew: true, Redo: u.State.Done(), Fresh: o.Fresh && isChosen[u]}})
		}
		if len(r.Start.Only) > 0 && u.Excluded() {
			retried.Also = append(retried.Also, u.ID)
		}
	}
	if o.Hint != nil {
		events = append(events, state.Event{Hint: &state.Hint{Units: state.IDs(chosen), Text: *o.Hint}})
	}
	if hasCanaries = len(chosen) > manyUnits; hasCanaries {
		retried.Canary = state.Canary{}
	}
	return append(events, state.Event{Retried: &retried}), hasCanaries
}
