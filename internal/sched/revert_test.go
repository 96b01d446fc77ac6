package sched

import (
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestBeyond(t *testing.T) {
	in := func(files string) (findings []worker.Finding) {
		for i, file := range files {
			findings = append(findings, worker.Finding{File: string(file), Line: i, Kind: "wrong"})
		}
		return findings
	}
	for _, tt := range []struct{ now, tip, before, want string }{
		{"ab", "b", "a", ""},
		{"aab", "ab", "a", "a"},
		{"abc", "", "ba", "c"},
	} {
		got := ""
		for _, f := range Beyond(in(tt.now), in(tt.tip), in(tt.before)) {
			got += f.File
		}
		if got != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}

// However its attempt ends, a unit that was reverted during a comment is abandoned.
func TestRevertedWhileRunning(t *testing.T) {
	for _, outcome := range []worker.Outcome{worker.Passed, worker.Unchanged, worker.Failed, worker.Interrupted} {
		r := state.New()
		apply := func(events ...state.Event) {
			for _, e := range events {
				r.Apply(WithEffects(r, e))
			}
		}
		apply(state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "a", Kind: state.Story}}}},
			state.Event{Move: &state.Move{Unit: "a", To: state.Landed, Commit: "1"}},
			state.Event{Move: &state.Move{Unit: "a", To: state.Pending, Redo: true, Comment: true}},
			state.Event{Begin: &state.Begin{Unit: "a"}})
		events, _, _ := FollowBranch(r, Branch{Tip: "2", Reverts: map[string]string{"a": "2"}}, false)
		apply(events...)
		u := r.Unit("a")
		apply(state.Event{Move: new(AfterResult(u, Policy{Attempts: 3}, worker.Result{Outcome: outcome, Failure: worker.Failure{Reason: worker.Conflicting}}, "").Move)})
		if !u.Reverted() || u.Landing != "" || u.Commenting || !u.FalseMark {
			t.Errorf("%s: %+v", outcome, u)
		}
	}
}
