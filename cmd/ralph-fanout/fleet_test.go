//go:build fleet

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// TestFleet's cases share a server; each has its own remote, and so its own queue.
func TestFleet(t *testing.T) {
	server := newDevServer(t, false)
	for _, c := range []struct {
		name  string
		files int
		run   func(*testing.T, *fleetLab)
	}{
		{"GoWorkload", 0, fleetGoWorkload},
		{"Guide", 0, fleetGuide},
		{"KilledWorker", 4, fleetKilledWorker},
		{"LostWorkerComesBack", 1, fleetLostWorker},
		{"KilledServer", 4, fleetKilledServer},
		{"StopWithoutServer", 1, fleetStopWithoutServer},
		{"KilledCoordinator", 4, fleetKilledCoordinator},
		{"CarriedOnLocally", 1, fleetCarriedOnLocally},
		{"StopNow", 1, fleetStopNow},
		{"Question", 2, fleetQuestion},
		{"ChecksTheGates", 2, fleetChecksTheGates},
		{"Drain", 2, fleetDrain},
		{"WaitsForItsOwnWorker", 2, fleetWaits},
		{"CleanEndsAttempts", 1, fleetClean},
		{"WorkerCannotWork", 1, fleetCannotWork},
		{"LyingWorker", 1, fleetLyingWorker},
		{"Screening", 7, fleetScreening},
		{"LargePromptAndLog", 1, fleetLarge},
		{"Unreachable", 1, fleetUnreachable},
		{"IncompatibleVersion", 1, fleetIncompatible},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, newFleetLab(t, server, c.files)) })
	}
}

func fleetGoWorkload(t *testing.T, l *fleetLab) {
	script, err := filepath.Abs(filepath.Join("..", "..", "..", "shared", "workloads", "gods.sh"))
	fleetMust(t, err)
	if _, err := os.Stat(script); err != nil {
		t.Skip("../shared/workloads is absent")
	}
	// The script needs this machine's package settings; the migration gets none.
	fleetMust(t, os.Remove(l.repo))
	startDaemon(t, l.work, os.Environ(), "bash", script, "repo").exits(0)
	goEnv := strings.Fields(startDaemon(t, l.work, os.Environ(), "go", "env", "GOROOT", "GOCACHE").exits(0))
	// -trimpath lets all the worktrees, and later runs, share what is built.
	l.env = append(l.env, "PATH="+l.sh("echo $PATH")+":"+goEnv[0]+"/bin", "GOCACHE="+goEnv[1], "GOPROXY=off", "GOFLAGS=-trimpath", "CGO_ENABLED=0")
	l.sh(`for home in "$WORK" "$WORK/a" "$WORK/b"; do HOME=$home go telemetry off; done`)
	l.worker("a", "-j", "2")
	l.worker("b", "-j", "2")
	run := l.ralph("migrate", "**/*.go", "--grep", `interface\{\}`, "--branch", "out", "-j", "8", "--attempts", "1", "--temporal", l.server.address, "--remote", l.remote,
		"--gate", "go vet ./{dir}", "--agent-cmd", "gofmt -r 'interface{} -> any' -w {file}")
	<-run.done
	run.exits(1)
	l.prints("git rev-parse out^{tree}", "a94f25439bc7057cf02c070b7eb40a0bd5feef31")
	machines := map[string]bool{}
	for _, u := range l.status().Units {
		machines[u.Machine] = true
	}
	if len(machines) != 2 || !machines["a"] || !machines["b"] {
		t.Errorf("the units ran on %v", machines)
	}
}

