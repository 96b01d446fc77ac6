package web

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestRemarksAreSentWhenTheyChange(t *testing.T) {
	d := newDriver(t, 2)
	counted := func(files map[string]int) state.Event {
		return state.Event{Findings: []state.FindingCounts{{Command: "tsc", Files: files}}}
	}
	d.record(counted(map[string]int{"a": 3, "b": 5}), counted(nil), state.Event{Proof: &state.Proof{Unit: "u0", File: "a", Result: state.ProofGreen}})
	before := d.since(0)
	if gates := before.Remarks.Gates; len(gates) != 2 || !strings.HasPrefix(gates[0], "Nothing reads `a`") || !strings.Contains(gates[1], "Add a --gate") {
		t.Errorf("an unchecked file gives %q", gates)
	}
	d.record(begin("u0"))
	if got := d.since(before.Rev).Remarks; got != nil {
		t.Errorf("sent again: %+v", got)
	}

	d.record(counted(map[string]int{"a": 1}))
	got := d.since(before.Rev).Remarks.Findings[0]
	for i := range got.History {
		got.History[i].Time = 0
	}
	want := findings{Command: "tsc", Before: 8, Now: 6, History: []point{{Count: 8}, {Count: 6}}, Left: []fileCount{{"b", 5}, {"a", 1}}, Files: 2}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	var steps []state.Event
	for n := 1000; n >= 0; n-- {
		steps = append(steps, counted(map[string]int{"a": n}))
	}
	d.record(steps...)
	history := d.since(0).Remarks.Findings[0].History
	if ends := []int{history[0].Count, history[len(history)-1].Count}; len(history) > maxPoints+1 || !slices.Equal(ends, []int{8, 5}) {
		t.Errorf("a long history has %d points, and its ends are %v", len(history), ends)
	}
}
