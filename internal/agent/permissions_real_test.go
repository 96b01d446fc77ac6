//go:build agents

package agent

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func TestRealCLIsKeepToTheUsersDenials(t *testing.T) {
	for _, name := range []string{"claude", "gemini", "opencode"} {
		t.Run(name, func(t *testing.T) {
			o := realCLI(t, name,
				mockmodel.Bash("./other drop all"), mockmodel.Bash("true && ./other reset"), mockmodel.Bash("./other list"), mockmodel.Bash("./check own"))
			checkout := t.TempDir()
			writeFiles(t, checkout, map[string]string{
				".claude/settings.json":       `{"permissions": {"allow": ["Bash(./other:*)"], "deny": ["Bash(./other drop:*)"]}}`,
				".claude/settings.local.json": `{"permissions": {"ask": ["Bash(./other re*)"]}}`,
			})
			// Each CLI's own way to refuse a command that we allow.
			writeFiles(t, os.Getenv("HOME"), map[string]string{
				".claude/settings.json":          `{"permissions": {"ask": ["Bash(./check own)"]}}`,
				".config/opencode/opencode.json": `{"permission": {"bash": {"./check own": "deny"}}} // mine`,
				".gemini/policies/own.toml":      "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = './check own'\ndecision = 'deny'\npriority = 100\n",
			})
			var err error
			if o.Rules, o.Deny, err = UserRules(checkout); err != nil {
				t.Fatal(err)
			}
			o.Prefixes = []string{"./check"}
			r := run(t.Context(), t, o)
			if want := []Denial{{Action: "Bash ./other drop all"}, {Action: "Bash true && ./other reset"}}; len(r.Denied) != 3 || !slices.Equal(r.Denied[:2], want) {
				t.Errorf("report = %+v, want denials %q and the user's own", r, want)
			}
			fileHolds(t, filepath.Join(o.Dir, "other.ran"), "list\n")
			fileHolds(t, filepath.Join(o.Dir, "check.ran"), "")
		})
	}
}

