package sched

import (
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func reasonOf(stop *state.Stop) state.PauseReason {
	if stop == nil {
		return ""
	}
	return stop.Reason
}

func TestAfterResult(t *testing.T) {
	cost := func(usd float64) worker.Usage { return worker.Usage{CostUSD: &usd} }
	budget := Policy{Attempts: 3, BudgetUSD: 10}
	for _, tt := range []struct {
		name    string
		policy  Policy
		result  worker.Result
		to      state.UnitState
		charged bool
		pause   state.PauseReason
	}{
		{"passed", budget, worker.Result{Outcome: worker.Passed, Usage: cost(1)}, state.Queued, false, ""},
		{"passed with no cost to count", budget, worker.Result{Outcome: worker.Passed, Usage: worker.Usage{InputTokens: 9}}, state.Queued, false, state.PauseAgent},
		{"failed", budget, worker.Result{Outcome: worker.Failed}, state.Pending, true, ""},
		{"failed for the last time", Policy{Attempts: 1}, worker.Result{Outcome: worker.Failed}, state.Failed, true, ""},
		{"refused", budget, worker.Result{Outcome: worker.Refused}, state.Pending, false, state.PauseAgent},
		{"would cost extra", budget, worker.Result{Outcome: worker.Overage}, state.Pending, false, state.PauseOverage},
		{"throttled", budget, worker.Result{Outcome: worker.Throttled}, state.Pending, false, ""},
		{"its share of the run's budget ran out", budget, worker.Result{Outcome: worker.OverBudget, Usage: cost(1)}, state.Pending, false, ""},
		{"its share bought nothing", budget, worker.Result{Outcome: worker.OverBudget}, state.Pending, true, ""},
		{"its own budget ran out", Policy{Attempts: 3, BudgetUSD: 10, UnitBudgetUSD: 1}, worker.Result{Outcome: worker.OverBudget, Usage: cost(1)}, state.Failed, true, ""},
	} {
		r := filesRun("a", "", state.Event{Begin: &state.Begin{Unit: "a", BudgetUSD: 1}})
		e := AfterResult(r.Unit("a"), tt.policy, tt.result, "")
		if e.Move.To != tt.to || (e.Move.Failure != nil) != tt.charged || reasonOf(e.Pause) != tt.pause {
			t.Errorf("%s: got %+v and the pause %q", tt.name, e.Move, reasonOf(e.Pause))
		}
	}
}

func TestEscaped(t *testing.T) {
	r := filesRun("a", "", state.Event{Open: &state.Open{Branch: "ours"}})
	for branch, want := range map[string]state.PauseReason{"ours": state.PauseUngated, "main": ""} {
		if warnings, pause := Escaped(r, "a", map[string]string{branch: "c"}); len(warnings) != 1 || reasonOf(pause) != want {
			t.Errorf("a commit on %s: got %q and the pause %q", branch, warnings, reasonOf(pause))
		}
	}
}

func TestUngated(t *testing.T) {
	for steps, want := range map[string]state.PauseReason{"run a": "", "pass a": state.PauseGates, "pass own": ""} {
		if got := reasonOf(Ungated(filesRun("a own", steps), func(id string) bool { return id == "own" })); got != want {
			t.Errorf("after %q: got %q, want %q", steps, got, want)
		}
	}
}

func TestAfterRound(t *testing.T) {
	r, p := filesRun("a b", "pass a, pass b"), Policy{Attempts: 2}
	events, pause := AfterRound(r, p, Round{Conflicts: []Conflict{{Unit: "b", Paths: []string{"x"}}},
		Rejected: []Rejection{{Unit: "a", Inherit: []state.Gate{{Command: "build"}, {Command: "test"}}}}})
	for _, e := range events {
		apply(r, e)
	}
	if a, b := r.Unit("a"), r.Unit("b"); pause != nil || len(r.Queue) != 0 ||
		a.Spent != 1 || len(a.Inherited) != 2 || a.Inherited[1].Command != "test" || b.Spent != 0 || len(b.Reserved) != 1 {
		t.Errorf("pause %v\na: %+v\nb: %+v", pause, a, b)
	}
	if events, pause := AfterRound(r, p, Round{RedTip: &worker.Failure{}}); len(events) > 0 || reasonOf(pause) != state.PauseBaseline {
		t.Errorf("a red tip gives %v and the pause %q", events, reasonOf(pause))
	}
}

func TestJudgeBaseline(t *testing.T) {
	r := filesRun("a", "", state.Event{Green: []string{"was green"}})
	red := func(gate string) Baseline { return Baseline{Red: []worker.Failure{{Gate: gate}}} }
	for _, tt := range []struct {
		name                   string
		sameTask               bool
		baseline               Baseline
		pause, remedy, warning bool
	}{
		{name: "green"},
		{name: "a migration needs a green start", sameTask: true, baseline: red("test"), pause: true, remedy: true},
		{name: "stories may start red", baseline: red("test"), warning: true},
		{name: "but not turn red", baseline: red("was green"), pause: true},
		{name: "nothing works without its set-up", baseline: Baseline{Setup: &worker.Failure{}}, pause: true, remedy: true},
	} {
		j := JudgeBaseline(r, Policy{SameTask: tt.sameTask}, tt.baseline)
		if (j.Pause != nil) != tt.pause || (j.Remedy != "") != tt.remedy || (j.Warning != "") != tt.warning {
			t.Errorf("%s: got %+v", tt.name, j)
		}
	}
}
