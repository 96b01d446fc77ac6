package sched

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// filesRun is a run with a unit for each of the files, after steps as replay takes them.
func filesRun(files, steps string, events ...state.Event) *state.Run {
	var plan state.Plan
	for rank, file := range strings.Fields(files) {
		plan.Units = append(plan.Units, state.Spec{ID: file, Files: []string{file}, Rank: rank})
	}
	r := state.New()
	apply(r, state.Event{Plan: &plan})
	apply(r, state.Event{Start: &state.Start{}})
	replay(r, Policy{}, steps)
	for _, e := range events {
		apply(r, e)
	}
	return r
}

func proofOf(file string, result state.ProofResult) state.Event {
	return state.Event{Proof: &state.Proof{Unit: file, File: file, Result: result}}
}

func TestNewProofs(t *testing.T) {
	for _, tt := range []struct {
		name, steps string
		canary      int
		known       state.Event
		off         bool
		want        string
	}{
		{name: "one for each type of the canaries", steps: "run a.js, run b.js, run c.py", canary: 3, want: "a.js c.py"},
		{name: "at most three", steps: "run a.js, run c.py, run d.go, run e.rs", canary: 4, want: "a.js c.py d.go"},
		{name: "one without canaries", steps: "run a.js, run c.py", want: "a.js"},
		{name: "none that is due already", steps: "run a.js, run b.js", canary: 3, known: proofOf("a.js", "")},
		{name: "none after the canaries", steps: "land a.js, run c.py", canary: 1, known: proofOf("a.js", state.ProofRed)},
		{name: "another for one that was skipped", steps: "run a.js, run b.js", canary: 3, known: proofOf("a.js", state.ProofSkipped), want: "b.js"},
		{name: "none under --no-baseline", steps: "run a.js", canary: 3, off: true},
	} {
		var files []string
		r := filesRun("a.js b.js c.py d.go e.rs", tt.steps, tt.known)
		for _, u := range r.Running {
			for _, proof := range NewProofs(r, Policy{Canary: tt.canary, CheckGates: !tt.off}, u) {
				apply(r, state.Event{Proof: &proof})
				files = append(files, proof.File)
			}
		}
		if got := strings.Join(files, " "); got != tt.want {
			t.Errorf("%s: proves %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestNextChecksTheGates(t *testing.T) {
	const done = "land a, land b"
	due, kept := proofOf("a", ""), state.Event{Kept: []string{"target"}}
	stopped, interrupted := paused(state.PauseStopped, ""), &state.Stop{State: state.Interrupted}
	onlyA := state.Event{Start: &state.Start{Asked: []string{"a"}, Only: []string{"a"}}}
	for _, tt := range []struct {
		name, steps string
		events      []state.Event
		world       World
		off         bool
		want        string
	}{
		{name: "a proof takes no worker", steps: "run a", events: []state.Event{due}, want: "prove"},
		{name: "nor does it hold one", steps: "land a", world: World{Proof: ProofRunning}, want: "start"},
		{name: "a canary lands before the proof's merge gates", steps: "pass a", world: World{Proof: ProofAwaitsMerger}, want: "merge"},
		{name: "later units land after them", steps: "land a, pass b", world: World{Proof: ProofAwaitsMerger}, want: "prove merged"},
		{name: "they wait for the merger", steps: done, world: World{Proof: ProofAwaitsMerger, Merging: true}},
		{name: "the end waits for a proof", steps: done, world: World{Proof: ProofRunning}},
		{name: "and for one that a crash left", steps: done, events: []state.Event{due}, want: "prove"},
		{name: "but not once landing has stopped", steps: "land a", world: World{Proof: ProofAwaitsMerger, Stop: interrupted, NoLanding: true}, want: "interrupted"},
		{name: "other gates are proved again", steps: done, events: []state.Event{proofOf("a", state.ProofRed), {Start: &state.Start{Approach: state.Approach{Gates: "new"}}}}, want: "prove"},
		{name: "the same gates are not", steps: done, events: []state.Event{proofOf("a", state.ProofGreen), {Start: &state.Start{}}}, want: "finished"},

		{name: "no cache, no audit", steps: done, want: "finished"},
		{name: "a cache means an audit", steps: done, events: []state.Event{kept}, want: "audit"},
		{name: "also if a unit failed", steps: "land a, fail b", events: []state.Event{kept}, want: "audit"},
		{name: "but not if all did", steps: "fail a, fail b", events: []state.Event{kept}, want: "finished"},
		{name: "also at the end of --only", steps: "land a", events: []state.Event{kept, onlyA}, want: "audit"},
		{name: "also after land or skip", steps: done, events: []state.Event{kept}, world: World{StopAfter: stopped}, want: "audit"},
		{name: "not at a pause", steps: "land a", events: []state.Event{kept}, world: World{Stop: stopped}, want: "paused"},
		{name: "an interrupted audit finishes nothing", steps: done, events: []state.Event{kept}, world: World{Stop: interrupted, NoLanding: true}, want: "interrupted"},
		{name: "a red audit is made again", steps: done, events: []state.Event{kept, {Audit: &state.Audit{}}, {Start: &state.Start{}}}, want: "audit"},
		{name: "a green one is not", steps: done, events: []state.Event{kept, {Audit: &state.Audit{Passed: true}}}, want: "finished"},
		{name: "--no-baseline skips both", steps: done, events: []state.Event{kept, due}, off: true, want: "finished"},
	} {
		d := Next(filesRun("a b", tt.steps, tt.events...), Policy{Jobs: 1, Canary: 1, CheckGates: !tt.off}, tt.world)
		var steps []string
		for name, chosen := range map[string]bool{"start": len(d.Start) > 0, "merge": len(d.Merge) > 0, "prove": d.Prove != nil, "prove merged": d.ProveMerged, "audit": d.Audit} {
			if chosen {
				steps = append(steps, name)
			}
		}
		if d.Stop != nil {
			steps = append(steps, string(d.Stop.State))
		}
		if got := strings.Join(steps, ", "); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
