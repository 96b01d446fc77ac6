package sched

import (
	"fmt"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/planner"
)

func TestLinksTakeNoTime(t *testing.T) {
	units := []planner.Unit{{ID: "a"}, {ID: "b", Follows: []string{"done"}}, {ID: "c", Follows: []string{"outer"}}, {ID: "d", Follows: []string{"outer"}}}
	links := []planner.Link{{ID: "inner", Follows: []string{"a", "b"}}, {ID: "outer", Follows: []string{"inner"}}, {ID: "done", Follows: []string{"landed"}}}
	if got, want := fmt.Sprint(Forecast(units, 8, links...)), "{4 [a c] 2}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
