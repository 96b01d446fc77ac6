package state

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/recordtest"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestAResultKeepsItsFormatAndEveryField(t *testing.T) {
	const want = `{"outcome":"failed","commit":"c","paths":["p"],"left_out":["l"],"escaped":{"b":"e"},"line_ends":{"f":"LF"},"agent_done":true,"unclaimed":true,"unsaved":true,` +
		`"failure":{"reason":"r","gate":"g","output":"o","denied":["d"],"headway":true,"no_edits":true},"question":"q","learnings":["ls"],"notes":["ns"],"input_tokens":1,"output_tokens":2,"cached_tokens":1,"cost_usd":3,"estimated":true,"incomplete":true,` +
		`"windows":[{"agent":"a","name":"n","used":0.5,"reset_at":"2000-01-02T00:00:00Z"}],"stopped":"st","reset_at":"2000-01-03T00:00:00Z",` +
		`"spans":[{"stage":"gate","start":"2000-01-04T00:00:00Z","command":"c"}],"machine":"m","summary":"s","found":["f"],` +
		`"flakes":[{"gate":"g","tests":["t"],"kind":"k","collides":true}],"lost_tests":[{"gate":"g","before":2,"after":1}],"action":"a","ticked":["t"],"gates":[{"command":"c","passed":true}]}`
	var result worker.Result
	if err := json.Unmarshal([]byte(want), &result); err != nil {
		t.Fatal(err)
	}
	if unset := recordtest.Unset(result); unset != nil {
		t.Errorf("worker.Result has gained %v; add them to Result and to the JSON here", unset)
	}
	record := EndOf("u", result).Result
	if unset := recordtest.Unset(record); !slices.Equal(unset, []string{"Failure.Signature", "Failure.Kind", "Failure.Template", "Failure.Merged"}) {
		t.Errorf("EndOf leaves %v unset", unset)
	}
	if got, _ := json.Marshal(record); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := record.Failure.Plain(); !reflect.DeepEqual(got, result.Failure) {
		t.Errorf("the failure came back as %+v", got)
	}
}
