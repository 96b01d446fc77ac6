package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/planner"
)

// makespan runs a PRD whose stories each take so long, and returns its time over the lower bound.
func (l *lab) makespan(prd []byte, each time.Duration) float64 {
	plan, err := planner.PRD(planner.PRDOptions{Content: prd})
	must(err)
	open := slices.DeleteFunc(plan.Units, func(u planner.Unit) bool { return u.Done })
	took := median(l, func() time.Duration {
		t := l.withFiles(200)
		t.write("repo/prd.json", string(prd))
		defer t.expectEdits(len(open))
		return t.ralph(0, "run", "--canary", "0", "--gate", "test -d src", "--agent-cmd", fmt.Sprintf("sleep %g; echo EDITED > src/{id}", each.Seconds()))
	})
	return took.Seconds() / (float64(fewestRounds(open, 8)) * each.Seconds())
}

// fewestRounds is Hu's bound, which no schedule of equally long units beats: those that
// head a chain of n or more must all have ended n-1 rounds before the end.
func fewestRounds(units []planner.Unit, workers int) int {
	chain := map[string]int{}
	for _, u := range units {
		chain[u.ID] = 1
	}
	for range units {
		for _, u := range units {
			for _, need := range slices.Concat(u.DependsOn, u.After) {
				if chain[need] > 0 {
					chain[need] = max(chain[need], chain[u.ID]+1)
				}
			}
		}
	}
	rounds := 0
	for _, n := range chain {
		heads := 0
		for _, length := range chain {
			if length >= n {
				heads++
			}
		}
		rounds = max(rounds, (heads+workers-1)/workers+n-1)
	}
	return rounds
}

func (l *lab) chain() []row {
	var stories []string
	for i := range 56 {
		needs := ""
		if i > 48 {
			needs = fmt.Sprintf(`"S%d"`, i-1)
		}
		stories = append(stories, fmt.Sprintf(`{"id": "S%d", "title": "story %[1]d", "dependsOn": [%s], "passes": false}`, i, needs))
	}
	ratio := l.makespan([]byte(`{"userStories": [`+strings.Join(stories, ",\n")+"]}"), 3*time.Second)
	return []row{{"Chain of 8 plus 48 free stories, 3 s each: makespan over its lower bound", "at most 1.03", fmt.Sprintf("**%.3f**", ratio), ratio <= 1.03}}
}

func (l *lab) graphs() []row {
	paths, err := filepath.Glob(filepath.Join(l.shared, "prds", "pending", "*.json"))
	must(err)
	var ratios []float64
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(err)
		ratios = append(ratios, l.makespan(content, 2*time.Second))
	}
	if len(ratios) == 0 {
		return nil
	}
	return []row{{fmt.Sprintf("Each of %d real graphs, 2 s a story: makespan over its lower bound", len(ratios)), "at most 1.10",
		fmt.Sprintf("**%.3f** at worst, %.3f at best", slices.Max(ratios), slices.Min(ratios)), slices.Max(ratios) <= 1.10}}
}
