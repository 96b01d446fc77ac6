package sched

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestRetryLive(t *testing.T) {
	for _, tt := range []struct {
		name, graph, steps, only, units string
		hint                            *string
		policy                          Policy
		states, start                   string
	}{
		{name: "what it blocked comes along", graph: "a b:a c", steps: "fail a, run c", units: "a", states: "pending pending running", start: "a"},
		{name: "and a failed need, but not a running one", graph: "a b c:a,b", steps: "fail a, run b", units: "c", states: "pending running pending", start: "a"},
		{name: "queued work stands", graph: "a", steps: "pass a", units: "a", states: "queued"},
		{name: "unless it has not seen the hint", graph: "a", steps: "pass a", units: "a", hint: new("h"), states: "pending", start: "a"},
		{name: "a limited run takes it on, and no other", graph: "a b c", steps: "fail a, run b", only: "b", units: "a", states: "pending running pending", start: "a"},
		{name: "a failed canary gets its place back", graph: "a b c", steps: "fail a, run b", units: "a", policy: Policy{Canary: 2, SameTask: true, Breaker: 1}, states: "pending running pending", start: "a"},
		{name: "a large one has canaries", graph: "a b c d e f g h i j k z", steps: "land z, fail a", units: "a b c d e f g h i j k", policy: Policy{Canary: 1},
			states: strings.Repeat("pending ", 11) + "landed", start: "a"},
	} {
		r, p := planned(graph(tt.graph)), tt.policy
		p.Jobs = 4
		replay(r, p, tt.steps)
		if tt.only != "" {
			apply(r, state.Event{Start: &state.Start{Only: []string{tt.only}}})
		}
		events, _ := RetryLive(r, state.RetryOrder{Units: strings.Fields(tt.units), Hint: tt.hint})
		for _, e := range events {
			apply(r, e)
		}
		if start := strings.Join(state.IDs(Next(r, p, World{}).Start), " "); states(r) != tt.states || start != tt.start {
			t.Errorf("%s: the units are %s, and %q start", tt.name, states(r), start)
		}
	}
}

func TestEditedNotesReviveAFailedStory(t *testing.T) {
	// A run of an older release has no digests, and getting them is no edit.
	r := planned(graph("a b"))
	replay(r, Policy{}, "fail a, land b")
	for _, tt := range []struct {
		notes string
		moves int
	}{{"first", 0}, {"first", 0}, {"edited", 1}} {
		apply(r, state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "a", NotesHash: tt.notes}, {ID: "b", NotesHash: tt.notes, Rank: 1}}}})
		if moves := Revive(r, r.Start.Approach); len(moves) != tt.moves || len(moves) > 0 && (moves[0].Unit != "a" || moves[0].Fresh) {
			t.Errorf("with the %s notes: %v", tt.notes, moves)
		}
	}
}
