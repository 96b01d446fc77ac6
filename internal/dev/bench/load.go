package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

var instant = []string{"migrate", "src/**", "--agent-cmd", "echo EDITED >> {file}", "--gate", "grep -q EDITED {file}"}

// watched runs ralph-fanout in the background while the script watch looks at it as $pid.
func (t trial) watched(watch string, args ...string) timing {
	return t.sh(`"$RALPH" "$@" -j 8 --branch feature > "$TRIAL/output" 2>&1 & pid=$!`+"\n"+watch+"\nwait $pid", args...)
}

// peak runs ralph-fanout, and returns its time and the most memory that its own process held, in MB.
func (t trial) peak(args ...string) (time.Duration, int) {
	// The hook is the run's last act, so the process is at its peak.
	run := t.watched(`echo $pid > "$TRIAL/pid"`, append(args, "--on-success", `awk '/VmHWM/ { print $2 }' "/proc/$(cat "$TRIAL/pid")/status" > "$TRIAL/peak"`)...)
	return run.took, t.number(`cat "$TRIAL/peak"`) / 1024
}

// story is a PRD's, of about the length that people write. Its id names the file that it edits.
const story = `{"id": "f%05d", "title": "Move handler %[1]d to the new client", "priority": %[1]d, "dependsOn": [], "passes": false, "notes": "",
 "description": "As a developer, I want handler %[1]d to use the new client, so that the old one can be removed.",
 "acceptanceCriteria": ["Handler %[1]d no longer imports the old client", "Its errors are reported as before", "Typecheck passes"]}`

func (l *lab) stories() []row {
	const count = 10_000
	var list []string
	for i := range count {
		list = append(list, fmt.Sprintf(story, i))
	}
	var times []time.Duration
	peak := median(l, func() int {
		t := l.withFiles(count)
		t.write("repo/prd.json", `{"userStories": [`+strings.Join(list, ",\n")+"]}")
		took, peak := t.peak("run", "--gate", "test -d src", "--agent-cmd", `n=${RALPH_UNIT#f}; echo EDITED >> "src/d${n%??}/f$n.txt"`)
		t.expectEdits(count)
		times = append(times, took)
		return peak
	})
	return []row{{"A PRD of 10,000 stories: peak memory of the run's process", "100 MB", fmt.Sprintf("**%d MB** (in %s)", peak, seconds(middle(times))), peak <= 100}}
}

func (l *lab) scale() []row {
	var peaks []int
	var reads []time.Duration
	each := func(units int) time.Duration {
		peaks, reads = nil, nil
		return median(l, func() time.Duration {
			t := l.withFiles(10_000)
			took, peak := t.peak(append(instant, "--limit", strconv.Itoa(units))...)
			t.expectEdits(units)
			peaks, reads = append(peaks, peak), append(reads, t.sh(`"$RALPH" status`).took)
			return took / time.Duration(units)
		})
	}
	few, many := each(1000), each(10_000)
	ratio, peak, read := many.Seconds()/few.Seconds(), middle(peaks), middle(reads)
	return []row{
		{"10,000 units against 1,000: time per unit", "at most 1.1", fmt.Sprintf("**%.2f** (%.1f ms against %.1f ms)", ratio, 1000*many.Seconds(), 1000*few.Seconds()), ratio <= 1.1},
		{"10,000 units: peak memory of the run's process", "100 MB", fmt.Sprintf("**%d MB**", peak), peak <= 100},
		{"10,000 units: `status` on the finished run", "0.3 s", "**" + seconds(read) + "**", read <= 300*time.Millisecond},
	}
}

