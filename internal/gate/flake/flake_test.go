package flake

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestWhatIsCertainlyTheWorksFault(t *testing.T) {
	files := map[string]string{"old:web/a.test.js": "it('old')", "new:web/a.test.ts": "it('old'); it('added')", "new:b.test.js": "it.each(rows)"}
	w := Work{Changes: []git.Change{{Status: 'M', OldPath: "x/x.go", Path: "x/x.go"}, {Status: 'R', OldPath: "web/a.test.js", Path: "web/a.test.ts"}, {Status: 'A', OldPath: "b.test.js", Path: "b.test.js"}}}
	read := func(side string) func(string) []byte {
		return func(path string) []byte {
			if content, ok := files[side+path]; ok {
				return []byte(content)
			}
			return nil
		}
	}
	w.Before, w.After = read("old:"), read("new:")
	type found = []finding.Finding
	for name, c := range map[string]struct {
		how      string
		findings found
		want     bool
	}{
		"nothing that we can read":     {"exited 1", nil, false},
		"no such command":              {"exited 127", nil, true},
		"an error in a changed file":   {"exited 1", found{{File: "./x.go"}}, true},
		"but not before a timeout":     {"timed out after 1s", found{{File: "x/x.go"}}, false},
		"a checker's rule anywhere":    {"exited 2", found{{File: "c.ts", Rule: "TS2322"}}, true},
		"a log line of another file":   {"exited 1", found{{File: "ax.go"}}, false},
		"a log line beside a test":     {"exited 1", found{{File: "x/x.go"}, {File: "y_test.go", Test: "TestY"}}, false},
		"an old test in a moved file":  {"exited 1", found{{File: "a.test.ts", Test: "suite › old"}}, false},
		"a new test in a moved file":   {"exited 1", found{{File: "a.test.ts", Test: "suite › added"}}, true},
		"any test in a new file":       {"exited 1", found{{File: "b.test.js", Test: "row 3"}}, true},
		"a new test beside an old one": {"exited 1", found{{File: "b.test.js", Test: "row 3"}, {File: "c.test.js", Test: "c"}}, false},
	} {
		if got := Read(gate.Verdict{Reason: "gate `t` " + c.how, Report: finding.Report{Findings: c.findings}}, w, false); got.Certain != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestDecide(t *testing.T) {
	type runs = []Failure
	plain, crowded := Failure{Signature: "s", Kind: "k"}, Failure{Signature: "s", Kind: "k", Crowded: true}
	a, b, ab := Failure{Tests: []string{"a"}}, Failure{Tests: []string{"b"}}, Failure{Tests: []string{"a", "b"}}
	known, proven := []string{"k", "a"}, Tally{Crowded: Runs{All: 20, Failed: 2}}
	for name, c := range map[string]struct {
		Case
		want Action
	}{
		"a first failure":                   {Case{Failures: runs{plain}}, Rerun},
		"a second":                          {Case{Failures: runs{plain, plain}}, Accept},
		"a certain one":                     {Case{Failures: runs{{Certain: true, Kind: "k", Crowded: true}}, Flaky: known}, Accept},
		"a repeat of the last attempt's":    {Case{Failures: runs{crowded}, Earlier: []string{"s"}}, Accept},
		"unless it is a known flake":        {Case{Failures: runs{plain}, Earlier: []string{"s"}, Flaky: known}, Rerun},
		"the caller will rerun it":          {Case{Failures: runs{plain}, Later: true}, Accept},
		"but is spared a known flake":       {Case{Failures: runs{plain}, Later: true, Flaky: known}, Rerun},
		"a known flake twice":               {Case{Failures: runs{a, a}, Flaky: known}, Rerun},
		"and three times":                   {Case{Failures: runs{a, a, a}, Flaky: known}, Accept},
		"a real failure beside it":          {Case{Failures: runs{ab, b}, Flaky: known}, Accept},
		"no test failed twice":              {Case{Failures: runs{a, b}}, Rerun},
		"a known timeout twice":             {Case{Failures: runs{plain, {Kind: "k", TimedOut: true}}, Flaky: known}, Accept},
		"a timeout holds up no other gate":  {Case{Failures: runs{{TimedOut: true, Crowded: true}}}, Rerun},
		"beside others, at first":           {Case{Failures: runs{crowded}}, RerunAlone},
		"beside others, where it can pass":  {Case{Failures: runs{crowded}, Tally: proven}, Rerun},
		"the last chance":                   {Case{Failures: runs{crowded, crowded}, Tally: proven, Flaky: known}, RerunAlone},
		"a port in use beats all":           {Case{Failures: runs{{Crowded: true, InUse: true, Certain: true}}, Tally: proven, Later: true}, RerunAlone},
		"a port that no other gate has had": {Case{Failures: runs{{InUse: true}, {InUse: true}}}, Accept},
	} {
		if got := Decide(c.Case); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestCollides(t *testing.T) {
	for name, c := range map[string]struct {
		inUse bool
		Tally
		want bool
	}{
		"it said so":                    {true, Tally{Runs{1, 0}, Runs{1, 1}}, true},
		"once proves nothing":           {false, Tally{Runs{50, 0}, Runs{1, 1}}, false},
		"always beside others":          {false, Tally{Runs{6, 0}, Runs{6, 5}}, true},
		"half the time, but early":      {false, Tally{Runs{5, 0}, Runs{8, 4}}, false},
		"half the time":                 {false, Tally{Runs{11, 0}, Runs{20, 10}}, true},
		"and a flake besides":           {false, Tally{Runs{20, 2}, Runs{20, 14}}, true},
		"half the time anywhere":        {false, Tally{Runs{20, 9}, Runs{20, 10}}, false},
		"one in ten, with lucky reruns": {false, Tally{Runs{90, 0}, Runs{300, 30}}, false},
	} {
		if got := Collides(Flake{InUse: c.inUse}, c.Tally); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAGateIsTalliedForAllUnits(t *testing.T) {
	of := func(command, file string) string {
		return family(gate.Gate{Command: command, Env: gate.Unit{ID: file, Files: []string{file}}.Env()})
	}
	if a, b, other := of("go test ./x a", "x/a.go"), of("go test ./y/z b", "y/z/b.go"), of("go vet ./x a", "x/a.go"); a != b || a == other {
		t.Errorf("%q, %q, %q", a, b, other)
	}
}

func TestTrial(t *testing.T) {
	for name, c := range map[string]struct {
		Trial
		// fails lists the runs, from 1, that fail.
		fails, want string
	}{
		"green":                              {want: "abc abc"},
		"a rerun starts afresh":              {fails: "2", want: "ab|abc abc, flaky b"},
		"a real failure":                     {fails: "24", want: "ab|ab a!"},
		"a flake on the way there":           {fails: "34", want: "abc|aabc abc, flaky a, flaky c"},
		"only what the gate needs":           {Trial: Trial{Needs: [][]int{nil, nil, {0}}}, fails: "2", want: "ab|bac abc, flaky b"},
		"a red gate may still build":         {Trial: Trial{KeepGoing: true}, fails: "1245", want: "a|abc|abc !bc, flaky c"},
		"the caller's rerun shows the flake": {Trial: Trial{Later: true, Failures: map[gate.ID][]Failure{"b": {{}}}}, want: "abc abc, flaky b"},
	} {
		trial, got, runs := c.Trial, "", 0
		trial.Gates = []gate.Gate{{Command: "a"}, {Command: "b"}, {Command: "c"}}
		trial.Reset = func(context.Context, int) error { got += "|"; return nil }
		trial.RunGate = func(_ context.Context, i int, _ bool) (gate.Verdict, bool, error) {
			got, runs = got+trial.Gates[i].Command, runs+1
			return gate.Verdict{Gate: trial.Gates[i].ID(), Passed: !strings.Contains(c.fails, fmt.Sprint(runs))}, false, nil
		}
		outcome, err := trial.Run(t.Context())
		got += " "
		for _, v := range outcome.Verdicts {
			got += map[bool]string{true: v.Gate.Command(), false: "!"}[v.Passed]
		}
		for _, f := range outcome.Flakes {
			got += ", flaky " + f.Gate.Command
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

// A run's 150 units, on a gate that fails one time in ten wherever it runs.
func TestAFlakyGateWastesFewAttemptsAndStaysParallel(t *testing.T) {
	const migrations = 100
	random, wasted, serial := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range migrations {
		var known Record
		collides := false
		for range 150 {
			outcome, _ := Trial{Gates: []gate.Gate{{Command: "t"}}, Known: known, Reset: func(context.Context, int) error { return nil },
				RunGate: func(_ context.Context, _ int, alone bool) (gate.Verdict, bool, error) {
					return gate.Verdict{Passed: random.IntN(10) > 0}, !alone, nil
				}}.Run(t.Context())
			if known = known.Plus(outcome.Seen); !outcome.Verdicts[0].Passed {
				wasted++
			}
			for _, f := range outcome.Flakes {
				collides = collides || Collides(f, known.Tally(f.Gate))
			}
		}
		if collides {
			serial++
		}
	}
	if wasted > migrations/2 || serial > 0 {
		t.Errorf("%d migrations wasted %d attempts, and %d went one at a time", migrations, wasted, serial)
	}
}