// fleetGuide types the three commands of docs/reference/fleet.md, with loopback for its network.
func fleetGuide(t *testing.T, l *fleetLab) {
	blocks := blocksOf(readAll(t, "docs/reference/fleet.md")["docs/reference/fleet.md"])
	if len(blocks) != 3 {
		t.Fatalf("the guide has %d blocks of commands, and this test runs 3", len(blocks))
	}
	server := &devServer{address: freeAddress(t)}
	local := strings.NewReplacer("--ip 0.0.0.0", "--headless --ip "+strings.Replace(server.address, ":", " --port ", 1),
		"10.0.0.5:7233", server.address, "build:app.git", l.remote)
	typeIn := func(dir, block string, env ...string) *daemon {
		return startDaemon(t, dir, slices.Concat(l.env, env), "/bin/sh", "-c", "exec "+local.Replace(block))
	}
	l.write("repo/src/lib/a.js", "old\n")
	l.write("repo/PROMPT.md", "Change {file}.\n\n## Quality Commands\n\n- `test -d src`\n")
	l.sh("git init -q && git add -A && git commit -qm start")
	l.giveModel("second", `echo new >> "$RALPH_FILE"`)

	typeIn(l.work, blocks[0], "PATH="+filepath.Dir(os.Getenv("TEST_TEMPORAL")))
	server.await(t)
	home := filepath.Join(l.work, "second")
	typeIn(home, blocks[1], "HOME="+home, "PATH="+home+"/bin:"+l.sh("echo $PATH")).says("Serving")
	typeIn(l.repo, blocks[2]).exits(0, "1 landed")
	l.prints("git show "+l.status().Branch+":src/lib/a.js", "old\nnew")
}

func fleetKilledWorker(_ *testing.T, l *fleetLab) {
	a := l.worker("a", "-j", "2")
	run := l.migrate("--agent-cmd", heldAgent)
	l.awaitCalls(2)
	a.kill()
	l.write("go-b", "")
	l.worker("b")
	run.exits(0)
	l.landedOnce(6)
}

func fleetLostWorker(t *testing.T, l *fleetLab) {
	a := l.worker("a", "-j", "1")
	run := l.migrate("--agent-cmd", heldAgent)
	l.awaitCalls(1)
	a.signal(syscall.SIGSTOP)
	l.write("go-a", "")
	l.worker("b")
	l.awaitCalls(2)
	a.signal(syscall.SIGCONT)
	a.says("dropped")
	run.says("lost its worker")
	eventually(t, "status to name b", func() bool { return l.status().Units[0].Machine == "b" })
	l.write("go", "")
	run.exits(0)
	l.landedOnce(2)
	l.prints("git show out:src/f1.txt", "old\nnew b")
}

func fleetKilledServer(t *testing.T, l *fleetLab) {
	l.server = newDevServer(t, true)
	l.worker("a", "-j", "2")
	run := l.migrate("--agent-cmd", heldAgent)
	l.awaitCalls(2)
	l.server.kill()
	l.write("go", "")
	run.says("does not answer")
	l.server.start(t)
	run.exits(0)
	l.landedOnce(0) // a restart that takes long loses the running attempts
}

func fleetStopWithoutServer(t *testing.T, l *fleetLab) {
	l.server = newDevServer(t, false)
	l.worker("a")
	run := l.migrate("--agent-cmd", heldAgent)
	l.awaitCalls(1)
	l.server.kill()
	l.ralph("stop", "--now").exits(0, "Paused (stopped)")
	run.exits(3, "may still be running")
	// This server has forgotten everything.
	l.server.start(t)
	l.write("go", "")
	l.ralph("resume").exits(0)
	l.landedOnce(2)
}

func fleetKilledCoordinator(_ *testing.T, l *fleetLab) {
	a := l.worker("a", "-j", "1")
	l.worker("b", "-j", "1")
	run := l.migrate("--agent-cmd", heldAgent, "-j", "2")
	l.awaitCalls(2)
	run.kill()
	// One attempt ends while nobody is there, and the other after the resume.
	l.write("go-a", "")
	a.says("passed")
	run = l.ralph("resume")
	run.says("Collecting 2 attempts")
	l.write("go", "")
	run.exits(0)
	l.landedOnce(4)
}

func fleetCarriedOnLocally(_ *testing.T, l *fleetLab) {
	a := l.worker("a")
	run := l.migrate("--agent-cmd", heldAgent)
	l.awaitCalls(1)
	run.kill()
	l.write("go", "")
	a.says("passed")
	l.ralph("resume", "--temporal", "").exits(0, "Recalled 1 attempt")
	l.prints(`git show out:src/f1.txt; cat "$WORK/calls"`, "old\nnew a\nsrc/f1.txt a")
}

