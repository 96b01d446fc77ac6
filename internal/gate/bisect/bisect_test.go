package bisect

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// gates reads one gate from each letter. A capital is a late one.
func gates(letters string) (list []Gate) {
	for _, id := range letters {
		list = append(list, Gate{ID: gate.ID(id), Late: id >= 'A' && id <= 'Z'})
	}
	return list
}

func letters(list []Gate) (s string) {
	for _, g := range list {
		s += string(g.ID)
	}
	return s
}

// failure reads "GATE:OUTPUT", or "ok".
func failure(outcome string) *Failure {
	if outcome == "ok" {
		return nil
	}
	return &Failure{Gate: gates(outcome[:1])[0], Output: outcome[min(2, len(outcome)):]}
}

// begin has a unit for each list of gates. The n-th changes the path <n>.
func begin(lists ...string) (s Search) {
	for i, list := range lists {
		s.Units = append(s.Units, Unit{Gates: gates(list), Paths: func() []string { return []string{fmt.Sprintf("<%d>", i+1)} }})
	}
	return s
}

func TestDecisions(t *testing.T) {
	const eight = "t t t t t t t t"
	for name, c := range map[string]struct {
		units, green string
		blamed       map[int]string
		jobs         int
		// outcomes answer the steps in order.
		outcomes, want string
	}{
		"nothing to land":                  {want: "finish"},
		"shared gates run once, late last": {units: "aM bM a", outcomes: "ok", want: "verify 3 abM, finish"},
		"a unit is blamed on its third failure": {units: "t", outcomes: "t t t",
			want: "verify 1 t, verify 1 t, verify 1 t, blame 1 t"},
		"a taller stack's failure is one of the three": {units: "t t", outcomes: "t t t",
			want: "verify 2 t, verify 1 t, verify 1 t, blame 1 t"},
		"but not if it is another gate's": {units: "ab ab", outcomes: "b a a a",
			want: "verify 2 ab, verify 1 ab, verify 1 ab, verify 1 ab, blame 1 a"},
		"two flakes in a row blame nobody": {units: "t", outcomes: "t t ok",
			want: "verify 1 t, verify 1 t, verify 1 t, finish, flaky t"},
		"a flake blames nobody": {units: "t t", outcomes: "t ok ok",
			want: "verify 2 t, verify 1 t, verify 2 t, finish, flaky t"},
		"a flake does not hide a culprit above it": {units: "t t t", outcomes: "t t ok t ok t t",
			want: "verify 3 t, verify 1 t, verify 1 t, verify 3 t, verify 2 t, verify 3 t, verify 3 t, blame 3 t, flaky t"},
		"without a suspect, halve": {units: eight, outcomes: "t ok t ok t",
			want: "verify 8 t, verify 4 t, verify 6 t, verify 5 t, verify 6 t, blame 6 t"},
		"of two named units, suspect the later": {units: eight, outcomes: "t:<2><7> ok t t",
			want: "verify 8 t, verify 6 t, verify 7 t, verify 7 t, blame 7 t"},
		"a wrong suspect is replaced": {units: eight, outcomes: "t:<2> ok ok t:<4> ok t t",
			want: "verify 8 t, verify 1 t, verify 2 t, verify 5 t, verify 3 t, verify 4 t, verify 4 t, blame 4 t"},
		"a repeated failure comes before a named path, and needs no second run": {units: eight, blamed: map[int]string{3: "t:<7>"}, outcomes: "t:<7> ok t:<7>",
			want: "verify 8 t, verify 2 t, verify 3 t, blame 3 t"},
		"another failure is no repeat": {units: "t", blamed: map[int]string{1: "t:old"}, outcomes: "t:new t:new t:new",
			want: "verify 1 t, verify 1 t, verify 1 t, blame 1 t"},
		"a gate still runs when its unit has landed": {units: "ba c", outcomes: "a ok a a",
			want: "verify 2 bac, verify 1 ba, verify 2 bac, verify 2 bac, blame 2 a after b"},
		"a green gate that passes on the tip": {units: "t", green: "t", outcomes: "t t t ok",
			want: "verify 1 t, verify 1 t, verify 1 t, tip 0 t, blame 1 t"},
		"a green gate that has turned red on the tip": {units: "t", green: "t", outcomes: "t:x t:x t:x t:y",
			want: "verify 1 t, verify 1 t, verify 1 t, tip 0 t, blame the tip t"},
		"a gate that this batch has passed counts as green": {units: "ab ab", outcomes: "a ok b b b",
			want: "verify 2 ab, verify 1 ab, verify 2 ab, verify 2 ab, tip 1 ab, blame the tip b"},
		"a late gate that fails alike on the tip": {units: "M", outcomes: "M:x M:x M:x M:x",
			want: "verify 1 M, verify 1 M, verify 1 M, tip 0 M, blame the tip M"},
		"a late gate that fails otherwise on the tip": {units: "M", outcomes: "M:x M:x M:x M:y",
			want: "verify 1 M, verify 1 M, verify 1 M, tip 0 M, blame 1 M"},
		"a gate that is red on the tip by design is left out there": {units: "abt", green: "t", outcomes: "t t t a ok",
			want: "verify 1 abt, verify 1 abt, verify 1 abt, tip 0 abt, tip 0 bt, blame 1 t after ab"},

		"jobs cost a green batch nothing": {units: eight, jobs: 8, outcomes: "ok", want: "verify 8 t, finish"},
		"prefixes run side by side": {units: eight, jobs: 3, outcomes: "t ok ok t ok t",
			want: "verify 8 t, verify 2 t + verify 4 t + verify 6 t, verify 5 t, verify 6 t, blame 6 t"},
		"the suspect and the unit below it are among them": {units: eight, jobs: 3, outcomes: "t:<7> ok ok t t",
			want: "verify 8 t, verify 4 t + verify 6 t + verify 7 t, verify 7 t, blame 7 t"},
		"a pass outweighs a failure below it, and the next unit needs three of its own": {units: "t t t t t", jobs: 4, outcomes: "t t ok t t t t",
			want: "verify 5 t, verify 1 t + verify 2 t + verify 3 t + verify 4 t, verify 3 t, verify 3 t, blame 3 t"},
		"per-unit gates wait until the culprit is found": {units: "aM bM cM dM", jobs: 3, outcomes: "M ok ok M ok M",
			want: "verify 4 abcdM, probe 1 aM + probe 2 bM + probe 3 cM, verify 2 baM + probe 3 cM, blame 3 M after c"},
		"a unit's own gate is not probed below that unit": {units: "a b c d e f", jobs: 2, outcomes: "d d d ok d",
			want: "verify 6 abcdef, probe 4 d + probe 5 d, verify 3 abc + probe 4 d, blame 4 d"},
		"a gate that fails only beside the others is blamed in verifications": {units: "aM bM cM", jobs: 2, outcomes: "M ok ok ok ok M M",
			want: "verify 3 abcM, probe 1 aM + probe 2 bM, verify 2 baM + probe 3 cM, verify 3 cM, verify 3 cM, blame 3 M after c"},
		"a tip that is red for every prefix": {units: "t t t", green: "t", jobs: 2, outcomes: "t t t t t",
			want: "verify 3 t, verify 1 t + verify 2 t, verify 1 t, tip 0 t, blame the tip t"},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(strings.Fields(c.units)...)
			s.Green = func(g Gate) bool { return slices.Contains(gates(c.green), g) }
			for height, outcome := range c.blamed {
				s.Units[height-1].Blamed = failure(outcome)
			}
			var got []string
			s.Jobs = c.jobs
			for outcomes := strings.Fields(c.outcomes); len(outcomes) > 0; {
				var round []string
				for _, step := range s.steps() {
					if len(outcomes) == 0 {
						t.Fatalf("no outcome for %s, after %v", describe(step), got)
					}
					round, s, outcomes = append(round, describe(step)), s.after(step, failure(outcomes[0])), outcomes[1:]
				}
				got = append(got, strings.Join(round, " + "))
			}
			if got = append(got, describe(s.next())); s.Flaky != nil {
				got = append(got, "flaky "+string(s.Flaky.ID))
			}
			if got := strings.Join(got, ", "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func describe(step Step) string {
	switch step.Action {
	case Verify:
		return fmt.Sprintf("verify %d %s", step.Height, letters(step.Gates))
	case Probe:
		return fmt.Sprintf("probe %d %s", step.Height, letters(step.Gates))
	case CheckTip:
		return fmt.Sprintf("tip %d %s", step.Height, letters(step.Gates))
	case BlameUnit:
		return strings.TrimSuffix(fmt.Sprintf("blame %d %s after %s", step.Height, step.Failure.Gate.ID, letters(step.Gates)), " after ")
	case BlameTip:
		return "blame the tip " + string(step.Failure.Gate.ID)
	default:
		return "finish"
	}
}
