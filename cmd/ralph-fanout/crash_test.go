package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
)

var (
	soak      = flag.Int("soak", 0, "kill runs this many times at random, and then at every point in turn")
	crashSeed = flag.Uint64("crash-seed", 1, "chooses the kills")
	crashOnly = flag.String("crash-only", "", "a regular expression for the scenarios to kill")
)

var pointKinds = []crashpoint.Kind{crashpoint.Journal, crashpoint.File, crashpoint.Git}

// A kill is a SIGKILL some time after the n-th point of a kind. Odd and even
// points lie before and after an operation, as long as none overlap.
type kill struct {
	kind  crashpoint.Kind
	n     int
	delay time.Duration
}

func (k kill) String() string { return fmt.Sprintf("%s %d %d", k.kind, k.n, k.delay) }

// The test binary, run as the product, kills itself at $CRASH_AT, or lists its points in $CRASH_POINTS.
func init() {
	if filepath.Base(os.Args[0]) != "ralph-fanout" {
		return
	}
	var k kill
	if _, err := fmt.Sscan(os.Getenv("CRASH_AT"), &k.kind, &k.n, &k.delay); err == nil {
		var passed atomic.Int64
		die := func() {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
		crashpoint.Hook = func(kind crashpoint.Kind) {
			switch {
			case kind != k.kind || passed.Add(1) != int64(k.n):
			case k.delay == 0:
				die()
			default:
				time.AfterFunc(k.delay, die)
			}
		}
	}
	if list, err := os.OpenFile(os.Getenv("CRASH_POINTS"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		crashpoint.Hook = func(kind crashpoint.Kind) { fmt.Fprintln(list, kind) }
	}
	os.Unsetenv("CRASH_AT")
	os.Unsetenv("CRASH_POINTS")
}

// countPoints runs a scenario undisturbed.
func countPoints(t *testing.T, s scenario, tools string) map[crashpoint.Kind]int {
	w := newWorld(t, s, tools)
	list := filepath.Join(w.work, "points")
	w.drive("CRASH_POINTS=" + list)
	w.check()
	points := map[crashpoint.Kind]int{}
	for kind := range strings.FieldsSeq(w.read(list)) {
		points[crashpoint.Kind(kind)]++
	}
	if t.Failed() || len(points) != len(pointKinds) {
		t.Fatalf("an undisturbed run passes these points: %v", points)
	}
	return points
}

// randomKills are for the successive processes of one run. They come early, so that the run
// lasts for many, and a delay puts them inside git commands and between the points.
func randomKills(random *rand.Rand, points map[crashpoint.Kind]int) []kill {
	kills := make([]kill, 8)
	for i := range kills {
		kind := pointKinds[random.IntN(len(pointKinds))]
		kills[i] = kill{kind: kind, n: 1 + random.IntN(points[kind]/2+1)}
		if random.IntN(3) > 0 {
			kills[i].delay = time.Duration(random.Int64N(int64(30 * time.Millisecond)))
		}
	}
	return kills
}

// TestCrash kills real runs, repeats the command at once, and checks that
// nothing was lost or done twice. Without -soak it takes a sample.
func TestCrash(t *testing.T) {
	tools, random := toolDir(t), rand.New(rand.NewPCG(*crashSeed, 0))
	points := map[string]map[crashpoint.Kind]int{}
	scenarios := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !regexp.MustCompile(*crashOnly).MatchString(s.name) })
	for _, s := range scenarios {
		points[s.name] = countPoints(t, s, tools)
	}
	var mu sync.Mutex
	var kills, runs int
	trial := func(t *testing.T, s scenario, name string, plan ...kill) {
		t.Run(s.name+"/"+name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, s, tools)
			w.survive(plan)
			mu.Lock()
			defer mu.Unlock()
			kills, runs = kills+w.kills, runs+1
		})
	}
	report := func(what string) {
		t.Logf("%s: %d kills in %d runs; failed: %t", what, kills, runs, t.Failed())
		kills, runs = 0, 0
	}

	for round := 0; round == 0 || kills < *soak && kills > 0 && !t.Failed(); round++ {
		t.Run(fmt.Sprint("random", round), func(t *testing.T) {
			for i := range max(1, min(*soak/100, 4)) {
				for _, s := range scenarios {
					trial(t, s, fmt.Sprint(i), randomKills(random, points[s.name])...)
				}
			}
		})
	}
	report("at random")

	t.Run("points", func(t *testing.T) {
		for _, kind := range pointKinds {
			for _, s := range scenarios {
				chosen := random.Perm(points[s.name][kind])
				if *soak == 0 {
					chosen = chosen[:min(s.sample, len(chosen))]
				}
				for _, n := range chosen {
					trial(t, s, fmt.Sprint(kind, n+1), kill{kind: kind, n: n + 1})
				}
			}
		}
	})
	report("point by point")
}