func fleetStopNow(t *testing.T, l *fleetLab) {
	l.giveModel("a", `if grep -q half "$RALPH_FILE"; then echo new >> "$RALPH_FILE"; exit; fi
echo half >> "$RALPH_FILE"; echo $$ > "$WORK/calls"; exec sleep 300`)
	l.worker("a")
	run := l.migrate("--agent", "claude", "-p", "Change {file}.")
	l.awaitCalls(1)
	eventually(t, "status to name the machine", func() bool { return strings.Contains(l.sh("ralph-fanout status"), "src/f1.txt on a") })
	l.ralph("stop", "--now").exits(0)
	run.exits(3)
	eventually(t, "the agent to end", func() bool { return l.sh(`kill -0 $(cat "$WORK/calls") 2>/dev/null || echo gone`) == "gone" })
	l.ralph("resume").exits(0)
	l.prints("git show out:src/f1.txt", "old\nhalf\nnew")
	if s := l.status(); s.CostUSD == nil || s.Units[0].Attempts != 1 {
		t.Errorf("the cost is %v, after %d attempts", s.CostUSD, s.Units[0].Attempts)
	}
}

// One question is asked while the coordinator is dead. Its answer is live, and the other's is recorded for resume.
func fleetQuestion(t *testing.T, l *fleetLab) {
	l.giveModel("a", `echo call >> "$WORK/calls"
if grep -A1 'Asked for your unit' | grep -q 'Answer: new'; then echo new >> "$RALPH_FILE"; exit; fi
until [ -e "$WORK/go-${RALPH_FILE##*/}" ] || [ ! -d "$WORK" ]; do sleep 0.2; done
echo half >> "$RALPH_FILE"; echo "QUESTION: What next in $RALPH_UNIT?"`)
	a := l.worker("a", "-j", "2")
	run := l.migrate("--agent", "claude", "-p", "Change {file}.", "--attempts", "1")
	l.awaitCalls(2)
	run.kill()
	l.write("go-f1.txt", "")
	a.says("src/f1.txt: asked")
	run = l.ralph("resume")
	run.says("asking src/f1.txt: What next in src/f1.txt?")
	l.ralph("answer", "src/f1.txt", "new").exits(0)
	run.says("landed src/f1.txt")
	l.write("go-f2.txt", "")
	run.exits(3, "Paused (question)")
	l.ralph("answer", "src/f2.txt", "new").exits(0)
	l.ralph("resume").exits(0)
	l.prints("git show out:src/f1.txt out:src/f2.txt", "old\nhalf\nnew\nold\nhalf\nnew")
	if l.calls() != 4 {
		t.Errorf("%d agents ran, want 4", l.calls())
	}
}

// The gate reads one file, and only until its cache exists. The coordinator's proof and audit show both.
func fleetChecksTheGates(_ *testing.T, l *fleetLab) {
	l.sh("echo stale > .gitignore; git add .gitignore; git commit -qm ignore")
	l.worker("a")
	l.ralph("migrate", "src/*", "--branch", "out", "--temporal", l.server.address, "--remote", l.remote, "--agent-cmd", "echo BAD > {file}", "--keep", "stale",
		"--gate", "true", "--merge-gate", "test -e stale/passed || { ! grep BAD src/f2.txt && mkdir -p stale && touch stale/passed; }", "-j", "1",
	).exits(3, "Nothing reads src/f1.txt", "first bad unit is src/f2.txt", "cache at fault is stale/")
}

func fleetDrain(_ *testing.T, l *fleetLab) {
	a := l.worker("a", "-j", "1")
	run := l.migrate("--agent-cmd", heldAgent)
	l.awaitCalls(1)
	a.signal(syscall.SIGTERM)
	a.says("Draining")
	l.write("go-a", "")
	a.exits(0, "passed")
	b := l.worker("b")
	l.awaitCalls(2)
	b.signal(syscall.SIGTERM)
	b.says("Draining")
	b.signal(syscall.SIGTERM)
	b.exits(143, "interrupted")
	l.write("go", "")
	l.worker("c")
	run.exits(0)
	l.landedOnce(3)
	l.prints(`cut -d' ' -f2 "$WORK/calls"`, "a\nb\nc")
}