// codex's rules are files that it reads by itself, from a project only if the user trusts it.
func TestRealCodexKeepsToTheUsersDenials(t *testing.T) {
	o := realCLI(t, "codex", mockmodel.Bash("./other drop"), mockmodel.Bash("./other reset"), mockmodel.Bash("./other list"))
	checkout, home := o.Dir, os.Getenv("HOME")
	o.Dir = filepath.Join(t.TempDir(), "slot")
	if out, err := proc.Command(t.Context(), "git", "-C", checkout, "worktree", "add", "-q", "--detach", o.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	writeScript(t, filepath.Join(o.Dir, "other"), `echo "$*" >> other.ran`)
	config, _ := os.ReadFile(filepath.Join(home, ".codex/config.toml"))
	writeFiles(t, home, map[string]string{
		".codex/config.toml":      fmt.Sprintf("%s\n[projects.%q]\ntrust_level = 'trusted'\n", config, checkout),
		".codex/rules/mine.rules": `prefix_rule(pattern=["./other", "reset"], decision="prompt")`,
	})
	writeFiles(t, o.Dir, map[string]string{".codex/rules/project.rules": `prefix_rule(pattern=["./other", "drop"], decision="forbidden")`})
	if r := run(t.Context(), t, o); r.Ending != Finished {
		t.Errorf("report = %+v", r)
	}
	fileHolds(t, filepath.Join(o.Dir, "other.ran"), "list\n")
}

func TestRealClaudeIsRefusedIfOld(t *testing.T) {
	old := filepath.Join(os.Getenv("TEST_AGENTS_BIN"), "../../old/node_modules/.bin")
	o := realClaude(t, mockmodel.Steps(mockmodel.Bash("./check")))
	t.Setenv("PATH", old+":"+os.Getenv("PATH"))
	o.Allow = []string{"./check"}
	if err := CheckVersion(t.Context(), "claude"); err == nil {
		t.Fatalf("the claude in %s passes doctor's check", old)
	}
	if r := run(t.Context(), t, o); r.Ending != Refused || !strings.Contains(r.Reason, "too old") {
		t.Errorf("report = %+v", r)
	}
}

func TestRealClaudeWritesToolSettingsUnderAllUnlessDenied(t *testing.T) {
	written := []string{".npmrc", ".vscode/settings.json", ".husky/pre-commit", ".cargo/config.toml"}
	steps := []mockmodel.Step{mockmodel.Bash("./other"), mockmodel.Bash("./check"), mockmodel.Write("keys/a", "x")}
	for _, name := range written {
		steps = append(steps, mockmodel.Write(name, "x"))
	}
	o := realClaude(t, mockmodel.Steps(steps...))
	writeFiles(t, os.Getenv("HOME"), map[string]string{".claude/settings.json": `{"permissions": {"ask": ["Bash(./check)"]}}`})
	o.Permissions, o.Deny = All, []string{"Bash(./other)", "Edit(/keys/**)"}
	if r := run(t.Context(), t, o); r.Ending != Finished {
		t.Errorf("report = %+v", r)
	}
	for _, name := range written {
		fileHolds(t, filepath.Join(o.Dir, name), "x")
	}
	for _, name := range []string{"other.ran", "check.ran", "keys/a"} {
		fileHolds(t, filepath.Join(o.Dir, name), "")
	}
}

func TestRealClaudeHasASubagentWithTheSameRules(t *testing.T) {
	o := realClaude(t, func(prompt string, turn int) mockmodel.Step {
		if strings.Contains(prompt, "Run both scripts.") {
			return mockmodel.Steps(mockmodel.Bash("./check sub"), mockmodel.Bash("./other"), mockmodel.Say("Ran one."))(prompt, turn)
		}
		input := map[string]string{"description": "Scripts", "prompt": "Run both scripts.", "subagent_type": "general-purpose"}
		return mockmodel.Steps(mockmodel.Step{Tool: "Agent", Input: input})(prompt, turn)
	})
	o.Allow = []string{"./check"}
	if r := run(t.Context(), t, o); r.Answer != "Done." || r.InputTokens != 5000 || !slices.Equal(deniedActions(r), []string{"Bash ./other"}) {
		t.Errorf("report = %+v", r)
	}
	fileHolds(t, filepath.Join(o.Dir, "check.ran"), "sub\n")
	fileHolds(t, filepath.Join(o.Dir, "other.ran"), "")
}

func TestRealClaudeIsNotIdleWhileItStreams(t *testing.T) {
	const idle = 2 * time.Second
	o := realClaude(t, mockmodel.Steps(mockmodel.Write("long.txt", "x")))
	mock := os.Getenv("ANTHROPIC_BASE_URL")
	var streaming atomic.Bool
	// This draws the mock's use of a tool out with blanks, to twice the limit.
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, err := http.Post(mock+r.URL.Path, "application/json", r.Body)
		if err != nil {
			t.Error(err)
			return
		}
		defer answer.Body.Close()
		body, _ := io.ReadAll(answer.Body)
		w.Header().Set("Content-Type", answer.Header.Get("Content-Type"))
		for event := range strings.SplitAfterSeq(string(body), "\n\n") {
			fmt.Fprint(w, event)
			if !strings.Contains(event, "input_json_delta") {
				continue
			}
			streaming.Store(true)
			for range 40 {
				fmt.Fprint(w, "event: content_block_delta\ndata: "+`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":" "}}`+"\n\n")
				_ = http.NewResponseController(w).Flush()
				time.Sleep(idle / 20)
			}
			streaming.Store(false)
		}
	}))
	defer slow.Close()
	t.Setenv("ANTHROPIC_BASE_URL", slow.URL)
	var raw bytes.Buffer
	o.IdleTimeout, o.Raw, o.Busy = idle, &raw, func() bool { return !streaming.Load() }
	if r := run(t.Context(), t, o); r.Ending != Finished {
		t.Errorf("report = %+v", r)
	}
	fileHolds(t, filepath.Join(o.Dir, "long.txt"), "x")
	if log := raw.String(); strings.Contains(log, "stream_event") || !strings.Contains(log, "long.txt") {
		t.Errorf("the raw log holds %s", log)
	}
}

func TestRealClaudeLosesItsStopHookWhenWeWarn(t *testing.T) {
	for name, warns := range map[string]bool{"settings.json": true, "other.json": false} {
		t.Run(name, func(t *testing.T) {
			o := realClaude(t, mockmodel.Steps())
			writeFiles(t, o.Dir, map[string]string{".claude/" + name: `{"disableAllHooks": true}`})
			o.StopHook = "./check"
			run(t.Context(), t, o)
			if _, err := os.Stat(filepath.Join(o.Dir, "check.ran")); (err != nil) != warns || (HooksWarning(o.Dir) != "") != warns {
				t.Errorf("the hook's file: %v; warning %q", err, HooksWarning(o.Dir))
			}
		})
	}
}
