package main

import (
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A scenario is a run to kill, and how it must end. Its scripts add lines "EVENT UNIT" to $WORK/log.
type scenario struct {
	name string
	// files is a txtar archive of $WORK.
	files string
	// prepare runs in the new repository, with crashFlags in $@.
	prepare string
	args    []string
	// exit is the command's code when it comes to its end.
	exit exitCode
	// over, if set, reports that a killed process had recorded its end, so that the same command would be a new one.
	over func(r *state.Run) bool
	// sample is how many points of each kind are tried without -soak.
	sample int
	// clean are the flags without which `clean` rightly refuses.
	clean string

	units map[string]state.UnitState
	// attempts is the number of a landed unit's last attempt.
	attempts int
	// tree is the branch's lines as "path:line", sorted.
	tree string
	// entries are the units in progress.txt, and status what `git status` says of the checkout.
	entries []string
	status  string
	// again says that a unit may end more than once, and so have several entries.
	again bool
}

const crashBranch, crashAttempts = "feature", 2

var crashFlags = []string{"--canary", "0", "--attempts", fmt.Sprint(crashAttempts), "--gate", `sh "$WORK/gate" {id}`}

var scenarios = []scenario{{
	// B needs A, C and D conflict, and E fails and blocks F.
	name: "prd",
	args: slices.Concat([]string{"run", "--agent", "claude"}, crashFlags),
	exit: exitFailed, clean: "--force", sample: 2, attempts: 1,
	files: `
-- repo/prd.json --
{"userStories": [
 {"id": "A", "title": "a", "passes": false, "dependsOn": []},
 {"id": "B", "title": "b", "passes": false, "dependsOn": ["A"]},
 {"id": "C", "title": "c", "passes": false, "dependsOn": []},
 {"id": "D", "title": "d", "passes": false, "dependsOn": []},
 {"id": "E", "title": "e", "passes": false, "dependsOn": []},
 {"id": "F", "title": "f", "passes": false, "dependsOn": ["E"]}]}
-- repo/src/.keep --
-- model.sh --
u=$RALPH_UNIT
log() { echo "$1 $u" >> "$WORK/log"; }
if grep -qs '^<<<<<<<' src/index; then
	log resolve
	grep '^[CD]$' src/index > "$WORK/index.$$" && mv "$WORK/index.$$" src/index
fi
log start
[ $u != B ] || [ -s src/A.2 ] || log blind
[ -s src/$u.1 ] || { echo one > src/$u.1; log edit; }
tokens 1 1
sleep 0.03 # for a kill to fall into
[ -s src/$u.2 ] || echo two > src/$u.2
case $u in C|D) grep -qs $u src/index || echo $u >> src/index; esac
-- gate --
[ "$1" != E ] && [ -s "src/$1.2" ] && echo "pass $1" >> "$WORK/log"
`,
	units:   map[string]state.UnitState{"A": state.Landed, "B": state.Landed, "C": state.Landed, "D": state.Landed, "E": state.Failed, "F": state.Blocked},
	tree:    "src/A.1:one src/A.2:two src/B.1:one src/B.2:two src/C.1:one src/C.2:two src/D.1:one src/D.2:two src/index:C src/index:D",
	entries: []string{"A", "B", "C", "D", "E"},
	status:  " M prd.json\n?? progress.txt\n",
}, {
	// The command is not idempotent, so work that was half done must not be built on.
	name: "migrate",
	args: slices.Concat([]string{"migrate", "src/*", "--agent-cmd", `. "$WORK/agent"`}, crashFlags),
	exit: exitFailed, clean: "--force", sample: 2, attempts: 1,
	prepare: "git switch -q -c " + crashBranch,
	files: `
-- repo/src/a --
-- repo/src/b --
-- repo/src/c --
-- repo/src/d --
-- agent --
echo "start $RALPH_UNIT" >> "$WORK/log"
echo one >> "$RALPH_FILE"
sleep 0.03 # for a kill to fall into
echo two >> "$RALPH_FILE"
-- gate --
[ "$1" != src/c ] && echo "pass $1" >> "$WORK/log"
`,
	units:   map[string]state.UnitState{"src/a": state.Landed, "src/b": state.Landed, "src/c": state.Failed, "src/d": state.Landed},
	tree:    "src/a:one src/a:two src/b:one src/b:two src/d:one src/d:two",
	entries: []string{"src/c"},
	status:  "?? progress.txt\n",
}, {
	// Each iteration adds a line, and the second claims completion. They are the log's units.
	name:     "loop",
	args:     slices.Concat([]string{"loop", "task.md", "--agent-cmd", `. "$WORK/agent"`}, crashFlags),
	attempts: 2,
	files: `
-- repo/task.md --
Count to two.
-- repo/src/count --
-- agent --
n=$(($(wc -l < src/count) + 1))
echo "start $n" >> "$WORK/log"
echo $n >> src/count
sleep 0.03 # for a kill to fall into
[ $n -lt 2 ] || echo '<promise>COMPLETE</promise>'
-- gate --
echo "pass" $(wc -l < src/count) >> "$WORK/log"
`,
	units:   map[string]state.UnitState{"task.md": state.Landed},
	tree:    "src/count:1 src/count:2",
	entries: []string{"task.md"},
	status:  "?? progress.txt\n",
}, {
	// All have failed, c for a cause of its own. The retry takes the others afresh, and d fails again.
	name:    "retry",
	prepare: `ralph-fanout migrate 'src/*' --agent-cmd '. "$WORK/agent"' --branch ` + crashBranch + ` "$@" > /dev/null 2>&1 || touch "$WORK/mended"; : > "$WORK/log"`,
	args:    []string{"retry", "--cause", "1", "--fresh"},
	exit:    exitFailed, clean: "--force", attempts: 1, again: true,
	over: func(r *state.Run) bool { return r.Start.Retry != nil && r.State == state.Finished },
	files: `
-- repo/src/a --
-- repo/src/b --
-- repo/src/c --
-- repo/src/d --
-- agent --
echo "start $RALPH_UNIT" >> "$WORK/log"
[ "$RALPH_UNIT" != src/c ] || exit 7
[ -e "$WORK/mended" ] || echo stale >> "$RALPH_FILE"
echo one >> "$RALPH_FILE"
sleep 0.03 # for a kill to fall into
-- gate --
[ -e "$WORK/mended" ] && [ "$1" != src/d ] && echo "pass $1" >> "$WORK/log"
`,
	units:   map[string]state.UnitState{"src/a": state.Landed, "src/b": state.Landed, "src/c": state.Failed, "src/d": state.Failed},
	tree:    "src/a:one src/b:one",
	entries: []string{"src/a", "src/b", "src/c", "src/d"},
	status:  "?? progress.txt\n",
}, {
	// All have landed. Main has since edited b, so that it conflicts, and added d.
	name: "sync",
	prepare: `ralph-fanout migrate 'src/*' --agent-cmd '. "$WORK/agent"' --branch ` + crashBranch + ` "$@" > /dev/null 2>&1
		echo main > src/b; : > src/d; git add src; git commit -qm moved
		printf 'pass src/a\npass src/c\n' > "$WORK/log"`,
	args:   []string{"sync"},
	sample: 1, attempts: 1,
	files: `
-- repo/progress.txt --
-- repo/src/a --
-- repo/src/b --
-- repo/src/c --
-- agent --
echo "start $RALPH_UNIT" >> "$WORK/log"
echo one >> "$RALPH_FILE"
sleep 0.03 # for a kill to fall into
echo two >> "$RALPH_FILE"
-- gate --
echo "pass $1" >> "$WORK/log"
`,
	units: map[string]state.UnitState{"src/a": state.Landed, "src/b": state.Landed, "src/c": state.Landed, "src/d": state.Landed},
	tree:  "src/a:one src/a:two src/b:main src/b:one src/b:two src/c:one src/c:two src/d:one src/d:two",
}, {
	// The user has mended a failed unit. Once that has landed, nothing keeps clean from removing their worktree.
	name: "land",
	prepare: `ralph-fanout migrate 'src/*' --agent-cmd '. "$WORK/agent"' --branch ` + crashBranch + ` "$@" > /dev/null 2>&1 ||
		echo hand > "$(ralph-fanout open src/a 2> /dev/null)/src/a"
		echo "pass src/a" > "$WORK/log"`,
	args:     []string{"land", "src/a"},
	attempts: crashAttempts + 1, again: true,
	over: func(r *state.Run) bool { return r.State == state.Finished && r.Count(state.Failed) == 0 },
	files: `
-- repo/src/a --
-- agent --
echo "start $RALPH_UNIT" >> "$WORK/log"
echo agent >> "$RALPH_FILE"
-- gate --
grep -q hand "$1"
`,
	units:   map[string]state.UnitState{"src/a": state.Landed},
	tree:    "src/a:hand",
	entries: []string{"src/a"},
	status:  "?? progress.txt\n",
}}