// replay lands 1,000 units, moves main, and syncs. Agent and gate each leave a line when they run.
func (l *lab) replay() []row {
	var landings []time.Duration
	var agents, gates []int
	replay := median(l, func() time.Duration {
		t := l.withFiles(1000)
		landings = append(landings, t.ralph(0, "migrate", "src/**", "--agent-cmd", `echo >> "$TRIAL/agents"; echo EDITED >> {file}`, "--gate", `echo >> "$TRIAL/gates"`))
		t.sh(`: > "$TRIAL/agents"; : > "$TRIAL/gates"; echo moved > README && git add README && git commit -qm moved`)
		took := t.ralph(0, "sync")
		t.expectEdits(1000)
		t.sh("git merge-base --is-ancestor main feature")
		agents, gates = append(agents, t.number(`wc -l < "$TRIAL/agents"`)), append(gates, t.number(`wc -l < "$TRIAL/gates"`))
		return took
	})
	landing := middle(landings)
	return []row{{"`sync` of 1,000 clean units", "no agent, and no longer than landing them",
		fmt.Sprintf("**%s** against %s; agents: %d, gate runs: %d", seconds(replay), seconds(landing), slices.Max(agents), middle(gates)), replay <= landing && slices.Max(agents) == 0}}
}

// idle adds up the processor time of the run and of all its descendants, from the kernel's scheduler.
func (l *lab) idle() []row {
	share := median(l, func() float64 {
		t := l.withFiles(200)
		out := t.watched(`
family() { echo $1; for child in $(pgrep -P $1); do family $child; done; }
used() { for p in $(family $pid); do cat /proc/$p/task/*/schedstat; done | awk '{ ns += $1 } END { printf "%.0f\n", ns }'; }
until [ "$(ls "$TRIAL" | grep -c ^waiting)" -eq 8 ]; do kill -0 $pid || exit; sleep 0.2; done
sleep 1; before=$(used); sleep 8; echo $(($(used) - before))`,
			"migrate", "src/**", "--limit", "8", "--canary", "0", "--agent-cmd", `touch "$TRIAL/waiting$$"; sleep 20; echo EDITED >> {file}`, "--gate", "true").output
		t.expectEdits(8)
		ns, err := strconv.ParseFloat(out, 64)
		must(err)
		return 100 * ns / 8e9
	})
	return []row{{"While all 8 agents wait", "under 1% of a core", fmt.Sprintf("**%.2f%%**", share), share < 1}}
}

const (
	goCodemod = `gofmt -r 'interface{} -> any' -w`
	goTree    = "a94f25439bc7057cf02c070b7eb40a0bd5feef31"
	goSerial  = `git switch -qc feature
for file in $(git grep -lF 'interface{}' -- '*.go'); do
	` + goCodemod + ` "$file"
	if go vet "./$(dirname "$file")" && go test "./$(dirname "$file")"; then git commit -qam "$file"; else git checkout -q .; fi
done; true`
)

func (l *lab) goWorkload() []row {
	if !l.hasShared() {
		return nil
	}
	// Only this script gets the machine's package settings.
	template := filepath.Join(l.dir, "gods")
	if out, err := proc.Command(l.ctx, "bash", filepath.Join(l.shared, "workloads", "gods.sh"), template).CombinedOutput(); err != nil {
		must(fmt.Errorf("gods.sh: %w\n%s", err, out))
	}
	timed := func(run func(trial) time.Duration) time.Duration {
		return median(l, func() time.Duration {
			t := l.newTrial()
			t.sh(`git clone -q "$1" . && go telemetry off`, template)
			took := run(t)
			if tree := t.sh("git rev-parse 'feature^{tree}'").output; tree != goTree {
				must(fmt.Errorf("the Go workload gave the tree %s", tree))
			}
			return took
		})
	}
	serial := timed(func(t trial) time.Duration { return t.sh(goSerial).took })
	ours := timed(func(t trial) time.Duration {
		return t.ralph(1, "migrate", "**/*.go", "--grep", `interface\{\}`, "--attempts", "1", "--agent-cmd", goCodemod+" {file}", "--gate", "go vet ./{dir} && go test ./{dir}")
	})
	ratio := ours.Seconds() / serial.Seconds()
	return []row{{"The Go workload, cold caches, against a serial script in one checkout", "at most 1.5 times its time",
		fmt.Sprintf("**%.2f times** (%s against %s)", ratio, seconds(ours), seconds(serial)), ratio <= 1.5}}
}
