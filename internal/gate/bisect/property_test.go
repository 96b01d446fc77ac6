package bisect

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
)

// shapes are lists of gates, in which ? is one of the unit's own.
var shapes = []string{"t", "btM", "?", "?M", "b?t", "??M"}

func ownGate(unit, position int) Gate {
	return Gate{ID: gate.ID(fmt.Sprintf("(%d.%d)", unit, position))}
}

func stackOf(size, jobs int, shape string) Search {
	s := begin(slices.Repeat([]string{shape}, size)...)
	for i, u := range s.Units {
		for j, g := range u.Gates {
			if g.ID == "?" {
				u.Gates[j] = ownGate(i+1, j)
			}
		}
	}
	s.Jobs = jobs
	return s
}

// A played is a search that has ended.
type played struct {
	Search
	end          Step
	rounds, runs int
	// failed counts the failures at each height.
	failed map[int]int
}

// play runs a search, and checks what must hold whatever the gates say: it ends, keeps to its jobs, runs a gate
// only after those before it in a list, and lands each unit once, on a commit where all its gates passed.
func play(t interface{ Fatalf(string, ...any) }, s Search, judge func(Job) *Failure) played {
	p, branch, passed := played{failed: map[int]int{}}, 0, map[int][]Gate{}
	var err error
	p.Search, p.end, err = s.Run(func(jobs []Job) (failures []*Failure, _ error) {
		if p.rounds++; len(jobs) > max(1, s.Jobs) || p.rounds > 6*len(s.Units)+6 {
			t.Fatalf("round %d has %d jobs", p.rounds, len(jobs))
		}
		clear(passed)
		for _, job := range jobs {
			f := judge(job)
			if failures, p.runs = append(failures, f), p.runs+1; f == nil {
				passed[job.Height] = append(passed[job.Height], job.Gates...)
			} else {
				p.failed[job.Height]++
			}
		}
		return failures, nil
	}, func(from, to int) error {
		if missing := without(gatesOf(s.Units[from:to]), passed[to]...); from != branch || len(missing) > 0 {
			t.Fatalf("moved from %d to %d with the branch at %d; %q did not pass there", from, to, branch, letters(missing))
		}
		branch = to
		return nil
	})
	if err != nil || p.Landed != branch || p.end.Action == BlameUnit && p.end.Height != branch+1 || p.end.Action == Finish && branch != len(s.Units) {
		t.Fatalf("%s, with %d landed and the branch at %d: %v", describe(p.end), p.Landed, branch, err)
	}
	return p
}

func TestSearchLandsTheInnocentAndBlamesTheCulprit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, jobs := rapid.IntRange(1, 64).Draw(t, "size"), rapid.IntRange(1, 9).Draw(t, "jobs")
		shape := rapid.SampledFrom(shapes).Draw(t, "shape")
		s := stackOf(size, jobs, shape)
		culprit := rapid.IntRange(1, size+1).Draw(t, "culprit") // past the top: none
		named := rapid.IntRange(0, size).Draw(t, "named")
		// It breaks a gate of its own, or of a unit below it.
		broken := rapid.SampledFrom(s.Units[rapid.IntRange(0, min(culprit, size)-1).Draw(t, "victim")].Gates).Draw(t, "gate")
		ran := map[Gate]int{}
		p := play(t, s, func(job Job) *Failure {
			for i, g := range job.Gates {
				ran[g]++
				own := s.Units[slices.IndexFunc(s.Units, func(u Unit) bool { return slices.Contains(u.Gates, g) })].Gates
				if g.ID[0] == '(' && len(without(slices.Clone(own[:slices.Index(own, g)]), job.Gates[:i]...)) > 0 {
					t.Fatalf("%s runs without what it needs, in %s", g.ID, letters(job.Gates))
				}
				if g == broken && job.Height >= culprit {
					return &Failure{Gate: g, Output: fmt.Sprintf("<%d>", named)}
				}
			}
			return nil
		})
		if p.Landed != culprit-1 || (p.end.Action == BlameUnit) != (culprit <= size) {
			t.Fatalf("landed %d, then %s", p.Landed, describe(p.end))
		}
		limit := bits.Len(uint(size)) + 5
		switch {
		case culprit > size:
			limit = 1
		case named == culprit:
			limit = 5
		case jobs == 9: // two guesses and seven others make eight parts
			limit = 7
		}
		if p.rounds > limit || culprit > size && max(ran[gates("t")[0]], ran[gates("M")[0]]) > 1 {
			t.Fatalf("%d rounds, with the runs %v", p.rounds, ran)
		}
	})
}

func TestSearchEndsWhateverTheGatesSay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := begin(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "bM", "cabM", "dM", "e"}), 1, 30).Draw(t, "units")...)
		s.Jobs = rapid.IntRange(1, 6).Draw(t, "jobs")
		p := play(t, s, func(job Job) *Failure {
			if rapid.Bool().Draw(t, "passes") {
				return nil
			}
			return &Failure{Gate: rapid.SampledFrom(job.Gates).Draw(t, "gate"), Output: fmt.Sprintf("<%d>", rapid.IntRange(0, len(s.Units)).Draw(t, "named"))}
		})
		withUnit := 0
		for height, n := range p.failed {
			if height >= p.end.Height {
				withUnit += n
			}
		}
		if p.end.Action == BlameUnit && (p.failed[p.end.Height] < 2 || withUnit < FailuresToBlame) {
			t.Fatalf("%s after the failures %v", describe(p.end), p.failed)
		}
	})
}

// The search alone must do: the reruns within a verification help only once they know the flake by its output.
func TestAGateThatFlakesOneTimeInTenBlamesHardlyAnybody(t *testing.T) {
	const trials, units = 20, 300
	for _, c := range []struct {
		batch, jobs int
		shape       string
	}{{1, 1, "M"}, {8, 1, "M"}, {100, 1, "M"}, {8, 8, "M"}, {100, 8, "M"}, {8, 8, "?M"}, {100, 8, "?M"}} {
		random, late, blamed := rand.New(rand.NewPCG(1, 1)), gates("M")[0], 0
		for left := trials * units; left > 0; {
			p := play(t, stackOf(min(c.batch, left), c.jobs, c.shape), func(job Job) *Failure {
				if slices.Contains(job.Gates, late) && random.IntN(10) == 0 {
					return &Failure{Gate: late}
				}
				return nil
			})
			if left -= p.Landed; p.end.Action == BlameUnit {
				blamed++
			}
		}
		if t.Logf("%+v: %d blamed", c, blamed); 2*blamed > trials {
			t.Errorf("%+v: %d units blamed in %d runs of %d", c, blamed, trials, units)
		}
	}
}