func fleetWaits(_ *testing.T, l *fleetLab) {
	l.sh(`git init -q --bare "$WORK/other.git"; echo coordinator-only > .env`)
	l.write("go", "")
	l.worker("foreign", "--remote", l.work+"/other.git")
	run := l.migrate("--agent-cmd", `grep -q worker-only .env && test -e "$WORK/setup-$MACHINE" || exit 1; `+heldAgent, "--copy", ".env", "--setup", `touch "$WORK/setup-$MACHINE"`)
	run.says("No worker is polling")
	l.write("a/.env", "worker-only\n")
	l.worker("a", "--copy", ".env", "--remote", l.work+"/other.git", "--remote", l.remote)
	run.exits(0)
	l.landedOnce(2)
	l.prints(`cut -d' ' -f2 "$WORK/calls"`, "a\na")
	l.prints(`git -C "$WORK/remote.git" cat-file --batch-all-objects --batch | grep -ac '^[a-z]*-only' || true`, "0")
	l.ralph("logs", "src/f1.txt").exits(0, "On the worker a", "working on a")
	l.prints(remoteRefs, "base")
	l.ralph("clean").exits(0)
	l.prints(remoteRefs, "")
}

func fleetClean(_ *testing.T, l *fleetLab) {
	a := l.worker("a")
	run := l.migrate("--agent-cmd", heldAgent)
	l.awaitCalls(1)
	run.kill()
	l.ralph("clean").exits(2, "the fleet still has 1 attempt")
	l.ralph("clean", "--force").exits(0)
	a.says("dropped")
	l.prints(remoteRefs, "")
}

func fleetCannotWork(_ *testing.T, l *fleetLab) {
	l.worker("a")
	l.migrate("--agent", "claude", "-p", "Change it.").exits(3, "Paused (agent)", "on the worker a: agent claude is not on PATH")
	l.migrate("--agent-cmd", "true", "--setup", `test -z "$MACHINE"`).exits(3, "on the worker a: set-up")
}

func fleetLyingWorker(t *testing.T, l *fleetLab) {
	l.worker("a")
	l.migrate("--agent-cmd", "true", "--attempts", "1", "--done-when", `test -n "$MACHINE"`).exits(1, "the worker a found nothing to do, but here")
	l.ralph("retry", "--done-when", "true").exits(0)
	if u := l.status().Units[0]; u.State != state.Skipped {
		t.Errorf("a unit that is done everywhere is %s", u.State)
	}
}

// The first edits of f1 and f2 are red only when merged. The merge gate is always red on one worker. On the
// other it is the wrong way round for f2 and f3: it clears the culprit, and fails an innocent unit.
func fleetScreening(t *testing.T, l *fleetLab) {
	l.write("gate.sh", `case "$MACHINE" in
red) echo "no database"; exit 1 ;;
wrong) ! grep -q new src/f3.txt ;;
*) while [ -e "$WORK/hold" ]; do echo held >> "$WORK/calls"; sleep 0.2; done; ! grep -rq BAD src ;;
esac`)
	// f1's second attempt shows that there has been a culprit. Each of the rest waits for the test's word.
	const agent = `word=new; case "$RALPH_FILE $RALPH_ATTEMPT" in *f[12].txt\ 1) word="new BAD" ;; esac
[ "$RALPH_FILE $RALPH_ATTEMPT" = "src/f1.txt 1" ] || { echo "$RALPH_UNIT" >> "$WORK/calls"; until [ -e "$WORK/go-${RALPH_FILE##*/}" ] || [ -e "$WORK/go" ] || [ ! -d "$WORK" ]; do sleep 0.2; done; }
echo "$word" > "$RALPH_FILE"`
	red := l.worker("red", "-j", "8")
	run := l.migrate("--agent-cmd", agent, "--merge-gate", `sh "$WORK/gate.sh"`, "--merge-jobs", "2", "-j", "8")
	l.awaitCalls(7)
	// What is queued while the merger is busy is screened.
	l.write("hold", "")
	l.write("go-f1.txt", "")
	l.awaitCalls(8)
	l.write("go-f4.txt", "")
	run.says("The worker red screens nothing, since the branch itself is red there")
	red.says("no database")
	red.signal(syscall.SIGTERM)
	red.says("Draining")
	wrong := l.worker("wrong", "-j", "8")
	l.write("go", "")
	wrong.says("exited 1")
	l.sh(`rm "$WORK/hold"`)
	run.exits(0)
	for i, u := range l.status().Units {
		if want := map[bool]int{true: 2, false: 1}[i < 2]; u.State != state.Landed || u.Attempts != want {
			t.Errorf("%s is %s after %d attempts, want %d", u.ID, u.State, u.Attempts, want)
		}
	}
	l.prints("git log --format=%s -SBAD main..out", "")
	l.prints(remoteRefs, "base")
}

