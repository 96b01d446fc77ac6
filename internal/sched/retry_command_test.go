package sched

import (
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestRetryIsOpen(t *testing.T) {
	paused := func(why state.PauseReason) state.Stop { return state.Stop{State: state.Paused, Reason: why} }
	for _, tt := range []struct {
		stop state.Stop
		unit state.UnitState
		want bool
	}{
		{state.Stop{State: state.Active}, state.Failed, true},
		{state.Stop{State: state.Interrupted}, state.Pending, true},
		{state.Stop{State: state.Finished}, state.Failed, false},
		{paused(state.PauseBudget), state.Pending, true},
		{paused(state.PauseStopped), state.Failed, false},
		{paused(state.PauseCanary), state.Pending, false},
		{paused(state.PausePending), state.Pending, false},
	} {
		r := state.New()
		apply(r, state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "a"}}}, Start: &state.Start{Only: []string{"a"}, Retry: &state.Retry{}},
			Move: &state.Move{Unit: "a", To: tt.unit}, Stop: &tt.stop})
		if got := retryIsOpen(r); got != tt.want {
			t.Errorf("%v with a %s unit: got %t", tt.stop, tt.unit, got)
		}
	}
}
