package sched

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

func TestBatchWaitsOnlyForWhatIsNear(t *testing.T) {
	r := state.New()
	apply(r, state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "a"}, {ID: "b", Rank: 1}}}, Move: &state.Move{Unit: "a", To: state.Queued}})
	apply(r, state.Event{Begin: &state.Begin{Unit: "b"}})
	for _, c := range []struct {
		verification, attempt, waited time.Duration
		want                          int
	}{
		{time.Minute, time.Second, time.Second, 0},
		{time.Minute, time.Second, 31 * time.Second, 1},
		{time.Minute, time.Minute, 0, 1},
		{100 * time.Millisecond, time.Millisecond, 0, 1},
	} {
		w := World{Now: time.Time{}.Add(c.waited)}
		w.Took.Verification, w.Took.Attempt = c.verification, c.attempt
		if got := len(batch(r, w)); got != c.want {
			t.Errorf("%+v: a batch of %d", c, got)
		}
	}
}

func TestOnlyOutliersJumpThePlanOrder(t *testing.T) {
	var units []planner.Unit
	for i, size := range []int64{3000, 1000, 2000, 9000, 900_000, 4000} {
		units = append(units, planner.Unit{ID: strconv.Itoa(i), Size: size})
	}
	LongestFirst(units, state.New(), 2)
	if got := Ranks(units); !slices.Equal(got, []int{0, 1, 3, 4, 2, 5}) {
		t.Errorf("the ranks are %v", got)
	}
}
