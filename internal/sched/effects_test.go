package sched

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// apply folds an event as the loop does.
func apply(r *state.Run, e state.Event) { r.Apply(WithEffects(r, e)) }

func TestEffects(t *testing.T) {
	type events = []state.Event
	begin := func(role state.Role, rung string) state.Event {
		return state.Event{Begin: &state.Begin{Unit: "a", Role: role, Rung: rung}}
	}
	move := func(m state.Move) state.Event {
		m.Unit = "a"
		return state.Event{Move: &m}
	}
	end := func(r worker.Result) state.Event { return state.Event{End: state.EndOf("a", r)} }
	agent, codemod, hand := begin(state.ByAgent, "m"), begin(state.ByCodemod, ""), begin(state.ByHand, "")
	done, hint := end(worker.Result{Commit: "c", AgentDone: true}), state.Event{Hint: &state.Hint{Units: []string{"a"}, Text: "x"}}
	land, unchanged, fail := move(state.Move{To: state.Landed}), move(state.Move{To: state.Unchanged}), move(state.Move{To: state.Failed, Failure: &state.Failure{}})
	drop := move(state.Move{To: state.Pending, Cause: state.CauseDropped, Renew: true, Fresh: true, Redo: true})
	for _, tt := range []struct {
		name   string
		kind   state.Kind
		events events
		want   state.Effects
	}{
		{name: "an agent's start counts", events: events{agent}, want: state.Effects{CountStart: true}},
		{name: "whatever its model is called", events: events{begin(state.ByAgent, "codemod")}, want: state.Effects{CountStart: true}},
		{name: "a codemod's does not", events: events{codemod}},
		{name: "nor work by hand", events: events{hand}},
		{name: "nor gating finished work", events: events{agent, done, agent}},
		{name: "a limit refunds it", events: events{agent, end(worker.Result{Outcome: worker.Limited})}, want: state.Effects{RefundStart: true}},
		{name: "a failure does not", events: events{agent, end(worker.Result{Outcome: worker.Failed})}},
		{name: "a landing is tallied", events: events{agent, land}, want: state.Effects{Tally: state.Landed}},
		{name: "only once", events: events{agent, land, land}},
		{name: "not by hand", events: events{hand, land}},
		{name: "not a first step's", kind: state.Before, events: events{agent, land}},
		{name: "an idle agent is", events: events{agent, unchanged}, want: state.Effects{Tally: state.Unchanged}},
		{name: "an idle codemod is not", events: events{codemod, unchanged}},
		{name: "a failure escalates", events: events{codemod, fail}, want: state.Effects{Tally: state.Failed, Escalated: true}},
		{name: "through a retry", events: events{codemod, fail, move(state.Move{To: state.Pending, Renew: true})}, want: state.Effects{Escalated: true}},
		{name: "until a fresh one", events: events{codemod, fail, move(state.Move{To: state.Pending, Renew: true, Fresh: true})}},
		{name: "a dropped story", events: events{land, drop}, want: state.Effects{FalseMark: true, ForgetLanding: true, ForgetGreen: true}},
		{name: "is marked falsely until it lands", events: events{land, drop, land}, want: state.Effects{Tally: state.Landed}},
		{name: "a story that loses its old landing", kind: state.Story, events: events{{Shifted: &state.Landing{Unit: "a"}}}, want: state.Effects{FalseMark: true}},
		{name: "a reset", events: events{{Reset: true}}, want: state.Effects{ForgetGreen: true}},
		{name: "a hint is for the agent", events: events{agent, done, hint}, want: state.Effects{Rework: []string{"a"}}},
		{name: "unless the work is queued", events: events{agent, done, move(state.Move{To: state.Queued}), hint}},
		{name: "new canaries", events: events{proofOf("a", state.ProofGreen), proofOf("b", state.ProofRed), {Start: &state.Start{Canary: &state.Canary{}}}},
			want: state.Effects{ForgetCanaries: true, Reprove: []string{"a"}}},
	} {
		r, last := state.New(), len(tt.events)-1
		apply(r, state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "a", Kind: tt.kind}}}})
		for _, e := range tt.events[:last] {
			apply(r, e)
		}
		if got := *WithEffects(r, tt.events[last]).Effects; !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %+v, want %+v", tt.name, got, tt.want)
		}
	}
}

func TestAFullDiskIsToldByItsErrorAndNotItsWords(t *testing.T) {
	for err, want := range map[error]state.Cause{fmt.Errorf("gate: %w", ErrDiskFull): state.CauseDiskFull, errors.New(ErrDiskFull.Error()): ""} {
		if got := OnError(err).Cause; got != want {
			t.Errorf("%v: got %q, want %q", err, got, want)
		}
	}
}
