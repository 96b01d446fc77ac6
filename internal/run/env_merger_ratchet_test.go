package run

import (
	"reflect"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestJoinRatchets(t *testing.T) {
	got := joinRatchets([]worker.Ratchet{
		{Command: "tsc", Clean: []string{"a"}, Tolerated: []string{"b", "c", "d"}},
		{Command: "lint"},
		{Command: "tsc", Clean: []string{"b"}, Tolerated: []string{"a", "d"}},
	})
	want := []worker.Ratchet{{Command: "tsc", Clean: []string{"a", "b"}, Tolerated: []string{"d"}}, {Command: "lint"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
