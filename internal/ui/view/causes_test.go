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

func TestCauseKeepsItsNameWhenOthersComeAndGo(t *testing.T) {
	before, after := Causes(failedRun([]string{"a", "a", "b"})), Causes(failedRun([]string{"b", "c"}))
	if before[1].Retry != after[0].Retry || before[0].Retry == after[0].Retry {
		t.Errorf("before: %s and %s; after: %s", before[0].Retry, before[1].Retry, after[0].Retry)
	}
}

func TestCauseName(t *testing.T) {
	for _, c := range []struct{ gate, kind, want string }{
		{"tsc", "TS2304: Cannot find name '…'", "ts2304-cannot-find-d7b9f3"},
		{"tsc -b", "TS2304: Cannot find name '…'", "ts2304-cannot-find-7c3ba5"},
		{"tsc", "TS2554: Expected N arguments, but got N", "ts2554-expected-f76d86"},
		{"", "the agent made no change", "agent-made-no-change-e36477"},
		{"make", "404", "404-bf61de"},
		{"make", "失敗 $(…)", "failed-b80303"},
		{"make", "--AVeryLongExceptionNameWithoutSpaces: x", "averylongexceptionna-fa73f1"},
	} {
		if got := causeName(c.gate, c.kind); got != c.want {
			t.Errorf("%s, %s: got %s, want %s", c.gate, c.kind, got, c.want)
		}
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
