package sched

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A queueTrial plays a Screener in rounds, beside a merger that stays busy.
type queueTrial struct {
	Screener
	r *state.Run
	p Policy
}

// newQueueTrial has seen one culprit in 12 units, which makes groups of 8. The units "a" to "h" are queued.
func newQueueTrial(jobs int, fleet bool) *queueTrial {
	q := &queueTrial{Screener: Screener{Fleet: fleet}, r: state.New(), p: Policy{Jobs: jobs, MergeJobs: 1 + jobs, Attempts: 3}}
	var plan state.Plan
	for i := range 19 {
		id := strconv.Itoa(i)
		if i < 8 {
			id = string(rune('a' + i))
		}
		plan.Units = append(plan.Units, state.Spec{ID: id, Rank: i})
	}
	apply(q.r, state.Event{Plan: &plan, Tip: "tip"})
	for i, u := range q.r.Units {
		to := state.Landed
		if i < 8 {
			to, u.Paths = state.Queued, []string{u.ID + ".go"}
		}
		apply(q.r, state.Event{Move: &state.Move{Unit: u.ID, To: to}})
	}
	q.r.Culprits = 1
	return q
}

// play returns the rounds of screenings, the units that were sent back, and the merger's next batch.
// A screening is written as its units, after "@" on a worker and "-" without their work.
func (q *queueTrial) play(verdict func(screening string) Screened) (rounds, blamed, next string) {
	var all []string
	for w := (World{Merging: true, Screener: &q.Screener}); len(all) < 20; {
		for _, rejected := range q.Follow(q.r, q.p, w) {
			blamed += rejected.Unit
			apply(q.r, state.Event{Move: &state.Move{Unit: rejected.Unit, To: state.Failed}})
		}
		var round []string
		for _, s := range q.Start(q.r, q.p, w, &Decision{Screen: q.due()}) {
			name := map[bool]string{true: "@"}[s.Remote] + map[bool]string{true: "-"}[s.Bare] + strings.Join(state.IDs(s.Units), "")
			round = append(round, name)
			q.After(q.r, s, verdict(name))
		}
		if len(round) == 0 {
			break
		}
		all = append(all, strings.Join(round, " "))
	}
	return strings.Join(all, ", "), blamed, strings.Join(state.IDs(batch(q.r, World{Screener: &q.Screener})), "")
}

