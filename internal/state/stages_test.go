package state

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestAnAttemptKeepsItsStagesAndItsEnd(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(1e9+seconds, 0).UTC() }
	agent, gate := worker.Span{Stage: worker.StageAgent, Start: at(1)}, worker.Span{Stage: worker.StageGate, Start: at(60), Command: "make"}
	back := &Move{Unit: "u", To: Pending}
	for name, c := range map[string]struct {
		last  *Event
		ended int64
		cut   bool
		spans []worker.Span
	}{
		"killed":       {nil, 54, true, []worker.Span{agent}},
		"resumed":      {&Event{End: EndOf("u", worker.Result{Outcome: worker.Interrupted}), Move: back}, 54, true, []worker.Span{agent}},
		"moved unseen": {&Event{Move: back}, 54, true, []worker.Span{agent}},
		"interrupted":  {&Event{End: EndOf("u", worker.Result{Outcome: worker.Interrupted, Spans: []worker.Span{agent, gate}}), Move: back}, 9000, false, []worker.Span{agent, gate}},
	} {
		events := []Event{
			{Time: at(0), Plan: &Plan{Units: []Spec{{ID: "u"}}}, Begin: &Begin{Unit: "u"}},
			{Time: at(2), InFlight: &InFlight{Stages: []Stage{StageOf("u", agent)}}},
			{Time: at(54), InFlight: &InFlight{}},
		}
		if c.last != nil {
			c.last.Time = at(9000)
			events = append(events, *c.last)
		}
		r := New()
		for _, e := range events {
			var read Event
			line, _ := json.Marshal(e) // reading it fails too
			if err := json.Unmarshal(line, &read); err != nil {
				t.Fatal(err)
			}
			r.Apply(read)
		}
		r.Abandon()
		if a := r.Unit("u").Last(); !a.Ended.Equal(at(c.ended)) || a.CutShort != c.cut || a.Timed() == c.cut || !slices.Equal(a.Spans, c.spans) {
			t.Errorf("%s: %+v", name, a)
		}
	}
}
