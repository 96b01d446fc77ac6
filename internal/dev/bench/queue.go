package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// slowGate is a merge gate that counts its runs, on a fleet's workers too, and sleeps for 2 s before check.
func (t trial) slowGate(jobs int, check string) []string {
	return []string{"--merge-jobs", strconv.Itoa(jobs), "--merge-gate", "echo >> " + placeholder.Quote(t.path("runs")) + "; sleep 2; " + check}
}

// gateRuns includes the baseline's.
func (t trial) gateRuns() int { return t.number(`wc -l < "$TRIAL/runs"`) }

func (l *lab) batches() []row {
	count := func(jobs int, check string, code, edits int) int {
		return median(l, func() int {
			t := l.withFiles(64)
			t.ralph(code, slices.Concat(instant, t.slowGate(jobs, check))...)
			t.expectEdits(edits)
			return t.gateRuns()
		})
	}
	// The failure names no path, and the culprit fails in each of its three attempts.
	one, eight, red := count(1, "true", 0, 64), count(8, "true", 0, 64), count(1, "! grep -q EDITED "+fileName(37), 1, 63)
	return []row{
		{"64 instant units, a 2 s merge gate", "at most 6 runs of it", fmt.Sprintf("**%d**, and **%d** with `--merge-jobs 8`", one, eight), max(one, eight) <= 6},
		{"The same, with one unit that breaks only when merged", "at most 16 runs", fmt.Sprintf("**%d**", red), red <= 16},
	}
}

// culprits sets 8 merge jobs against 1, on 160 units of which every twentieth fails the merge gate
// in each of its attempts. The failure names no path. run times a migration that must exit with 1.
func (l *lab) culprits(run func(t trial, args ...string) time.Duration) (ratio float64, result string) {
	const files = "src/*/f*[13579]3.txt"
	with := func(jobs int) (time.Duration, int) {
		var runs []int
		took := median(l, func() time.Duration {
			t := l.withFiles(160)
			took := run(t, slices.Concat(instant, t.slowGate(jobs, "! grep -q EDITED "+files))...)
			t.expectEdits(152)
			t.exits(1, `git grep -l EDITED feature -- "$1"`, files)
			runs = append(runs, t.gateRuns())
			return took
		})
		return took, middle(runs)
	}
	one, oneRuns := with(1)
	eight, eightRuns := with(8)
	ratio = one.Seconds() / eight.Seconds()
	return ratio, fmt.Sprintf("**%.2f** (%s against %s; %d runs of the gate against %d)", ratio, seconds(eight), seconds(one), eightRuns, oneRuns)
}

func (l *lab) queue() []row {
	ratio, result := l.culprits(func(t trial, args ...string) time.Duration { return t.ralph(1, args...) })
	return []row{{"160 instant units, 8 of them red when merged, a 2 s merge gate: `--merge-jobs 8` against 1", "4 times sooner", result, ratio >= 4}}
}

func (l *lab) fleetQueue() []row {
	if !l.hasTemporal() {
		return nil
	}
	_, result := l.culprits(func(t trial, args ...string) time.Duration { return t.onFleet(2, 1, args...) })
	return []row{{"Fleet, the same 160 units on two workers of `-j 8`: `--merge-jobs 8` against 1", "", result, true}}
}

// flakyGate passes its nth run if the nth line of the file "luck" says so.
const flakyGate = `echo $$ >> "$TRIAL/runs"
n=$(grep -nx $$ "$TRIAL/runs" | tail -1 | cut -d: -f1)
[ "$(sed -n "${n}p" "$TRIAL/luck")" = pass ]
`

// flakes counts the units that were sent back to their agent, though none is at fault.
func (l *lab) flakes() []row {
	const units = 300
	with := func(jobs int) (worst int, result string) {
		var runs []int
		for seed := range l.runs {
			t, random := l.withFiles(units), rand.New(rand.NewPCG(uint64(seed), uint64(jobs)))
			var luck strings.Builder
			luck.WriteString("pass\n") // the baseline, where two failures would refuse the run
			for range 100 * units {
				luck.WriteString(map[bool]string{true: "fail\n", false: "pass\n"}[random.IntN(10) == 0])
			}
			t.write("luck", luck.String())
			t.write("gate", flakyGate)
			t.ralph(0, "migrate", "src/**", "--agent-cmd", `echo {file} >> "$TRIAL/starts"; echo EDITED >> {file}`, "--gate", "grep -q EDITED {file}",
				"--merge-gate", `sh "$TRIAL/gate"`, "--merge-jobs", strconv.Itoa(jobs))
			t.expectEdits(units)
			worst, runs = max(worst, t.number(`sort "$TRIAL/starts" | uniq -d | wc -l`)), append(runs, t.gateRuns())
		}
		return worst, fmt.Sprintf("**%d** with %s (%d runs of it)", worst, text.Count(jobs, "job"), middle(runs))
	}
	one, oneResult := with(1)
	eight, eightResult := with(8)
	return []row{{"300 instant units, a merge gate that flakes one time in ten: innocent units blamed, at worst", "at most 1",
		oneResult + ", " + eightResult, max(one, eight) <= 1}}
}
