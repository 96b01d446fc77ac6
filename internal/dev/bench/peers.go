package main

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

const peerUnits = 96

// never stands for a run that was stopped, or that left edits off the branch.
const never = time.Duration(math.MaxInt64)

//go:embed plain.sh
var plainScript string

// A peer is another way to get the same edits onto a branch.
type peer struct {
	name string
	// setup prepares a trial for editing files, and returns the script to time.
	setup func(t trial, files []string) string
}

func plain(t trial, _ []string) string {
	t.write("plain.sh", plainScript)
	t.sh("git branch feature")
	return `xargs -P 8 -n 1 "$TRIAL/plain.sh" < "$TRIAL/files"`
}

func ralphy(t trial, files []string) string {
	var tasks []string
	for _, file := range files {
		tasks = append(tasks, fmt.Sprintf(`{"title": "%s", "completed": false, "parallel_group": 1}`, file))
	}
	t.write("repo/prd.json", `{"tasks": [`+strings.Join(tasks, ",\n")+"]}")
	t.write("bin/claude", `#!/bin/sh
file=$(printf '%s\n' "$@" | sed -n 's/^TASK: //p' | head -1)
echo EDITED >> "$file" && git commit -qm "$file" -- "$file"
echo '{"type":"result","result":"done"}'
`)
	t.sh("git switch -qc feature && git add -A && git commit -qm prd")
	return offline() + `"$1/.bin/ralphy" --json prd.json --parallel --max-parallel 8 --base-branch feature --no-browser`
}

func ralphTUI(t trial, files []string) string {
	var stories []string
	for i, file := range files {
		stories = append(stories, fmt.Sprintf(`{"id": "US-%03d", "title": "edit", "description": "FILE=%s", "acceptanceCriteria": [], "priority": 1, "passes": false, "dependsOn": []}`, i, file))
	}
	t.write("repo/prd.json", `{"name": "bench", "userStories": [`+strings.Join(stories, ",\n")+"]}")
	t.write("repo/.ralph-tui/config.toml", "configVersion = \"2.1\"\nagent = \"claude\"\ntracker = \"json\"\nautoCommit = true\niterationDelay = 0\nmaxIterations = 0\n")
	t.write("bin/claude", `#!/bin/sh
[ "$1" != --version ] || { echo '2.1.0 (Claude Code)'; exit; }
echo EDITED >> "$(sed -n 's/.*FILE=\(src[^ ]*txt\).*/\1/p' | head -1)"
echo '<promise>COMPLETE</promise>'
`)
	t.sh("git switch -qc feature && git add -A && git commit -qm prd")
	return offline() + `"$1/.bin/bun" "$1/ralph-tui/dist/cli.js" run --prd prd.json --parallel 8 --headless --no-setup --no-notify --direct-merge`
}

// offline is the start of a command that keeps a peer off the network.
func offline() string {
	if proc.Command(context.Background(), "unshare", "-rn", "true").Run() != nil {
		must(fmt.Errorf("the peers run only without a network, and `unshare -rn` fails here; leave them out with PEERS="))
	}
	return "unshare -rn "
}

// peers compares instant units in a repository of so many files.
func (l *lab) peers(size int, target float64) []row {
	var files []string
	for i := range peerUnits {
		files = append(files, fileName(i*size/peerUnits))
	}
	start := func() trial {
		t := l.withFiles(size)
		t.write("files", strings.Join(files, "\n")+"\n")
		return t
	}
	ours := median(l, func() time.Duration {
		t := start()
		defer t.expectEdits(peerUnits)
		return t.ralph(0, "migrate", "--files-from", t.path("files"), "--agent-cmd", "echo EDITED >> {file}", "--gate", "grep -q EDITED {file}")
	})

	peers := []peer{{"script", plain}}
	if l.peerDir != "" {
		peers = append(peers, peer{"ralphy-cli", ralphy}, peer{"ralph-tui", ralphTUI})
	}
	best, results := never, []string{"ours " + seconds(ours)}
	for _, p := range peers {
		took, result := l.race(p, best, start, files)
		best, results = min(best, took), append(results, p.name+" "+result)
	}
	if best == never {
		must(fmt.Errorf("no peer landed every edit: %s", results))
	}
	ratio := best.Seconds() / ours.Seconds()
	return []row{{fmt.Sprintf("%d instant units, %d files, no worktree yet", peerUnits, size), fmt.Sprintf("%g times faster than the best peer", target),
		fmt.Sprintf("**%.1f times** (%s)", ratio, strings.Join(results, ", ")), ratio >= target}}
}

// race returns a peer's median. A long run is stopped once it has lost to best, and
// the runs end once most have, since the median has then lost too.
func (l *lab) race(p peer, best time.Duration, start func() trial, files []string) (time.Duration, string) {
	limit := time.Duration(0)
	if best != never {
		limit = max(best, 30*time.Second)
	}
	var times []time.Duration
	lost := 0
	for range l.runs {
		t := start()
		run := t.time(limit, p.setup(t, files), l.peerDir)
		if edits := t.edits(); run.TimedOut || edits != peerUnits {
			if run.took = never; lost+1 > l.runs/2 && run.TimedOut {
				return never, "over " + seconds(limit)
			} else if lost+1 > l.runs/2 {
				return never, fmt.Sprintf("landed only %d", edits)
			}
			lost++
		}
		times = append(times, run.took)
	}
	return middle(times), seconds(middle(times))
}
