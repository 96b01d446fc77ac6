package sched

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestContinue(t *testing.T) {
	for _, tt := range []struct {
		name     string
		command  Command
		approach state.Approach
		want     string
		// canary is how the canaries stand afterwards.
		canary state.Canary
	}{
		{"the same command changes nothing", Begin, state.Approach{}, "landed failed pending", state.Canary{Landed: 1, Failed: 1}},
		{"resume goes past a failed canary", Resume, state.Approach{}, "landed failed pending", state.Canary{Landed: 1}},
		{"a new prompt revives what failed, with new canaries", Begin, state.Approach{Task: "new"}, "landed pending pending", state.Canary{}},
	} {
		r := filesRun("a b c", "land a, fail b", state.Event{Stop: paused(state.PauseCanary, "")})
		start, moves := Continue(r, Policy{}, tt.command, TakeOver(r, tt.command, state.Start{Approach: tt.approach}))
		for _, m := range moves {
			apply(r, state.Event{Move: &m})
		}
		if apply(r, state.Event{Start: &start}); states(r) != tt.want || r.Canary != tt.canary {
			t.Errorf("%s: got %q and %+v", tt.name, states(r), r.Canary)
		}
	}
}

func TestTakeOverManually(t *testing.T) {
	for before, want := range map[state.Stop]state.Stop{
		{State: state.Active}:                            {State: state.Interrupted},
		{State: state.Finished}:                          {State: state.Paused, Reason: state.PausePending},
		{State: state.Paused, Reason: state.PauseBudget}: {State: state.Paused, Reason: state.PauseBudget},
	} {
		if _, got := TakeOverManually(filesRun("a", "", state.Event{Stop: &before})); got.State != want.State || got.Reason != want.Reason {
			t.Errorf("after %v: got %v, want %v", before, got, want)
		}
	}
}

func TestPlanRetry(t *testing.T) {
	cutShort := []state.Event{{Start: &state.Start{Only: []string{"a", "b"}, Retry: &state.Retry{Request: "same", Units: []string{"a", "b"}}}}, {Stop: &state.Stop{State: state.Interrupted}}}
	for _, tt := range []struct {
		name          string
		request       RetryRequest
		renewed, only string
	}{
		{"another retry takes what it chose", RetryRequest{Hash: "other"}, "c", "c"},
		{"a plain one also what the last left", RetryRequest{Hash: "other", All: true}, "c", "b c"},
		{"the same one pays for nothing again", RetryRequest{Hash: "same"}, "", "a b"},
		{"unless its hint is new", RetryRequest{Hash: "same", Hint: new("try this")}, "a b", "a b"},
	} {
		r := filesRun("a b c", "fail a, fail c", cutShort...)
		plan := PlanRetry(r, Policy{}, state.Start{}, tt.request, []*state.Unit{r.Unit("c")})
		var renewed []string
		for _, m := range plan.Moves {
			renewed = append(renewed, m.Unit)
		}
		if strings.Join(renewed, " ") != tt.renewed || strings.Join(plan.Start.Only, " ") != tt.only || plan.HasCanaries {
			t.Errorf("%s: got %+v", tt.name, plan)
		}
	}
}

func TestHoldEnding(t *testing.T) {
	finished, broken := &state.Stop{State: state.Finished}, errors.New("half saved")
	for _, tt := range []struct {
		name   string
		world  World
		source SourceState
		want   state.RunState
	}{
		{"nothing to wait for", World{}, SourceState{}, state.Finished},
		{"the source has just changed", World{}, SourceState{Changed: true}, ""},
		{"it is half saved", World{}, SourceState{Broken: broken}, ""},
		{"and stays so", World{}, SourceState{Broken: broken, Waited: time.Hour}, state.Paused},
		{"a stopped run waits for nothing", World{Stop: OnStopOrder()}, SourceState{Changed: true}, state.Finished},
		{"an error is no finish", World{Stop: OnError(broken)}, SourceState{}, state.Paused},
	} {
		var got state.RunState
		if stop := HoldEnding(tt.world, finished, tt.source); stop != nil {
			got = stop.State
		}
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
