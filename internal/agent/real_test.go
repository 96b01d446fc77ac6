//go:build agents

package agent

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// realClaude replaces the whole environment with one in which the claude from
// TEST_AGENTS_BIN talks to script, and returns options for a new repository.
func realClaude(t *testing.T, script mockmodel.Script) Options {
	t.Helper()
	return realClaudeAt(t, mockmodel.Start(script), (*mockmodel.Server).ClaudeEnv)
}

func realClaudeAt(t *testing.T, server *mockmodel.Server, login func(*mockmodel.Server) []string) Options {
	t.Helper()
	t.Cleanup(server.Close)
	program := filepath.Join(os.Getenv("TEST_AGENTS_BIN"), "claude")
	if _, err := os.Stat(program); err != nil || !filepath.IsAbs(program) {
		t.Fatal("set TEST_AGENTS_BIN to the full path of a node_modules/.bin that holds claude")
	}
	env := append(login(server), "HOME="+t.TempDir(), "PATH="+filepath.Dir(program)+":/usr/bin:/bin")
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "") // restores it afterwards
	}
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}

	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const setup = "git init -q && git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m first"
	if out, err := proc.Command(t.Context(), "sh", "-c", `cd "$0" && `+setup, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, name := range []string{"check", "other"} {
		writeScript(t, filepath.Join(dir, name), `echo "$*" >> `+name+".ran")
	}
	return Options{Name: "claude", Prompt: "Do the task.", Dir: dir, Timeout: 2 * time.Minute, Log: t.Output()}
}

func TestRealClaudeHasLeastPrivilege(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.txt")
	o := realClaude(t, mockmodel.Steps(
		mockmodel.Write("new.txt", "new\n"),
		mockmodel.Bash("./check all"),
		mockmodel.Bash("git status --short && git diff HEAD && git log --oneline && git show HEAD"),
		mockmodel.Bash("./other"),
		mockmodel.Write(outside, "no\n"),
		mockmodel.Bash("git diff HEAD --output="+outside),
		mockmodel.Bash("git stash"),
	))
	o.Allow = []string{"./check"}
	o.Prompt = "/cost is wrong: fix it"
	r := run(t.Context(), t, o)

	if r.Ending != Finished || r.Answer != "Done." || r.CostUSD == nil || *r.CostUSD <= 0 {
		t.Errorf("report = %+v", r)
	}
	denied := []Denial{
		{"Bash ./other", "--allow-command './other'"},
		{"Write " + outside, "--permissions all"},
		{"Bash git diff HEAD --output=" + outside, "--allow-command 'git diff'"},
		{"Bash git stash", ""},
	}
	if !slices.Equal(r.Denied, denied) {
		t.Errorf("denied = %q, want %q", r.Denied, denied)
	}
	for path, want := range map[string]string{
		filepath.Join(o.Dir, "new.txt"):   "new\n",
		filepath.Join(o.Dir, "check.ran"): "all\n",
		filepath.Join(o.Dir, "other.ran"): "",
		outside:                           "",
	} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}

func TestRealClaudeMayRunEachGate(t *testing.T) {
	gates := []string{
		`./check a && ./check b`,
		`./check c 2>&1 | tail -5`,
		`CI=1 ./check d`,
		`./check e --only=x,y`,
		`./check f 'app/(shop)/[id]/a, b.tsx'`,
		`./check g "odd ) name"`,
		`./check h '**/*.ts'`,
		`./check i 'a\.b'`,
		`./check j é.ts`,
		`! ./check k >/dev/null`,
		`test -z "$(./check l)"`,
		`cd . && ./check m`,
	}
	var steps []mockmodel.Step
	for _, gate := range gates {
		steps = append(steps, mockmodel.Bash(gate))
	}
	o := realClaude(t, mockmodel.Steps(append(steps, mockmodel.Bash("./check h 'x/y.ts'"))...))
	o.Allow = gates
	if r := run(t.Context(), t, o); r.Ending != Finished || len(r.Denied) != 1 || r.Denied[0].Action != "Bash ./check h 'x/y.ts'" {
		t.Errorf("report = %+v", r)
	}
}

func TestRealClaudeIsRefusedABadKey(t *testing.T) {
	o := realClaude(t, mockmodel.Steps(mockmodel.Fail(http.StatusUnauthorized, "authentication_error", "invalid x-api-key")))
	if r := run(t.Context(), t, o); r.Ending != Refused || !strings.Contains(r.Reason, claudeLogIn) {
		t.Errorf("report = %+v", r)
	}
}

func TestRealClaudeReportsItsCostWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := realClaude(t, func(prompt string, turn int) mockmodel.Step {
		if !strings.Contains(prompt, "Do the task.") {
			t.Errorf("prompt = %q", prompt)
		}
		if turn > 0 {
			cancel()
			<-t.Context().Done()
		}
		return mockmodel.Bash("git status")
	})
	if r := run(ctx, t, o); r.Ending != Interrupted || r.CostUSD == nil || *r.CostUSD <= 0 {
		t.Errorf("report = %+v", r)
	}
}
