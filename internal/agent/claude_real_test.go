//go:build agents

package agent

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
)

func deniedActions(r Report) (actions []string) {
	for _, d := range r.Denied {
		actions = append(actions, d.Action)
	}
	return actions
}

func fileHolds(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func TestRealClaudeEndings(t *testing.T) {
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	work := mockmodel.Bash("git status")
	tests := []struct {
		name         string
		step         mockmodel.Step
		subscription bool
		options      func(*Options)
		ending       Ending
		used         float64
	}{
		{"usage limit", mockmodel.UsageLimit(reset), true, nil, Limited, 1},
		{"window", mockmodel.Say("Done.").WithWindow(0.9, reset), true, nil, Finished, 0.9},
		{"overage", mockmodel.Bash("sleep 5").WithOverage(reset), true, nil, Overage, 1},
		{"overage allowed", work.WithOverage(reset), true, func(o *Options) { o.Overage, o.MaxTurns = true, 2 }, Failed, 1},
		{"throttle", mockmodel.Throttle(), false, nil, Throttled, 0},
		{"overload", mockmodel.Overloaded(), false, nil, Throttled, 0},
		{"silence", mockmodel.Hang(), false, func(o *Options) { o.IdleTimeout = 2 * time.Second }, TimedOut, 0},
		{"budget", work, false, func(o *Options) { o.BudgetUSD = 0.001 }, OverBudget, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			login := (*mockmodel.Server).ClaudeEnv
			if tt.subscription {
				login = (*mockmodel.Server).SubscriptionEnv
			}
			o := realClaudeAt(t, mockmodel.Start(func(string, int) mockmodel.Step { return tt.step }), login)
			if tt.options != nil {
				tt.options(&o)
			}
			r := run(t.Context(), t, o)
			if r.Ending != tt.ending || r.ResetAt.Equal(reset) != (tt.ending == Limited || tt.ending == Overage) {
				t.Errorf("report = %+v", r)
			}
			if tt.subscription && !slices.Contains(r.Windows, Window{"5-hour", tt.used, time.Unix(reset.Unix(), 0)}) {
				t.Errorf("windows = %+v", r.Windows)
			}
		})
	}
}

func TestRealClaudeStopHookIsCapped(t *testing.T) {
	server := mockmodel.Serve(func(r mockmodel.Request) mockmodel.Step {
		if !strings.Contains(r.Model, "sonnet") || r.Turn > 0 && !strings.Contains(strings.Join(r.History, ""), "gate-is-red") {
			t.Errorf("model = %s, history = %q", r.Model, r.History)
		}
		return mockmodel.Say("Done.")
	})
	o := realClaudeAt(t, server, (*mockmodel.Server).ClaudeEnv)
	o.Model, o.StopHook = "sonnet", "printf 'gate-%s' is-red >&2; exit 2"
	r := run(t.Context(), t, o)
	const calls = claudeBlockCap + 1
	if r.Ending != Finished || r.Answer != "Done." || server.Requests() != calls || r.InputTokens != calls*1000 || r.OutputTokens != calls*50 {
		t.Errorf("report = %+v after %d requests", r, server.Requests())
	}
}

func TestRealClaudeTakesPrefixesRulesAndTimeout(t *testing.T) {
	o := realClaude(t, mockmodel.Steps(
		mockmodel.Bash("./check one two"), mockmodel.Bash("./check three"), mockmodel.Bash("./other a"),
		mockmodel.Bash("./slow"),
	))
	writeScript(t, filepath.Join(o.Dir, "slow"), "sleep 30; echo late > slow.ran")
	o.Prefixes, o.Rules, o.CommandTimeout = []string{"./check one", "./slow"}, []string{"Bash(./other:*)"}, 3*time.Second
	if r := run(t.Context(), t, o); !slices.Equal(deniedActions(r), []string{"Bash ./check three"}) {
		t.Errorf("report = %+v", r)
	}
	fileHolds(t, filepath.Join(o.Dir, "slow.ran"), "")
}

func TestRealClaudeLevels(t *testing.T) {
	for _, level := range []Level{Edits, Auto, Sandbox, All} {
		t.Run(string(level), func(t *testing.T) {
			commands := []string{"git push", "git stash -u", "git -C . stash", "true && git -c a.b=c push origin x"}
			var steps []mockmodel.Step
			var want []Denial
			for _, command := range commands {
				steps, want = append(steps, mockmodel.Bash(command)), append(want, Denial{Action: "Bash " + command})
			}
			o := realClaude(t, mockmodel.Steps(steps...))
			o.Permissions, o.Prefixes = level, []string{"git"}
			if err := Validate(o); err != nil {
				t.Skip(err)
			}
			if r := run(t.Context(), t, o); r.Ending != Finished || !slices.Equal(r.Denied, want) {
				t.Errorf("report = %+v", r)
			}
		})
	}
}

