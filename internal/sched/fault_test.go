package sched

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestErrorStreak(t *testing.T) {
	for _, tt := range []struct {
		name  string
		steps string // each a unit and how its attempt ends
		spent string // the attempts that a, b, c and d have used
		pause bool
	}{
		{"three units", "a:ban b:ban c:ban", "0000", true},
		{"two units", "a:ban b:ban a:ban", "2100", false},
		{"one had failed for good", "a:ban a:ban b:ban c:ban", "0000", true},
		{"an earlier failure stays", "a:gate a:ban b:ban c:ban", "1000", true},
		{"different errors", "a:ban b:crash c:ban", "1110", false},
		{"work between", "a:ban b:ban d:passed c:ban", "1110", false},
		{"a gate's failure between", "a:ban b:ban d:gate c:ban", "1111", false},
		{"throttling between", "a:ban b:ban d:throttled c:ban", "0000", true},
		{"what was in flight is free too", "a:ban b:ban c:ban a:passed d:ban", "0000", true},
		{"one gate fails them all", "a:gate b:gate c:gate", "1110", false},
	} {
		r, paused := filesRun("a b c d", ""), false
		var streak ErrorStreak
		for i, step := range strings.Fields(tt.steps) {
			id, how, _ := strings.Cut(step, ":")
			result := worker.Result{Outcome: worker.Failed, Failure: worker.Failure{Reason: fmt.Sprintf("%s, request req_%dx", how, i)}}
			switch how {
			case "ban", "crash":
				result.Stopped = "codex"
			case "passed", "throttled":
				result.Outcome = worker.Outcome(how)
			}
			apply(r, state.Event{Begin: &state.Begin{Unit: id}})
			var events []state.Event
			streak, result, events = streak.After(r, r.Unit(id), result)
			for _, e := range events {
				apply(r, e)
			}
			ending := AfterResult(r.Unit(id), Policy{Attempts: 2}, result, "")
			apply(r, state.Event{End: state.EndOf(id, result), Move: &ending.Move})
			paused = paused || reasonOf(ending.Pause) == state.PauseAgent
		}
		spent := ""
		for _, u := range r.Units {
			spent += fmt.Sprint(u.Spent)
		}
		if spent != tt.spent || paused != tt.pause || paused && r.Count(state.Failed)+r.Canary.Failed+r.Streak > 0 {
			t.Errorf("%s: spent %s, paused %v, %d failed, canary %+v", tt.name, spent, paused, r.Count(state.Failed), r.Canary)
		}
	}
}
