package fleet

import (
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestUncollected(t *testing.T) {
	ends := func(result worker.Result) func(*state.Run) {
		return func(r *state.Run) { r.Apply(state.Event{End: state.EndOf("u", result)}) }
	}
	for _, c := range []struct {
		name string
		then func(*state.Run)
		want bool
	}{
		{"running", func(*state.Run) {}, true},
		{"its coordinator has died", (*state.Run).Abandon, true},
		{"its unit has moved on", func(r *state.Run) { r.Apply(state.Event{Move: &state.Move{Unit: "u", To: state.Abandoned}}) }, true},
		{"its edits are still there", ends(worker.Result{Outcome: worker.Interrupted, Unsaved: true}), true},
		{"recalled", ends(worker.Result{Outcome: worker.Interrupted}), false},
	} {
		r := state.New()
		r.Apply(state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "u"}}}})
		r.Apply(state.Event{Time: time.Unix(1, 0), Begin: &state.Begin{Unit: "u", Site: "site"}})
		c.then(r)
		if got := Uncollected(r.Unit("u").Last()); got != c.want {
			t.Errorf("%s: Uncollected() = %v", c.name, got)
		}
	}
}
