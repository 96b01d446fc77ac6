package sched

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func states(r *state.Run) string {
	var all []string
	for _, u := range r.Units {
		all = append(all, string(u.State))
	}
	return strings.Join(all, " ")
}

func TestFollowBranch(t *testing.T) {
	landing := func(id string) state.Event {
		return state.Event{Move: &state.Move{Unit: id, To: state.Landed, Commit: id}, Tip: id}
	}
	for _, tt := range []struct {
		name string
		// trailers are the units that the branch names, and changes those whose changes it has.
		trailers, changes           string
		rewritten, accept, samePath bool
		want                        string
		pause                       state.PauseReason
		warns                       bool
	}{
		{name: "the user has committed", want: "landed landed pending"},
		{name: "a landing that a crash kept from the journal", trailers: "c", want: "landed landed landed"},
		{name: "a rebase", rewritten: true, trailers: "a b", want: "landed landed pending"},
		{name: "a reset", rewritten: true, trailers: "a", want: "landed pending pending", warns: true},
		{name: "a squash", rewritten: true, changes: "a b", want: "landed landed pending", pause: state.PauseSquashed},
		{name: "a squash of some, accepted", rewritten: true, changes: "b", accept: true, want: "pending landed pending", warns: true},
		{name: "what a later unit changed again goes with it", rewritten: true, changes: "b", accept: true, samePath: true, want: "landed landed pending"},
	} {
		r := filesRun("a b c", "", landing("a"), landing("b"))
		b := Branch{Tip: "new", Rewritten: tt.rewritten, Landings: map[string]string{},
			Contains: func(commit string) bool { return slices.Contains(strings.Fields(tt.changes), commit) },
			FirstWith: func(commit string) string {
				if !slices.Contains(strings.Fields(tt.changes), commit) {
					t.Errorf("%s: looked for what brought %s, which the branch lacks", tt.name, commit)
				}
				return "squash"
			},
			Paths: func(commit string) []string {
				if tt.samePath {
					return []string{"shared"}
				}
				return []string{commit}
			}}
		for id := range strings.FieldsSeq(tt.trailers) {
			b.Landings[id] = id + "2"
		}
		events, warning, pause := FollowBranch(r, b, tt.accept)
		for _, e := range events {
			apply(r, e)
		}
		if states(r) != tt.want || reasonOf(pause) != tt.pause || (warning != "") != tt.warns || (r.Tip == "new") != (pause == nil) {
			t.Errorf("%s: got %q at %s, the pause %q and the warning %q", tt.name, states(r), r.Tip, reasonOf(pause), warning)
		}
	}
}
