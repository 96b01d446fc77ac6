package web

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestARowHasItsOwnError(t *testing.T) {
	noise := strings.Repeat("ok line\n", 300)
	for _, c := range []struct {
		failure state.Failure
		failed  int
		want    string
	}{
		{state.Failure{Gate: "test", Output: noise + "Error: expected 41\n" + noise}, 1, "Error: expected 41"},
		{state.Failure{Gate: "tsc", Output: noise + "a.ts(1,2): error TS2304: Cannot find name 'expected'."}, 1, "Cannot find name 'expected'."},
		{state.Failure{Gate: "test", Output: "Error: expected 41"}, mostParsed + 1, ""},
		{state.Failure{Gate: "test", Output: "as expected", Kind: finding.TimedOut}, 1, ""},
		{state.Failure{Output: "as expected"}, 1, ""},
	} {
		got := newErrorText(&state.Unit{State: state.Failed, Failure: &c.failure}, c.failed)
		if got.Error != c.want || !strings.Contains(got.Words, "expected") || len(got.Words) > 100 {
			t.Errorf("%.40q gave %+v, want %q", c.failure.Output, got, c.want)
		}
	}
}
