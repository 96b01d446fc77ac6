package sched

import (
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestADenialEndsOnlyAUnitThatIsStuck(t *testing.T) {
	python := []string{"Bash python3 -c 1"}
	for _, tt := range []struct {
		name   string
		spent  int
		models int
		now    state.Failure
		want   state.UnitState
	}{
		{"denied again, and did nothing else", 1, 0, state.Failure{Denied: python, NoEdits: true}, state.Failed},
		{"denied again, and got on with the work", 1, 0, state.Failure{Denied: python}, state.Pending},
		{"denied something else", 1, 0, state.Failure{Denied: []string{"Bash node"}, NoEdits: true}, state.Pending},
		{"denied nothing", 1, 0, state.Failure{NoEdits: true}, state.Pending},
		{"a stronger model is still to come", 1, 3, state.Failure{Denied: python, NoEdits: true}, state.Pending},
		{"the strongest model is stuck too", 2, 3, state.Failure{Denied: python, NoEdits: true}, state.Failed},
		{"the first denial was before a retry", 0, 0, state.Failure{Denied: python, NoEdits: true}, state.Pending},
	} {
		u := filesRun("a", "", state.Event{Begin: &state.Begin{Unit: "a"}}).Unit("a")
		u.Spent, u.Failure = tt.spent, &state.Failure{Denied: python}
		if m := AfterFailure(u, Policy{Attempts: 5, Models: tt.models}, tt.now, 0); m.To != tt.want {
			t.Errorf("%s: got %+v", tt.name, m)
		}
	}
}
