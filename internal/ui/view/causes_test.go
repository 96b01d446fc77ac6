package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// failedRun has a failed unit for each of kinds.
func failedRun(kinds []string) *state.Run {
	r, plan := state.New(), &state.Plan{}
	for i := range kinds {
		plan.Units = append(plan.Units, state.Spec{ID: fmt.Sprint(i), Rank: i})
	}
	r.Apply(state.Event{Plan: plan})
	output := strings.Repeat("src/Card.tsx(72,31): error TS2339: Property 'active' does not exist on type 'Readonly<{}>'.\n", 60)
	for i, kind := range kinds {
		f := &state.Failure{Gate: fmt.Sprint("check ", i), Output: output, Template: "check {id}", Kind: kind}
		r.Apply(state.Event{Move: &state.Move{Unit: fmt.Sprint(i), To: state.Failed, Failure: f}})
	}
	return r
}

func TestCausesAreLargestFirstThenInPlanOrder(t *testing.T) {
	var got []string
	for _, c := range Causes(failedRun([]string{"z", "b", "a", "b"})) {
		got = append(got, fmt.Sprint(c.Number, c.Summary, state.IDs(c.Units)))
	}
	if got, want := strings.Join(got, " "), "1b[1 3] 2z[0] 3a[2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkTenThousandCauses(b *testing.B) {
	kinds := make([]string, 10_000)
	for i := range kinds {
		kinds[i] = fmt.Sprint(i)
	}
	r := failedRun(kinds)
	for b.Loop() {
		Causes(r)
	}
}
