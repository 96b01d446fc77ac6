package sched

import (
	"slices"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// syncing is a run of the landed units a to d, of which c needs a, in a sync of picks.
func syncing(picks []state.Pick, states map[string]state.UnitState) *state.Run {
	r := state.New()
	apply := func(e state.Event) { r.Apply(WithEffects(r, e)) }
	apply(state.Event{Plan: &state.Plan{Units: []state.Spec{{ID: "a"}, {ID: "b", Rank: 1}, {ID: "c", Rank: 2, DependsOn: []string{"a"}}, {ID: "d", Rank: 3}}}})
	for _, u := range r.Units {
		apply(state.Event{Move: &state.Move{Unit: u.ID, To: state.Landed, Commit: "old"}})
	}
	for id, to := range states {
		apply(state.Event{Move: &state.Move{Unit: id, To: to}})
	}
	apply(state.Event{Sync: &state.Sync{Onto: "onto", Name: "main", Picks: picks, SentBack: len(states)}})
	return r
}

func TestNextPicks(t *testing.T) {
	pick := func(unit string, paths ...string) state.Pick { return state.Pick{Unit: unit, Paths: paths} }
	sentBack := func(unit string, turn int) state.Pick {
		return state.Pick{Unit: unit, Paths: []string{"x"}, State: state.PickSentBack, Turn: turn}
	}
	deferred := state.Pick{Unit: "d", State: state.PickDeferred, Turn: 1}
	type states = map[string]state.UnitState
	for name, c := range map[string]struct {
		picks   []state.Pick
		states  states
		want    []int
		settled bool
	}{
		"one batch up to a person's commit": {picks: []state.Pick{pick("a"), pick("c"), pick(""), pick("b")}, want: []int{0, 1}},
		"people's commits together":         {picks: []state.Pick{pick(""), pick(""), pick("b")}, want: []int{0, 1}},
		"one commit of a unit at a time":    {picks: []state.Pick{pick("a"), pick("b"), pick("a")}, want: []int{0, 1}},
		"passing what is missing":           {picks: []state.Pick{sentBack("a", 1), pick("b", "x"), pick("c"), pick("d", "y")}, states: states{"a": state.Pending}, want: []int{3}},
		"a person waits for an agent":       {picks: []state.Pick{sentBack("a", 1), pick(""), pick("b")}, states: states{"a": state.Pending}},
		"a failure holds its dependents":    {picks: []state.Pick{sentBack("a", 1), pick("b", "x"), pick("c")}, states: states{"a": state.Failed}, want: []int{1}},
		"a failure that nothing needs":      {picks: []state.Pick{sentBack("b", 1)}, states: states{"b": state.Failed}, settled: true},
		"deferred behind earlier work":      {picks: []state.Pick{sentBack("a", 1), deferred}, states: states{"a": state.Pending}},
		"but not behind later work":         {picks: []state.Pick{sentBack("a", 1), sentBack("b", 2), deferred}, states: states{"a": state.Landed, "b": state.Pending}, want: []int{2}},
	} {
		if got, settled := nextPicks(syncing(c.picks, c.states)); !slices.Equal(got, c.want) || settled != c.settled {
			t.Errorf("%s: got %v, settled %t", name, got, settled)
		}
	}
}

func TestRedPickIsTriedAgainBeforeItCostsAnAgent(t *testing.T) {
	r := syncing([]state.Pick{{Unit: "a", Commit: "1"}, {Unit: "b", Commit: "2"}}, nil)
	for _, step := range []struct {
		index int
		want  state.PickState
		unit  state.UnitState
	}{{0, state.PickSentBack, state.Pending}, {1, state.PickDeferred, state.Landed}, {1, state.PickSentBack, state.Pending}} {
		events, _ := AfterReplay(r, Replay{Refused: []Refused{{Index: step.index, Rejection: Rejection{Failure: state.Failure{Reason: "red"}}}}})
		for _, e := range events {
			r.Apply(WithEffects(r, e))
		}
		p := r.Sync.Picks[step.index]
		if u := r.Unit(p.Unit); p.State != step.want || u.State != step.unit || u.State == state.Pending && (u.Prior != p.Commit || u.Spent != 0 || !u.Ready()) {
			t.Fatalf("%+v: the pick is %q, and its unit %+v", step, p.State, u)
		}
	}
}
