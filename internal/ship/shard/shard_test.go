package shard

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// change reads "KEY PATH...". The key's first letter is the unit, unless it is a person's "_".
func change(line string) Change {
	words := strings.Fields(line)
	c := Change{Key: words[0], Step: map[string]state.Kind{"<": state.Before, ">": state.After}[words[0]]}
	if unit := words[0][:1]; unit != "_" {
		c.Units = []string{unit}
	}
	for _, word := range words[1:] {
		if unit, ok := strings.CutPrefix(word, "needs:"); ok {
			c.Needs = append(c.Needs, unit)
		} else if key, ok := strings.CutPrefix(word, "undoes:"); ok {
			c.Undoes, c.Revert, c.Cancelled = append(c.Undoes, key), true, true
		} else if word == "undone" {
			c.Cancelled = true
		} else {
			c.Paths = append(c.Paths, word)
		}
	}
	return c
}

func assigner(by string, maxFiles int) Assigner {
	return Assigner{Split: &state.Split{By: by, MaxFiles: maxFiles}, Branch: "b", Owners: func(path string) []string {
		return map[byte][]string{'x': {"@x"}, 'y': {"@y"}, 'z': {"@x", "@y"}}[path[0]]
	}}
}

func TestAssign(t *testing.T) {
	const open, merged, closed = state.ShardOpen, state.ShardMerged, state.ShardClosed
	for name, c := range map[string]struct {
		by, first string
		states    []state.ShardState
		then      string
		want      string
	}{
		"several owners, or none": {first: "a x1, b y1, c z1, d n1, e x2 y2", want: "b-1-x a, b-2-x-y c e, b-3-y b, b-4-unowned d"},
		"folders":                 {by: ByDir, first: "a p/q/1, b p/r/1, c p/q/2 p/r/2, d top", want: "b-1-p c, b-2-p-q a, b-3-p-r b, b-4-top-level d"},
		"a name without letters":  {by: ByDir, first: "a 日本/1", want: "b-1 a"},
		"too many files":          {first: "a x1 x2, b x3 x4, c x5 x6 x7 x8", want: "b-1-x a, b-2-x b, b-3-x c"},
		"a shared file":           {first: "a x1 n, b y1 n, _ n", want: "b-1-x-y a b _"},
		"too many that share one": {first: "a x1 n, b x2 n, c x3 n", want: "b-1-x a b, b-2-x c waits for b-1-x"},
		"dependencies":            {first: "a x1, b y1 needs:a, c y2", want: "b-1-x-y a b, b-2-y c"},
		"steps":                   {first: "_ n, < n2, a x1, > x1", want: "b-1-before _ <, b-2-after > waits for b-1-before, b-3-x a waits for b-1-before"},
		"the last step":           {first: "a x1, > x1, a2 x1", want: "b-1-after > a2 waits for b-2-x, b-2-x a"},
		"new files":               {first: "a x1", states: []state.ShardState{open}, then: "a x1, b x2, c x1", want: "b-1-x a, b-2-x b c waits for b-1-x"},
		"done again by a sync":    {first: "a x1, b y1", then: "b y1, a2 y2", want: "b-1-x a2, b-2-y b"},
		"comments":                {first: "a x1, b y1, c n", states: []state.ShardState{open, merged, closed}, then: "a x1, b y1, c n, a2 x1, b2 y1, c2 n", want: "b-1-x a a2, b-2-y b, b-3-unowned c c2, b-4-y b2"},
		"a comment on two shards": {first: "a x1, b y1", then: "a x1, b y1, a2 y1", want: "b-1-x a, b-2-y b, b-3-y a2 waits for b-1-x"},
		"reverts":                 {first: "a x1, b y1", states: []state.ShardState{state.ShardWaiting, merged}, then: "a x1 undone, b y1 undone, a2 x1 undoes:a, b2 y1 undoes:b", want: "b-2-y b, b-3-revert-in-y b2"},
		"a revert of half merged": {first: "a x1", states: []state.ShardState{merged}, then: "a x1 undone, a2 x1 undone, a3 x1 undoes:a2 undoes:a", want: "b-1-x a, b-2-revert-in-x a2 a3"},
	} {
		a := assigner(c.by, 3)
		var changes []Change
		for round, lines := range []string{c.first, c.then} {
			if lines == "" {
				continue
			}
			changes = nil
			for line := range strings.SplitSeq(lines, ",") {
				changes = append(changes, change(line))
			}
			changes = Outstanding(a.Shards, changes)
			if a.Assign(changes); round == 0 {
				for i, s := range c.states {
					a.Shards[i].State = s
				}
			}
		}
		var got []string
		for _, s := range a.Shards {
			line := s.Branch + " " + strings.Join(s.Changes, " ")
			if blocker := Blockers(a.Shards, changes)[s]; blocker != nil {
				line += " waits for " + blocker.Branch
			}
			got = append(got, line)
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

// Work lands while shards merge in any order. Each change must merge once, after those that it shares a file with.
func TestShardsMergeInAnyOrder(t *testing.T) {
	for seed := range uint64(300) {
		random, a := rand.New(rand.NewPCG(seed, 0)), assigner(ByOwner, 4)
		path := func() string { return fmt.Sprintf("%c%d", "xyzn"[random.IntN(4)], random.IntN(6)) }
		var all []Change
		merged := map[string]bool{}
		for round := 0; round < 6 || len(merged) < len(all); round++ {
			for i := 0; round < 6 && i < 4; i++ {
				all = append(all, change(fmt.Sprintf("%c%d %s %s", 'a'+random.IntN(14), len(all), path(), path())))
			}
			changes := Outstanding(a.Shards, all)
			a.Assign(changes)
			blockers := Blockers(a.Shards, changes)
			free := slices.DeleteFunc(slices.Clone(a.Shards), func(s *state.Shard) bool { return !Live(s) || blockers[s] != nil })
			if len(free) == 0 {
				t.Fatalf("seed %d: every shard waits", seed)
			}
			s := free[random.IntN(len(free))]
			s.State = state.ShardMerged
			for i, c := range all {
				if !slices.Contains(s.Changes, c.Key) {
					continue
				}
				for _, earlier := range all[:i+1] {
					if shares := slices.ContainsFunc(earlier.Paths, func(p string) bool { return slices.Contains(c.Paths, p) }); shares && merged[earlier.Key] == (earlier.Key == c.Key) {
						t.Fatalf("seed %d: %s merges twice, or before %s", seed, c.Key, earlier.Key)
					}
				}
				merged[c.Key] = true
			}
		}
	}
}