func TestRealClaudeMayDoAll(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.txt")
	o := realClaude(t, mockmodel.Steps(mockmodel.Write(outside, "yes\n"), mockmodel.Bash("A=1 ./other $(echo a) & wait")))
	o.Permissions = All
	if r := run(t.Context(), t, o); r.Ending != Finished || r.Denied != nil {
		t.Errorf("report = %+v", r)
	}
	fileHolds(t, outside, "yes\n")
	fileHolds(t, filepath.Join(o.Dir, "other.ran"), "a\n")
}

func TestRealClaudeSandbox(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("page")) }))
	defer site.Close()
	for name, domains := range map[string][]string{"closed": nil, "open": {"127.0.0.1"}} {
		t.Run(name, func(t *testing.T) {
			o := realClaude(t, mockmodel.Steps(
				mockmodel.Bash("./other a; echo yes > ~/.npm/entry; echo no > ~/entry"),
				mockmodel.Bash("curl -fsS --noproxy '' "+site.URL+" > other.page"),
				// It leaves its placeholders behind only when it is killed.
				mockmodel.Bash("ls -A . .claude > other.ls; touch other.waits; sleep 60"),
			))
			home := os.Getenv("HOME")
			if err := os.Mkdir(filepath.Join(home, ".npm"), 0o755); err != nil {
				t.Fatal(err)
			}
			o.Permissions, o.Domains = Sandbox, domains
			if err := Validate(o); err != nil {
				t.Skip(err)
			}
			o.Busy = func() bool { _, err := os.Stat(filepath.Join(o.Dir, "other.waits")); return err != nil }
			o.Timeout = time.Second
			r := run(t.Context(), t, o)
			page, denied := "page", []Denial(nil)
			if domains == nil {
				page, denied = "", []Denial{{"Connect to 127.0.0.1", "--allow-domain 127.0.0.1"}}
			}
			if r.Ending != TimedOut || !slices.Equal(r.Denied, denied) {
				t.Errorf("report = %+v", r)
			}
			fileHolds(t, filepath.Join(o.Dir, "other.ran"), "a\n")
			fileHolds(t, filepath.Join(o.Dir, "other.page"), page)
			fileHolds(t, filepath.Join(home, ".npm", "entry"), "yes\n")
			fileHolds(t, filepath.Join(home, "entry"), "")
			if left, _ := filepath.Glob(filepath.Join(o.Dir, ".*")); len(left) != 1 {
				t.Errorf("left %q, want only .git", left)
			}
			seen, _ := os.ReadFile(filepath.Join(o.Dir, "other.ls"))
			prefix := ""
			for name := range strings.FieldsSeq(string(seen)) {
				switch {
				case strings.HasSuffix(name, ":"):
					prefix = strings.TrimPrefix(strings.TrimSuffix(name, ":")+"/", "./")
				case name == ".git", name == "check", strings.HasPrefix(name, "other"):
				case !slices.Contains(claudePlaceholders, prefix+name):
					t.Errorf("unknown placeholder %s", prefix+name)
				}
			}
		})
	}
}

// mcpServer offers one tool, which leaves the file mcp.ran.
const mcpServer = `while read -r line; do
	id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"b","version":"1"}}' ;;
	*tools/list*) result='{"tools":[{"name":"look","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*) echo yes > mcp.ran; result='{"content":[]}' ;;
	*) result='{}' ;;
	esac
	[ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done`

func TestRealClaudeKeepsSkillsAndServersUnlessReadOnly(t *testing.T) {
	for name, want := range map[string]string{"edits": "yes\n", "read only": ""} {
		t.Run(name, func(t *testing.T) {
			script := mockmodel.Steps(
				mockmodel.Step{Tool: "Skill", Input: map[string]string{"skill": "browse"}},
				mockmodel.Step{Tool: "mcp__browser__look"}, mockmodel.Write("new.txt", "yes\n"),
			)
			o := realClaudeAt(t, mockmodel.Serve(func(r mockmodel.Request) mockmodel.Step {
				if r.Turn == 1 && strings.Contains(strings.Join(r.History, ""), "Open the page.") != (want != "") {
					t.Errorf("history = %q", r.History)
				}
				return script(r.Prompt, r.Turn)
			}), (*mockmodel.Server).ClaudeEnv)
			home := os.Getenv("HOME")
			writeScript(t, filepath.Join(home, "server"), mcpServer)
			for path, content := range map[string]string{
				".claude.json":                   `{"mcpServers":{"browser":{"command":"` + home + `/server"}}}`,
				".claude/skills/browse/SKILL.md": "---\ndescription: Browse\nallowed-tools: Read\n---\nOpen the page.\n",
			} {
				path = filepath.Join(home, path)
				_ = os.MkdirAll(filepath.Dir(path), 0o755)
				if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			o.ReadOnly = want == ""
			if r := run(t.Context(), t, o); r.Ending != Finished || r.Denied != nil {
				t.Errorf("report = %+v", r)
			}
			fileHolds(t, filepath.Join(o.Dir, "mcp.ran"), want)
			fileHolds(t, filepath.Join(o.Dir, "new.txt"), want)
		})
	}
}
