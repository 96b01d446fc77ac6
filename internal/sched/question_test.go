package sched

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// converse is replay with the steps "ask a" and "answer a" as well.
func converse(r *state.Run, p Policy, steps string) {
	for step := range strings.SplitSeq(steps, ",") {
		switch words := strings.Fields(step); words[0] {
		case "ask":
			u, result := r.Unit(words[1]), worker.Result{Outcome: worker.Asked, Question: "Which?"}
			apply(r, state.Event{Begin: &state.Begin{Unit: u.ID, Key: strings.Repeat("k", r.Keys)}})
			apply(r, state.Event{End: state.EndOf(u.ID, result), Move: new(AfterResult(u, p, result, "").Move)})
		case "answer":
			for _, e := range Answered(r, []state.Answer{{Unit: words[1], Key: r.Unit(words[1]).Last().Key, Text: "That."}}) {
				apply(r, e)
			}
		default:
			replay(r, p, step)
		}
	}
}

func TestNextWithQuestions(t *testing.T) {
	for _, tt := range []struct {
		name, graph, steps string
		policy             Policy
		start, merge       string
		pause              state.PauseReason
	}{
		{name: "the worker is free for what does not depend on it", graph: "a b:a c", steps: "ask a", policy: Policy{Jobs: 1}, start: "c"},
		{name: "only questions are left", graph: "a b:a c", steps: "ask a, land c", policy: Policy{Jobs: 1}, pause: state.PauseQuestion},
		{name: "an answer starts it", graph: "a b:a", steps: "ask a, answer a", policy: Policy{Jobs: 2, Canary: 1}, start: "a"},
		{name: "it holds a canary's place", graph: "a b c d", steps: "ask a", policy: Policy{Jobs: 4, Canary: 3}, start: "b c"},
		{name: "a vague prompt stops at the canaries", graph: "a b c d", steps: "ask a, ask b", policy: Policy{Jobs: 4, Canary: 2, SameTask: true}, pause: state.PauseQuestion},
		{name: "one question does not stop the trial", graph: "a b c d", steps: "ask a, land b", policy: Policy{Jobs: 4, Canary: 2}, start: "c"},
		{name: "it counts for the breaker", graph: "a b c", steps: "ask a, fail b", policy: Policy{Jobs: 4, Breaker: 2}, pause: state.PauseBreaker},
		{name: "until it is answered", graph: "a b c", steps: "ask a, ask b, answer a", policy: Policy{Jobs: 4, Breaker: 2}, start: "a c"},
		{name: "or something lands", graph: "a b c d", steps: "ask a, land b, ask c", policy: Policy{Jobs: 4, Breaker: 2}, start: "d"},
		{name: "it gives up what it had reserved", graph: "a b", steps: "conflict a x, ask a, pass b x", policy: Policy{Jobs: 4}, merge: "b"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := planned(graph(tt.graph))
			converse(r, tt.policy, tt.steps)
			d := Next(r, tt.policy, World{})
			var pause state.PauseReason
			if d.Stop != nil {
				pause = d.Stop.Reason
			}
			start, merge := strings.Join(state.IDs(d.Start), " "), strings.Join(state.IDs(d.Merge), " ")
			if start != tt.start || merge != tt.merge || pause != tt.pause {
				t.Errorf("start %q, merge %q, pause %q; want %q, %q, %q", start, merge, pause, tt.start, tt.merge, tt.pause)
			}
		})
	}
}

func TestOnlyAQuestionThatIsAllowedIsFree(t *testing.T) {
	for _, tt := range []struct {
		steps       string
		noQuestions bool
		want        state.UnitState
		spent       int
	}{
		{"ask a, answer a, ask a, answer a, ask a", false, state.Asking, 0},
		{"ask a, answer a, ask a, answer a, ask a, answer a, ask a", false, state.Pending, 1},
		{"ask a", true, state.Pending, 1},
		{"ask a, ask a", true, state.Failed, 2},
	} {
		r := planned(graph("a"))
		converse(r, Policy{Attempts: 2, NoQuestions: tt.noQuestions}, tt.steps)
		if u := r.Unit("a"); u.State != tt.want || u.Spent != tt.spent {
			t.Errorf("%+v: %s with %d attempts spent", tt, u.State, u.Spent)
		}
	}
}

func TestALateAnswerDoesNotReachTheNextQuestion(t *testing.T) {
	r := planned(graph("a"))
	converse(r, Policy{}, "ask a")
	late := state.Answer{Unit: "a", Key: r.Unit("a").Last().Key}
	converse(r, Policy{}, "answer a, ask a")
	if events := Answered(r, []state.Answer{late}); events != nil {
		t.Errorf("got %v", events)
	}
}

func TestCarryingOnWithAnOpenQuestion(t *testing.T) {
	for _, tt := range []struct {
		policy   Policy
		approach state.Approach
		moves    int
	}{
		{Policy{}, state.Approach{Gates: "new", Agent: "new"}, 0},
		{Policy{}, state.Approach{Task: "new"}, 1},
		{Policy{NoQuestions: true}, state.Approach{}, 1},
	} {
		r := planned(graph("a"))
		converse(r, Policy{}, "ask a")
		if _, moves := Continue(r, tt.policy, Resume, state.Start{Approach: tt.approach}); len(moves) != tt.moves {
			t.Errorf("%+v: got %+v", tt, moves)
		}
	}
}