func TestScreener(t *testing.T) {
	redWhen := func(output string, red func(screening string) bool) func(string) Screened {
		return func(screening string) Screened {
			if !red(screening) {
				return Screened{}
			}
			return Screened{Gate: "e2e", Late: true, Failure: &state.Failure{Gate: "e2e", Output: output, Signature: "same", Merged: true}}
		}
	}
	hasC := func(screening string) bool { return strings.Contains(screening, "c") && screening != "-c" }
	green, culprit := func(string) Screened { return Screened{} }, redWhen("", hasC)
	formerCulprit := func(q *queueTrial) { q.r.Unit("c").Failure = &state.Failure{Merged: true, Signature: "same"} }
	runs := 0
	for _, c := range []struct {
		name                 string
		jobs                 int
		fleet                bool
		prepare              func(*queueTrial)
		verdict              func(screening string) Screened
		rounds, blamed, next string
	}{
		{name: "no culprit so far", jobs: 4, prepare: func(q *queueTrial) { q.r.Culprits = 0 }, next: "abcdefgh"},
		{name: "one job", jobs: 0, next: "abcdefgh"},
		{name: "groups fit the rate", jobs: 1, prepare: func(q *queueTrial) { q.r.Culprits = 2 }, verdict: green, rounds: "abcd, efgh", next: "abcdefgh"},
		{name: "groups fill the free jobs", jobs: 4, verdict: green, rounds: "ab cd ef gh", next: "abcdefgh"},
		{name: "a culprit", jobs: 1, verdict: culprit, rounds: "abcdefgh, ab, cd, ef, gh, c, c, -c, d", blamed: "c", next: "abdefgh"},
		{name: "a split among the free jobs", jobs: 2, verdict: culprit, rounds: "abcd efgh, a b, c d, c -c", blamed: "c", next: "abdefgh"},
		{name: "a failure that names a file", jobs: 1, verdict: redWhen("in c.go", hasC), rounds: "abcdefgh, c, c, -c, abdefgh", blamed: "c", next: "abdefgh"},
		{name: "a former culprit", jobs: 2, prepare: formerCulprit, verdict: culprit, rounds: "c abdefgh, -c", blamed: "c", next: "abdefgh"},
		{name: "a former culprit on a worker", jobs: 2, fleet: true, prepare: formerCulprit, verdict: culprit, rounds: "@c @abdefgh, c -c", blamed: "c", next: "abdefgh"},
		{name: "an unforetold failure", jobs: 8, verdict: culprit, rounds: "a b c d e f g h, c -c, c", blamed: "c", next: "abdefgh"},
		{name: "a flake", jobs: 8, verdict: redWhen("", func(s string) bool {
			if s == "c" {
				runs++
			}
			return s == "c" && runs < 3
		}), rounds: "a b c d e f g h, c -c, c", next: "abcdefgh"},
		{name: "a red tip", jobs: 8, verdict: redWhen("", func(string) bool { return true }),
			rounds: "a b c d e f g h, a -a b c d e f g, a b c d e f g h, h", next: "a"},
		{name: "a wrong worker", jobs: 8, fleet: true, verdict: redWhen("", func(s string) bool { return s == "@c" }),
			rounds: "@a @b @c @d @e @f @g @h, c -c", next: "abcdefgh"},
		{name: "a lost worker", jobs: 1, fleet: true, verdict: func(s string) Screened { return Screened{Lost: s[0] == '@'} }, rounds: "@abcdefgh, abcdefgh", next: "abcdefgh"},
		{name: "a pair", jobs: 2, verdict: redWhen("", func(s string) bool { return strings.Contains(s, "ab") }), rounds: "abcd efgh, a b, c d", next: "abcdefgh"},
		{name: "gates that were not reached", jobs: 1, verdict: func(string) Screened { return Screened{Partial: true} }, rounds: "abcdefgh, abcdefgh", next: "abcdefgh"},
		{name: "a conflict", jobs: 8, verdict: func(string) Screened { return Screened{Aside: []string{"c"}} }, rounds: "a b c d e f g h", next: "abcdefgh"},
		{name: "insertions kept", jobs: 8, verdict: func(s string) Screened {
			got := culprit(s)
			got.KeptBoth = true
			return got
		}, rounds: "a b c d e f g h, c -c", next: "c"},
	} {
		q := newQueueTrial(c.jobs, c.fleet)
		if c.prepare != nil {
			c.prepare(q)
		}
		if rounds, blamed, next := q.play(c.verdict); rounds != c.rounds || blamed != c.blamed || next != c.next {
			t.Errorf("%s: screened %q, blamed %q and offers %q; want %q, %q and %q", c.name, rounds, blamed, next, c.rounds, c.blamed, c.next)
		}
	}
}

func TestAMissedCulpritHasTheQueueScreenedAgain(t *testing.T) {
	q, green := newQueueTrial(1, false), func(string) Screened { return Screened{} }
	q.play(green)
	q.AfterLanding(q.r, Round{Rejected: []Rejection{{Unit: "a", Failure: state.Failure{Merged: true}}}})
	apply(q.r, state.Event{Move: &state.Move{Unit: "a", To: state.Failed}})
	if got := fmt.Sprint(q.play(green)); got != "bcdefghbcdefgh" {
		t.Errorf("the screenings and the batch are %q", got)
	}
}

func TestScreeningsTakeTheAgentsPlacesOnAFleet(t *testing.T) {
	q := newQueueTrial(3, true)
	w := World{Merging: true, Screener: &q.Screener}
	q.Follow(q.r, q.p, w)
	d := Decision{Screen: true, Start: slices.Clone(q.r.Units[8:11])}
	if screens := q.Start(q.r, q.p, w, &d); len(screens) != 1 || len(screens[0].Units) != 8 || len(d.Start) != 2 {
		t.Errorf("%d screenings and %d agents start", len(screens), len(d.Start))
	}
}
