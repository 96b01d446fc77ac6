package sched

import (
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestGatesRunOneAtATimeUntilTheUserChangesThem(t *testing.T) {
	collision := state.Event{Observed: &state.Observed{Flakes: []state.Flake{{Gate: "t", Tests: []string{"a"}}, {Gate: "t", Kind: "k", Collides: true}}}}
	for name, c := range map[string]struct {
		state.Start
		serial bool
	}{
		"a resume":          {state.Start{}, true},
		"another prompt":    {state.Start{Approach: state.Approach{Task: "new"}}, true},
		"other gates":       {state.Start{Approach: state.Approach{Gates: "new"}}, false},
		"another gate-jobs": {state.Start{Settings: map[string]string{"gate-jobs": "4"}}, false},
	} {
		r := filesRun("a", "pass a", collision, state.Event{Start: &c.Start})
		if got := Known(r, r.Unit("a")); got.Serial != c.serial || !slices.Equal(got.Flaky, []string{"a", "k"}) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
