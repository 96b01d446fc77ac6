package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestQueueWait(t *testing.T) {
	// A spell is so many seconds with so many units running and queued.
	type spell struct{ seconds, running, queued int }
	for _, c := range []struct {
		name, mergeJobs string
		spells          []spell
		culprits        int
		resumed         bool
		want            string
	}{
		{name: "a long search", spells: []spell{{7, 8, 0}, {100, 0, 9}, {30, 1, 8}}, culprits: 2, want: "for 2m10s of 2m17s. --merge-jobs N runs"},
		{name: "several jobs", mergeJobs: "4", spells: []spell{{60, 0, 9}}, culprits: 2, want: "Raise --merge-jobs from 4"},
		{name: "only slow gates", spells: []spell{{60, 0, 9}}, want: "While it sends no unit back, a higher --merge-jobs"},
		{name: "busy workers", spells: []spell{{600, 8, 12}, {60, 0, 12}}},
		{name: "one slow agent", spells: []spell{{600, 1, 1}}},
		{name: "a moment", spells: []spell{{9, 0, 9}}},
		{name: "an earlier process", spells: []spell{{60, 0, 9}}, resumed: true},
	} {
		r, now := state.New(), time.Unix(0, 0)
		var plan state.Plan
		for i := range 20 {
			plan.Units = append(plan.Units, state.Spec{ID: fmt.Sprint(i), Rank: i})
		}
		start := &state.Start{Settings: map[string]string{"jobs": "8", "merge-jobs": c.mergeJobs}}
		r.Apply(state.Event{Time: now, Plan: &plan, Start: start})
		for _, s := range c.spells {
			for i, u := range plan.Units {
				r.Apply(state.Event{Time: now, Move: &state.Move{Unit: u.ID, To: state.Pending}})
				if i < s.running {
					r.Apply(state.Event{Time: now, Begin: &state.Begin{Unit: u.ID}})
				} else if i < s.running+s.queued {
					r.Apply(state.Event{Time: now, Move: &state.Move{Unit: u.ID, To: state.Queued}})
				}
			}
			now = now.Add(time.Duration(s.seconds) * time.Second)
		}
		r.Apply(state.Event{Time: now, Stop: &state.Stop{State: state.Interrupted}})
		if r.Culprits = c.culprits; c.resumed {
			r.Apply(state.Event{Time: now.Add(time.Hour), Start: start})
		}
		if got := QueueWait(r); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhatTheJobsDo(t *testing.T) {
	r, began := state.New(), time.Unix(0, 0)
	live := Live{Verifications: []state.Verification{
		{Kind: state.Screening, Job: 2, Units: []string{"a", "b", "c", "d"}, Count: 40, Started: began, Gates: []state.GateStart{{Command: "make\x1b[2J lint"}}},
		{Kind: state.Verifying, Job: 1, Started: began, Gates: []state.GateStart{{Command: "make test"}}},
		{Kind: state.Screening, Machine: "box", Units: []string{"e"}, Count: 1, Started: began},
	}}
	for i, want := range []string{"job 2: screening 40 units (a, b, c, …), 4s: make lint", "job 1: verifying the tip, 4s: make test", "box: screening 1 unit (e), 4s"} {
		if got := JobLine(live.Verifications[i], began.Add(4200*time.Millisecond)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := live.MergerAction(); got != "make test" {
		t.Errorf("the merger is at %q", got)
	}
	if got := JobsNote(r, live); got != "" {
		t.Errorf("a run with one job says %q", got)
	}
	r.Start.Settings = map[string]string{"merge-jobs": "8"}
	if got, want := JobsNote(r, live), "2 of 8 busy, and 1 on the fleet: 1 verifying, 2 screening 41 units"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
