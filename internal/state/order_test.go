package state

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// The counts must agree with the plain rule, through retries, commands for some units only, and a first step that fails.
func TestUnitsWaitForWhatTheyFollow(t *testing.T) {
	const units, links = 8, 2
	plan := Plan{Links: []Link{{ID: "low", Follows: []int{1, 2}}, {ID: "high", Follows: []int{3, units}}}}
	for i, follows := range [units][]int{nil, nil, nil, {1}, {units}, {units + 1}, {4, 5}, {2, units + 1}} {
		plan.Units = append(plan.Units, Spec{ID: strconv.Itoa(i), Rank: i, Follows: follows})
		if i > 0 {
			plan.Units[i].DependsOn = []string{"0"}
		}
	}
	if !plan.followsInRange() || (&Plan{Units: plan.Units, Links: plan.Links[:links-1]}).followsInRange() {
		t.Fatal("the check of the numbers is wrong")
	}
	r, random := New(), rand.New(rand.NewPCG(1, 2))
	r.Apply(Event{Plan: &plan, Effects: &Effects{}})
	var ahead func(i int) bool
	ahead = func(i int) bool {
		if i >= units {
			return slices.ContainsFunc(plan.Links[i-units].Follows, ahead)
		}
		return !r.Units[i].State.Done() && !r.Units[i].State.Stuck() && (r.Units[i].State != Pending || !r.Units[i].Excluded())
	}
	waited := 0
	for range 3000 {
		e, id := Event{Effects: &Effects{}}, strconv.Itoa(random.IntN(units))
		switch random.IntN(20) {
		case 0:
			e.Start = &Start{Only: []string{id, "5", "7"}[:random.IntN(4)]}
		case 1:
			e.Plan = &plan
		case 2, 3, 4:
			e.Begin = &Begin{Unit: id}
		default:
			e.Move = &Move{Unit: id, To: []UnitState{Pending, Pending, Queued, Landed, Failed, Skipped}[random.IntN(6)], Renew: random.IntN(2) == 0}
		}
		r.Apply(e)
		var next []*Unit
		for u, ready := range r.Next() {
			if ready {
				next = append(next, u)
			}
		}
		for i, u := range r.Units {
			free := u.State == Pending && !u.Excluded() && (i == 0 || r.Units[0].State.Done())
			want := free && (u.Begun || !slices.ContainsFunc(u.Follows, ahead))
			if u.Ready() != want || slices.Contains(next, u) != want {
				t.Fatalf("unit %d: ready is %t, next is %v, want %t", i, u.Ready(), IDs(next), want)
			}
			if free && !want {
				waited++
			}
		}
	}
	if waited == 0 {
		t.Error("no unit ever waited")
	}
}
