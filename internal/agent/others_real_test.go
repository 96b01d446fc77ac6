//go:build agents

package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
)

// realCLI is realClaude for any CLI, with a check script outside the worktree.
func realCLI(t *testing.T, name string, steps ...mockmodel.Step) Options {
	t.Helper()
	return realCLIAt(t, name, mockmodel.Start(mockmodel.Steps(steps...)))
}

func realCLIAt(t *testing.T, name string, server *mockmodel.Server) Options {
	t.Helper()
	home, temp := t.TempDir(), t.TempDir()
	o := realClaudeAt(t, server, func(s *mockmodel.Server) []string {
		env, err := s.Setup(name, home)
		if err != nil {
			t.Fatal(err)
		}
		return append(env, "TMPDIR="+temp, "MOCK_URL="+s.URL())
	})
	t.Setenv("HOME", home)
	o.Name = name
	return o
}

// outsideCheck is like the check script: it lives, and writes, in the temp folder.
func outsideCheck(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "check")
	writeScript(t, path, `echo ran >> "$0.ran"`)
	return path
}

func TestRealCLIsKeepToTheirRules(t *testing.T) {
	for name, outsideFlag := range map[string]string{"gemini": "--allow-command 'mv'", "opencode": "--permissions all"} {
		t.Run(name, func(t *testing.T) {
			check, outside := outsideCheck(t), filepath.Join(t.TempDir(), "outside.txt")
			const gate = `./check 'a (b)' && CI=1 ./check '*.ts'`
			o := realCLI(t, name,
				mockmodel.Write("old.txt", "new\n"),
				mockmodel.Bash("mkdir -p d && mv old.txt d/new.txt"),
				mockmodel.Bash(check+" 2>&1 | tail -5"),
				mockmodel.Bash(gate),
				mockmodel.Bash("./other"),
				mockmodel.Bash("mv other "+outside),
				mockmodel.Bash("echo no > "+outside),
				mockmodel.Bash("git -C . stash"),
			)
			o.Allow, o.Prefixes, o.Prompt = []string{check, gate}, []string{"git"}, "/about is wrong: fix it"
			r := run(t.Context(), t, o)
			if r.Ending != Finished || r.Answer != "Done." || r.InputTokens != 9000 || r.OutputTokens != 450 || (r.CostUSD != nil) != TraitsOf(name).Cost {
				t.Errorf("report = %+v", r)
			}
			denied := []Denial{
				{"Bash ./other", "--allow-command './other'"},
				{"Bash mv other " + outside, outsideFlag},
				{"Bash echo no > " + outside, "--permissions all"},
				{"Bash git -C . stash", ""},
			}
			if !slices.Equal(r.Denied, denied) {
				t.Errorf("denied = %q, want %q", r.Denied, denied)
			}
			fileHolds(t, filepath.Join(o.Dir, "d/new.txt"), "new\n")
			fileHolds(t, filepath.Join(o.Dir, "check.ran"), "a (b)\n*.ts\n")
			fileHolds(t, check+".ran", "ran\n")
			fileHolds(t, filepath.Join(o.Dir, "other.ran"), "")
			fileHolds(t, outside, "")
		})
	}
}

func TestRealCodexKeepsToItsSandbox(t *testing.T) {
	check := outsideCheck(t)
	// codex may print no event for a command that its sandbox stops at once.
	const add = "sleep 1; git add new.txt"
	const listen = `sleep 1; node -e "require('net').createServer().listen(0, '127.0.0.1', process.exit)" && echo yes > listened`
	const push = "git push $MOCK_URL/repo HEAD"
	steps := []mockmodel.Step{
		mockmodel.Write("new.txt", "new\n"), mockmodel.Bash(check), mockmodel.Bash(listen),
		mockmodel.Bash(add), mockmodel.Bash(push),
	}
	denied := []Denial{{"Bash " + listen, "--permissions edits"}, {"Bash " + add, "--permissions all"}, {"Bash " + push, ""}}
	for level, denied := range map[Level][]Denial{Sandbox: denied, Edits: denied[1:], All: denied[2:]} {
		t.Run(string(level), func(t *testing.T) {
			_ = os.Remove(check + ".ran")
			o := realCLI(t, "codex", steps...)
			o.Permissions = level
			r := run(t.Context(), t, o)
			if r.Ending != Finished || r.Answer != "Done." || r.InputTokens != 6000 || r.CostUSD != nil || !slices.Equal(r.Denied, denied) {
				t.Errorf("report = %+v, want denials %q", r, denied)
			}
			fileHolds(t, filepath.Join(o.Dir, "new.txt"), "new\n")
			fileHolds(t, check+".ran", "ran\n")
			if level != Sandbox {
				fileHolds(t, filepath.Join(o.Dir, "listened"), "yes\n")
			}
		})
	}
}

func TestRealCLIsOnlyRead(t *testing.T) {
	for _, name := range []string{"codex", "gemini", "opencode"} {
		t.Run(name, func(t *testing.T) {
			o := realCLI(t, name, mockmodel.Write("new.txt", "new\n"), mockmodel.Bash("./check"))
			o.ReadOnly, o.Permissions, o.Allow = true, All, []string{"./check"}
			if r := run(t.Context(), t, o); r.Ending != Finished {
				t.Errorf("report = %+v", r)
			}
			fileHolds(t, filepath.Join(o.Dir, "new.txt"), "")
			fileHolds(t, filepath.Join(o.Dir, "check.ran"), "")
		})
	}
}

func TestRealCodexFailures(t *testing.T) {
	reset := time.Now().Add(50 * time.Hour).Truncate(time.Minute)
	t.Run("usage limit", func(t *testing.T) {
		r := run(t.Context(), t, realCLI(t, "codex", mockmodel.UsageLimit(reset)))
		if r.Ending != Limited || !r.ResetAt.Equal(reset) {
			t.Errorf("report = %+v, want a reset at %v", r, reset)
		}
	})
	t.Run("bad key", func(t *testing.T) {
		r := run(t.Context(), t, realCLI(t, "codex", mockmodel.BadKey()))
		if r.Ending != Refused || !strings.Contains(r.Reason, codexLogIn) {
			t.Errorf("report = %+v", r)
		}
	})
}
