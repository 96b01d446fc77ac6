//go:build workloads

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

const godsCodemod = "gofmt -r 'interface{} -> any' -w {file}"

// Linking the tests takes most of the time, so only one migration runs them. The compiler finds every fault of the codemod's.
const godsVet, godsVetAndTest = "go vet ./{dir}", "go vet ./{dir} && go test ./{dir}"

func godsArgs(gate string, more ...string) []string {
	return append([]string{"**/*.go", "--grep", `interface\{\}`, "--canary", "3", "-j", "8", "--attempts", "1", "--gate", gate}, more...)
}

// godsModel renames the variable that hides the type, and so succeeds only if
// it starts from the codemod's edits and is told their errors.
const godsModel = `echo "$RALPH_FILE" >> "$WORK/calls"
grep -q 'any is not a type\|any (.*) is not a type' || { echo FAIL: no errors in the prompt; exit; }
perl -pi -e 's/\bany\b(?= :?=| !=|, (true|false)\))/found/g' "$RALPH_FILE"
`

func TestWorkloadGo(t *testing.T) {
	w := newWorkload(t, "gods.sh")
	status := w.migrate(1, godsArgs(godsVetAndTest, "--agent-cmd", godsCodemod)...)
	w.expect(status, "gods.expected.tsv")
	const want = "a94f25439bc7057cf02c070b7eb40a0bd5feef31"
	if tree := w.run(0, "git", "rev-parse", status.Branch+"^{tree}"); tree != want {
		t.Errorf("the branch's tree is %s, want %s", tree, want)
	}

	// The same work again, on another branch, finds the worktrees and Go's caches warm.
	var hard []string
	for _, u := range status.Units {
		if u.State == state.Failed {
			hard = append(hard, u.ID)
		}
	}
	calls := w.scriptClaude(godsModel)
	cheapest := w.migrate(0, godsArgs(godsVet, "--codemod", godsCodemod, "--agent", "claude", "-p", "Use any in {file}.", "--branch", "cheapest")...)
	if called := w.run(0, "sort", calls); len(hard) != 8 || called != strings.Join(hard, "\n") {
		t.Errorf("the model was called for\n%s\nwant once for each of %q", called, hard)
	}
	if changed := w.run(0, "git", "diff", "--name-only", status.Branch, "cheapest"); changed != strings.Join(hard, "\n") {
		t.Errorf("the branches differ in\n%s\nwant %q", changed, hard)
	}
	if rungs := map[string]int{"codemod": 70, "claude": 8}; !maps.Equal(cheapest.Rungs, rungs) {
		t.Errorf("finished by %v, want %v", cheapest.Rungs, rungs)
	}
}

func TestWorkloadGoStopsAtItsCanaries(t *testing.T) {
	w := newWorkload(t, "gods.sh", "1.17")
	status := w.migrate(3, godsArgs(godsVet, "--agent-cmd", godsCodemod)...)
	counts := map[state.UnitState]int{}
	for _, u := range status.Units {
		counts[u.State]++
	}
	if status.PauseReason == nil || *status.PauseReason != "canary" || counts[state.Failed] != 3 || counts[state.Pending] != 76 {
		t.Errorf("the run is %s with %v, want a canary pause with 3 failed and 76 pending", status.State, counts)
	}
	if commits := w.run(0, "git", "rev-list", "--count", "--branches"); commits != "1" {
		t.Errorf("the branches have %s commits, want only the first", commits)
	}
}

func TestWorkloadReact(t *testing.T) {
	if os.Getenv("TEST_REACT_WORKLOAD") != "1" {
		t.Skip("takes 14 minutes of CPU; set TEST_REACT_WORKLOAD=1 and pass -timeout 1h")
	}
	w := newWorkload(t, "reactstrap.sh")
	w.expectOrder("src/*.js", "reactstrap.graph.json", "7 of 108")
	status := w.migrate(1, "src/*.js", "--canary", "0", "-j", "4", "--attempts", "1", "--agent-cmd", "tools/agent-ts.sh {file}",
		"--gate", "node_modules/.bin/tsc", "--gate", "node_modules/.bin/jest --passWithNoTests src/__tests__/{stem}.spec.js")
	w.expect(status, "reactstrap.expected.tsv")
}

// A workload is a scratch repository made by a script in ../shared/workloads.
type workload struct {
	t           *testing.T
	shared, dir string
	env         []string
}

func newWorkload(t *testing.T, script string, args ...string) *workload {
	t.Helper()
	shared, err := filepath.Abs(filepath.Join("..", "..", "..", "shared", "workloads"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(shared); err != nil {
		t.Skip("../shared/workloads is absent")
	}
	// The script needs this machine's package settings; the migration gets none.
	w := &workload{t: t, shared: shared, dir: t.TempDir(), env: os.Environ()}
	w.run(0, "bash", append([]string{filepath.Join(shared, script), "repo"}, args...)...)
	w.dir = filepath.Join(w.dir, "repo")

	// Go's telemetry may write to HOME after the command has ended.
	home := t.TempDir()
	cache := w.run(0, "go", "env", "GOCACHE")
	w.env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GOCACHE=" + cache, "GOPROXY=off",
		"CGO_ENABLED=0", "GOFLAGS=-trimpath"} // so that the worktrees share what is compiled
	w.run(0, "go", "telemetry", "off")
	return w
}

// scriptClaude leaves the scripted claude, running model, as the only agent on
// PATH. It returns the path of $WORK/calls.
func (w *workload) scriptClaude(model string) string {
	w.t.Helper()
	work, tools := w.t.TempDir(), toolDir(w.t)
	claude, err := filepath.Abs(filepath.Join("..", "..", "testdata", "bin", "scripted-claude"))
	if err = errors.Join(err, os.Symlink(claude, filepath.Join(tools, "claude")), os.WriteFile(filepath.Join(work, "model.sh"), []byte(model), 0o644)); err != nil {
		w.t.Fatal(err)
	}
	product := filepath.SplitList(os.Getenv("PATH"))[0]
	w.env = append(w.env, "WORK="+work, "PATH="+product+":"+tools+":"+filepath.Join(w.run(0, "go", "env", "GOROOT"), "bin"))
	return filepath.Join(work, "calls")
}

// run returns the output of a command that must exit with code.
func (w *workload) run(code int, name string, args ...string) string {
	w.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(w.t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.dir, w.env, &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		w.t.Fatalf("%s %q: %v, want exit %d\n%s%s", name, args, err, code, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (w *workload) migrate(code int, args ...string) view.Status {
	w.t.Helper()
	w.run(code, "ralph-fanout", append([]string{"migrate"}, args...)...)
	var status view.Status
	if err := json.Unmarshal([]byte(w.run(0, "ralph-fanout", "status", "--json")), &status); err != nil {
		w.t.Fatal(err)
	}
	return status
}

// expect compares the units' states with a table of ids and states.
func (w *workload) expect(status view.Status, table string) {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.shared, table))
	if err != nil {
		w.t.Fatal(err)
	}
	want := strings.Split(strings.TrimSpace(string(content)), "\n")
	if len(status.Units) != len(want) {
		w.t.Errorf("%d units, want %d", len(status.Units), len(want))
	}
	for _, u := range status.Units {
		if !slices.Contains(want, fmt.Sprintf("%s\t%s", u.ID, u.State)) {
			w.t.Errorf("%s is %s, unlike in %s: %s", u.ID, u.State, table, u.Reason)
		}
	}
}
