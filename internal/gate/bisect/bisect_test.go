package bisect

import (
	"flag"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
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
		// outcomes answer the steps in order.
		outcomes, want string
	}{
		"nothing to land":                  {want: "finish"},
		"shared gates run once, late last": {units: "aM bM a", outcomes: "ok", want: "verify 3 abM, finish"},
		"a unit is blamed on its second failure": {units: "t", outcomes: "t t",
			want: "verify 1 t, verify 1 t, blame 1 t"},
		"a flake blames nobody": {units: "t t", outcomes: "t ok ok",
			want: "verify 2 t, verify 1 t, verify 2 t, finish, flaky t"},
		"a flake does not hide a culprit above it": {units: "t t t", outcomes: "t t ok t ok t",
			want: "verify 3 t, verify 1 t, verify 1 t, verify 3 t, verify 2 t, verify 3 t, blame 3 t, flaky t"},
		"without a suspect, halve": {units: eight, outcomes: "t ok t ok t",
			want: "verify 8 t, verify 4 t, verify 6 t, verify 5 t, verify 6 t, blame 6 t"},
		"of two named units, suspect the later": {units: eight, outcomes: "t:<2><7> ok t t",
			want: "verify 8 t, verify 6 t, verify 7 t, verify 7 t, blame 7 t"},
		"a wrong suspect is replaced": {units: eight, outcomes: "t:<2> ok ok t:<4> ok t t",
			want: "verify 8 t, verify 1 t, verify 2 t, verify 5 t, verify 3 t, verify 4 t, verify 4 t, blame 4 t"},
		"a repeated failure comes before a named path, and needs no second run": {units: eight, blamed: map[int]string{3: "t:<7>"}, outcomes: "t:<7> ok t:<7>",
			want: "verify 8 t, verify 2 t, verify 3 t, blame 3 t"},
		"another failure is no repeat": {units: "t", blamed: map[int]string{1: "t:old"}, outcomes: "t:new t:new",
			want: "verify 1 t, verify 1 t, blame 1 t"},
		"a gate still runs when its unit has landed": {units: "ba c", outcomes: "a ok a",
			want: "verify 2 bac, verify 1 ba, verify 2 bac, blame 2 a after b"},
		"a green gate that passes on the tip": {units: "t", green: "t", outcomes: "t t ok",
			want: "verify 1 t, verify 1 t, tip 0 t, blame 1 t"},
		"a green gate that has turned red on the tip": {units: "t", green: "t", outcomes: "t:x t:x t:y",
			want: "verify 1 t, verify 1 t, tip 0 t, blame the tip t"},
		"a gate that this batch has passed counts as green": {units: "ab ab", outcomes: "a ok b b",
			want: "verify 2 ab, verify 1 ab, verify 2 ab, tip 1 ab, blame the tip b"},
		"a late gate that fails alike on the tip": {units: "M", outcomes: "M:x M:x M:x",
			want: "verify 1 M, verify 1 M, tip 0 M, blame the tip M"},
		"a late gate that fails otherwise on the tip": {units: "M", outcomes: "M:x M:x M:y",
			want: "verify 1 M, verify 1 M, tip 0 M, blame 1 M"},
		"a gate that is red on the tip by design is left out there": {units: "abt", green: "t", outcomes: "t t a ok",
			want: "verify 1 abt, verify 1 abt, tip 0 abt, tip 0 bt, blame 1 t after ab"},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(strings.Fields(c.units)...)
			s.Green = func(g Gate) bool { return slices.Contains(gates(c.green), g) }
			for height, outcome := range c.blamed {
				s.Units[height-1].Blamed = failure(outcome)
			}
			var got []string
			for _, outcome := range strings.Fields(c.outcomes) {
				step := s.Next()
				got, s = append(got, describe(step)), s.After(step, failure(outcome))
			}
			if got = append(got, describe(s.Next())); s.Flaky != nil {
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

func TestSearchLandsTheInnocentAndBlamesTheCulprit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 200).Draw(t, "size")
		culprit := rapid.IntRange(1, size+1).Draw(t, "culprit") // past the top: none
		named := rapid.IntRange(0, size).Draw(t, "named")
		s, runs := begin(slices.Repeat([]string{"t"}, size)...), 0
		step := s.Next()
		for ; step.Action == Verify; step = s.Next() {
			outcome := "ok"
			if step.Height >= culprit {
				outcome = fmt.Sprintf("t:<%d>", named)
			}
			s, runs = s.After(step, failure(outcome)), runs+1
		}
		if s.Landed != culprit-1 || (step.Action == BlameUnit) != (culprit <= size) || step.Action == BlameUnit && step.Height != culprit {
			t.Fatalf("landed %d, then %s", s.Landed, describe(step))
		}
		if limit := bits.Len(uint(size)) + 4; runs > limit || named == culprit && runs > 4 || culprit > size && runs > 1 {
			t.Fatalf("%d runs", runs)
		}
	})
}

func TestSearchEndsWhateverTheGatesSay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lists := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "bM", "cabM"}), 1, 30).Draw(t, "units")
		s, failed := begin(lists...), map[int]int{}
		// passed are the gates that have passed at each height.
		passed := map[int][]Gate{}
		for range 3*len(lists) + 4 {
			step, before := s.Next(), s.Landed
			switch {
			case step.Action == BlameUnit && (failed[step.Height] < 2 || step.Height != s.Landed+1):
				t.Fatalf("%s after %d failures, with %d landed", describe(step), failed[step.Height], s.Landed)
			case step.Action != Verify && step.Action != CheckTip:
				return
			case (step.Action == Verify) != (step.Height > s.Landed):
				t.Fatalf("%s, with %d landed", describe(step), s.Landed)
			}
			var f *Failure
			if rapid.Bool().Draw(t, "passes") {
				passed[step.Height] = step.Gates
			} else {
				failed[step.Height]++
				f = &Failure{Gate: rapid.SampledFrom(step.Gates).Draw(t, "gate"), Output: fmt.Sprintf("<%d>", rapid.IntRange(0, len(lists)).Draw(t, "named"))}
			}
			s = s.After(step, f)
			if missing := without(gatesOf(s.Units[before:s.Landed]), passed[s.Landed]...); len(missing) > 0 {
				t.Fatalf("landed height %d, where %s never passed", s.Landed, letters(missing))
			}
		}
		t.Fatal("the search does not end")
	})
}
