package sched

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestAudit(t *testing.T) {
	const many = "a/pyc b/pyc c/pyc d/pyc e/pyc f/pyc g/pyc x/out y/out"
	for _, tt := range []struct {
		name string
		// red are the commits, of 0 to 7, that fail in a new worktree, and flakes how many of the first trials fail anyway.
		red    string
		flakes int
		// hider is the cache without which the merger's worktree fails; "gone" is one that it has lost already.
		kept, hider, known string

		passed, flaky    bool
		firstBad, caches string
		trials           int
	}{
		{name: "green", passed: true, trials: 1},
		{name: "red once is a flake", flakes: 1, passed: true, flaky: true, trials: 2},
		{name: "red twice", red: "34567", kept: "a b c", hider: "b", firstBad: "3", caches: "b", trials: 8},
		{name: "the last commit", red: "7", kept: "a", hider: "a", firstBad: "7", caches: "a", trials: 7},
		{name: "the first commit", red: "1234567", kept: "a", hider: "a", firstBad: "1", caches: "a", trials: 7},
		{name: "the base", red: "01234567", kept: "a", hider: "a", firstBad: "0", caches: "a", trials: 7},
		{name: "a red start that was put right", red: "067", kept: "a", hider: "a", firstBad: "6", caches: "a", trials: 7},
		{name: "many caches go by name", red: "7", kept: many, hider: "y/out", firstBad: "7", caches: "x/out y/out", trials: 8},
		{name: "no cache explains it", red: "7", kept: "a b", firstBad: "7", trials: 8},
		{name: "an earlier audit found the cache", red: "7", kept: "a b", hider: "gone", known: "b", firstBad: "7", caches: "b", trials: 6},
	} {
		trials := 0
		v := Audit(strings.Fields(tt.kept), state.Audit{Caches: strings.Fields(tt.known)}, strings.Split("01234567", ""), func(trial Trial) bool {
			if trials++; trial.Fresh {
				return trials > tt.flakes && !strings.Contains(tt.red, trial.Commit)
			}
			return tt.hider != "gone" && !slices.Contains(trial.Without, tt.hider)
		})
		if v.Passed != tt.passed || v.Flaky != tt.flaky || v.FirstBad != tt.firstBad || strings.Join(v.Caches, " ") != tt.caches || trials != tt.trials {
			t.Errorf("%s: got %+v after %d trials", tt.name, v, trials)
		}
	}
}