// Temporal takes no payload over 2 MiB.
func fleetLarge(_ *testing.T, l *fleetLab) {
	l.write("repo/PROMPT.md", strings.Repeat("{file}\n", 140_000))
	l.sh("git mv src/f1.txt src/a-name-of-24-bytes.t && git commit -qm rename")
	l.worker("a")
	const noise = "yes 0123456789abcdef | head -c 1100000"
	l.migrate("--agent-cmd", `grep -c '^src/a-name' > "$WORK/lines"; echo new >> {file}; `+noise, "--gate", noise, "--fix", noise).exits(0)
	l.prints(`test $(cat "$WORK/lines") -ge 140000; find .git/ralph-fanout -size +3000k -type f | sed 's/^[^.]*.git[^.]*//' | sort`, ".log\n.prompt.md")
}

func fleetUnreachable(t *testing.T, l *fleetLab) {
	nowhere := freeAddress(t)
	for _, command := range [][]string{{"worker"}, {"migrate", "src/*", "--no-gates", "--agent-cmd", "true"}} {
		try := func(args ...string) *daemon { return l.ralph(append(command, args...)...) }
		try("--temporal", nowhere, "--remote", l.remote).exits(2, "cannot reach Temporal at "+nowhere)
		try("--temporal", l.server.address, "--remote", l.remote, "--namespace", "absent").exits(2, "cannot use the namespace absent")
		if out := try("--temporal", l.server.address, "--remote", "http://me:hunter2@"+nowhere+"/x.git").exits(2, "cannot reach the remote"); strings.Contains(out, "hunter2") {
			t.Error("the password was printed")
		}
	}
	l.ralph("migrate", "src/*", "--temporal", l.server.address).exits(2, "needs --remote")
	l.ralph("migrate", "src/*", "--remote", l.remote).exits(2, "add --temporal")

	// Each machine reaches the remote by a login of its own.
	l.write("go", "")
	l.sh(`git config --global url."$WORK/".insteadOf https://me:hunter2@git.invalid/`)
	l.write("a/.gitconfig", "[url \""+l.work+"/\"]\ninsteadOf = git@git.invalid:\n")
	l.worker("a", "--remote", "git@git.invalid:remote")
	l.remote = "https://me:hunter2@git.invalid/remote.git"
	out := l.migrate("--agent-cmd", heldAgent).exits(0)
	if l.prints(`grep -rl hunter2 .git "$WORK/a" || true`, ""); strings.Contains(out, "hunter2") {
		t.Error("the password was printed")
	}
}

func fleetIncompatible(t *testing.T, l *fleetLab) {
	a := l.worker("a")
	_, queue, _ := strings.Cut(strings.TrimSpace(a.output()), "from the queue ")
	c, err := client.Dial(client.Options{HostPort: l.server.address, Logger: silentLog{}})
	fleetMust(t, err)
	defer c.Close()
	later := sdk.New(c, "later", sdk.Options{})
	later.RegisterWorkflowWithOptions(func(ctx workflow.Context) error {
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: queue, ScheduleToCloseTimeout: time.Minute})
		return workflow.ExecuteActivity(ctx, "attempt", map[string]int{"protocol": 99}).Get(ctx, nil)
	}, workflow.RegisterOptions{Name: "later"})
	fleetMust(t, later.Start())
	defer later.Stop()
	run, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "later"}, "later")
	fleetMust(t, err)
	if err := run.Get(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "the worker a speaks version 2") {
		t.Errorf("the workflow ended with %v", err)
	}
	a.says("install the same ralph-fanout on both")
}
