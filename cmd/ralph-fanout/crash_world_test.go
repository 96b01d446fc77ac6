package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A world is one scenario's repository, with a HOME and a PATH of its own.
type world struct {
	scenario
	t          *testing.T
	work, repo string
	env        []string
	// output is what all its processes printed, and kills how many were killed.
	output string
	kills  int
}

func newWorld(t *testing.T, s scenario, tools string) *world {
	t.Helper()
	work := t.TempDir()
	w := &world{scenario: s, t: t, work: work, repo: filepath.Join(work, "repo")}
	model, err := filepath.Abs(filepath.Join("..", "..", "testdata", "bin", "scripted-claude"))
	w.must(err)
	// Each gate fails on the file that the proof breaks, which is no agent's work.
	files := strings.Replace(s.files, "-- gate --\n", "-- gate --\n! grep -rqs 'broke this file' src || exit 1\n", 1)
	w.must(txtar.Write(txtar.Parse([]byte(files+"-- .gitconfig --\n[user]\nname = test\nemail = test@example.com\n")), work))
	bin, product := filepath.Join(work, "bin"), filepath.SplitList(os.Getenv("PATH"))[0]
	w.must(errors.Join(os.Mkdir(bin, 0o755), os.Symlink(model, filepath.Join(bin, "claude"))))
	w.env = []string{"HOME=" + work, "WORK=" + work, "TMPDIR=" + work, "PATH=" + bin + ":" + product + ":" + tools, "GIT_CONFIG_NOSYSTEM=1", raceOptions}
	w.sh("git init -q -b main && git add -A && git commit -q -m start\n"+s.prepare, crashFlags...)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("output:\n%s\nlog:\n%s", w.output, w.read(filepath.Join(work, "log")))
		}
	})
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) read(path string) string {
	content, _ := os.ReadFile(path) // absent is empty, which the checks notice
	return string(content)
}

func (w *world) run(env string, args ...string) (string, *os.ProcessState) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = w.repo, append(slices.Clone(w.env), env)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		w.t.Fatalf("%s: %v\n%s", args, err, out)
	}
	return string(out), cmd.ProcessState
}

func (w *world) sh(script string, args ...string) string {
	w.t.Helper()
	out, ended := w.run("LC_ALL=C", append([]string{"/bin/sh", "-ec", script, "sh"}, args...)...)
	if !ended.Success() {
		w.t.Fatalf("%s: %s\n%s", script, ended, out)
	}
	return out
}

// drive gives the scenario's command, and reports whether it was killed.
func (w *world) drive(env string) bool {
	w.t.Helper()
	out, ended := w.run(env, slices.Concat([]string{"ralph-fanout"}, w.args, []string{"--branch", crashBranch})...)
	w.output += fmt.Sprintf("--- %s: %s\n%s", env, ended, out)
	if ended.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		w.kills++
		return true
	}
	if ended.ExitCode() != int(w.exit) {
		w.t.Fatalf("the run ended with %s", ended)
	}
	return false
}

// state is what `status` shows, read without the delay of starting it; nil before the first record.
func (w *world) state() *state.Run {
	w.t.Helper()
	store := state.Store(filepath.Join(w.repo, ".git", "ralph-fanout"))
	runs, err := store.List()
	if w.must(err); len(runs) == 0 {
		return nil
	}
	r, err := store.Read(runs[0])
	w.must(err)
	return r
}

// survive gives the command once per kill, and then until it ends.
func (w *world) survive(kills []kill) {
	for _, k := range kills {
		if !w.drive("CRASH_AT=" + k.String()) {
			w.check()
			return
		}
		r := w.state()
		if r != nil && r.State != state.Interrupted && r.State != state.Finished {
			w.t.Errorf("after a kill at %s the run is %s", k, r.State)
		}
		if w.over != nil && w.over(r) {
			w.args = []string{"resume"}
		}
	}
	w.drive("CRASH_AT=")
	w.check()
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (w *world) check() {
	w.checkRecords()
	w.checkAgents()
	w.equal("the branch's files", strings.Join(strings.Fields(w.sh("git grep . "+crashBranch+" -- src | cut -d: -f2- | sort")), " "), w.tree)
	w.equal("the checkout", w.sh("git status --porcelain"), w.status)
	w.equal("litter", w.sh(`find .git -name '*.lock' ! -name worktrees.lock ! -path '.git/worktrees/*' -o -path '.git/ralph-fanout/tmp/*'`), "")
	w.equal("warnings", regexp.MustCompile(`(?m)^warning:.*`).FindAllString(w.output, -1), []string{})
	w.sh("ralph-fanout clean " + w.clean)
	w.equal("left by clean", w.sh("git for-each-ref refs/ralph-fanout; git worktree list | sed 1d; find .git $HOME -path '*/ralph-fanout/*'"), "")
}

// checkRecords compares the journal, the PRD and progress.txt with git.
func (w *world) checkRecords() {
	r, progress := w.state(), w.read(filepath.Join(w.repo, "progress.txt"))
	w.equal("the run", r.State, state.Finished)
	w.equal("the tip", r.Tip+"\n", w.sh("git rev-parse "+crashBranch))
	states, landed := map[string]state.UnitState{}, []string{}
	for _, u := range r.Units {
		switch states[u.ID] = u.State; u.State {
		case state.Landed:
			landed = append(landed, u.ID+" "+u.Commit+"\n")
			w.equal(u.ID+"'s attempts", u.Attempts, w.attempts)
			if u.Kind == state.Story && !strings.Contains(progress, u.Commit[:10]) {
				w.t.Errorf("progress.txt lacks the commit of %s", u.ID)
			}
		case state.Failed:
			w.equal(u.ID+"'s attempts", u.Attempts, crashAttempts)
			w.equal(u.ID+"'s work has a ref", w.sh("git for-each-ref --points-at "+u.Commit) != "", true)
			// A retry gives one set of attempts, however often it is killed.
			failures := slices.DeleteFunc(slices.Clone(u.History), func(a state.Attempt) bool { return a.Outcome != worker.Failed })
			if len(failures) > 2*crashAttempts {
				w.t.Errorf("%s failed %d times", u.ID, len(failures))
			}
		}
	}
	w.equal("the units", states, w.units)
	w.equal("the commits", w.sh("git log --format='%(trailers:key=Ralph-Unit,valueonly,separator=%x2C) %H' main.."+crashBranch+" | sort"), strings.Join(landed, ""))
	entries := strings.Fields(w.sh(`sed -n 's/^## .* - //p' progress.txt | sort`))
	if w.again {
		entries = slices.Compact(entries)
	}
	w.equal("progress.txt", entries, w.entries)
	if content := w.read(filepath.Join(w.repo, "prd.json")); content != "" {
		parsed, err := prd.Parse([]byte(content))
		w.must(err)
		for _, story := range parsed.Stories {
			w.equal(story.ID+"'s mark", story.Done, states[story.ID] == state.Landed)
		}
	}
}

// checkAgents reads from the scripts' log that nothing was paid for twice.
func (w *world) checkAgents() {
	passed, edited := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(w.read(filepath.Join(w.work, "log"))) {
		switch event, unit, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case event == "pass", event == "resolve":
			passed[unit] = event == "pass"
		case event == "start" && passed[unit]:
			w.t.Errorf("%s had passed and was given to an agent again", unit)
		case event == "edit" && edited[unit]:
			w.t.Errorf("%s lost its first edit", unit)
		case event == "edit":
			edited[unit] = true
		case event == "blind":
			w.t.Errorf("%s did not see the work that it depends on", unit)
		}
	}
}
