package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

const anthropicCap = "You have reached your specified API usage limits. You will regain access on 2031-02-01 at 00:00 UTC."

var anthropicCapLifts = time.Date(2031, 2, 1, 0, 0, 0, 0, time.UTC)

func putFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// reportOf is what the named driver makes of a stream.
func reportOf(name, stream string) Report {
	c, _ := lookup(name)
	a := newAttempt(Options{Name: name}, func() {})
	defer a.removeScratch()
	d := c.newDriver(a)
	_, _ = d.spec().Stdout.Write([]byte(stream))
	return a.finish(d, proc.Exit{Code: 1}, "")
}

func TestErrorsAboutTheAccountCostNothing(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for name, stream := range map[string]string{
		"claude":   `{"type":"assistant","error":"unknown"}` + "\n" + `{"type":"result","is_error":true,"api_error_status":400,"result":"@"}`,
		"codex":    `{"type":"turn.failed","error":{"message":"@"}}`,
		"opencode": `{"type":"error","error":{"name":"APIError","data":{"statusCode":400,"message":"@"}}}`,
		"amp":      `{"type":"result","is_error":true,"error":"@"}`,
	} {
		for message, want := range map[string]Report{
			anthropicCap: {Ending: Limited, ResetAt: anthropicCapLifts},
			"You have reached your specified workspace API usage limits.": {Ending: Refused},
			"This organization has been disabled.":                        {Ending: Refused},
			"Something new":                                               {Ending: Failed, MayBeAgentFault: true},
			"prompt is too long":                                          {Ending: Failed},
		} {
			r := reportOf(name, strings.Replace(stream, "@", message, 1))
			if r.Ending != want.Ending || !r.ResetAt.Equal(want.ResetAt) || r.MayBeAgentFault != want.MayBeAgentFault || r.Incomplete {
				t.Errorf("%s, %q: report = %+v", name, message, r)
			}
		}
	}
}

func TestUsageComesFromTheSessionFiles(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a[b]")
	for _, name := range []string{"HOME", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(name, home)
	}
	const rollout = "sessions/2031/01/02/rollout-x-12345678-9.jsonl"
	for path, content := range map[string]string{
		rollout: `{"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":100,"output_tokens":1}}}}
{"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":250,"output_tokens":25}}}}
{"payload":{"type":"token_count","info":null}}
{"payload":{"type":"token_c`,
		"sessions/2031/01/02/rollout-y-another-run.jsonl": `{"payload":{"session_id":"another-run"}}
{"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":7,"output_tokens":7}}}}
`,
		"sessions/2031/01/02/rollout-y-subagent.jsonl": `{"payload":{"session_id":"12345678-9"}}
{"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":50,"output_tokens":5}}}}
`,
		".gemini/tmp/p/chats/session-x-12345678.jsonl": `{"id":"a","tokens":null}
{"id":"a","tokens":{"input":100,"output":5,"total":110}}
{"id":"a","tokens":{"input":100,"output":5,"total":110},"toolCalls":[]}
`,
		".gemini/tmp/p/chats/12345678-9/subagent.jsonl": `{"id":"b","tokens":{"input":200,"output":20,"total":220}}` + "\n",
	} {
		putFile(t, filepath.Join(home, path), content)
	}
	for name, stream := range map[string]string{"codex": `{"type":"thread.started","thread_id":"12345678-9"}`, "gemini": `{"type":"init","session_id":"12345678-9"}`} {
		if r := reportOf(name, stream); r.InputTokens != 300 || r.OutputTokens != 30 || !r.Incomplete {
			t.Errorf("%s: report = %+v", name, r)
		}
	}
	if _, err := os.Stat(filepath.Join(home, rollout)); err == nil {
		t.Error("codex's session is still there")
	}
	const blind = `{"type":"item.started","item":{"type":"command_execution"}}` + "\n" + `{"type":"turn.failed"}`
	if r := reportOf("codex", blind); !r.Incomplete {
		t.Errorf("without a session file, report = %+v", r)
	}
}

func TestClaudePayerReadsItsSettings(t *testing.T) {
	for _, name := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "")
	}
	user, root := t.TempDir(), t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", user)
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
	for _, tt := range []struct{ key, user, project, want string }{
		{"", "\ufeff" + `{"env":{"ANTHROPIC_API_KEY":"dummy"}}`, "", "ANTHROPIC_API_KEY, set in " + user},
		{"dummy", `{"env":{"ANTHROPIC_API_KEY":""}}`, "", "the subscription"},
		{"", `{"apiKeyHelper":"echo dummy"}`, "", "apiKeyHelper"},
		{"dummy", `{"env":{"CLAUDE_CODE_USE_BEDROCK":1}}`, "", "Bedrock"},
		{"", `{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}`, `{"env":{"CLAUDE_CODE_USE_BEDROCK":"0","CLAUDE_CODE_USE_VERTEX":"1"}}`, "Vertex"},
		{"", "{", "", "the subscription"},
	} {
		t.Setenv("ANTHROPIC_API_KEY", tt.key)
		putFile(t, filepath.Join(user, "settings.json"), tt.user)
		putFile(t, filepath.Join(root, ".claude", "settings.json"), tt.project)
		if got := Payer("claude", root); !strings.Contains(got, tt.want) || strings.Contains(got, "dummy") {
			t.Errorf("%+v: payer = %q", tt, got)
		}
	}
}

func TestOtherPayersReadTheirSettings(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"CODEX_HOME": home, "GEMINI_CLI_HOME": home, "CODEX_API_KEY": "dummy", "GEMINI_API_KEY": "dummy", "GOOGLE_GENAI_USE_GCA": "", "GOOGLE_GENAI_USE_VERTEXAI": ""} {
		t.Setenv(name, value)
	}
	files := map[string]string{"codex": "config.toml", "gemini": ".gemini/settings.json"}
	for _, tt := range []struct{ name, settings, want string }{
		{"codex", "model_provider = 'azure'\r\n[model_providers.azure]\r\nenv_key = 'AZURE_KEY'\r\n", "the API key in AZURE_KEY"},
		{"codex", "model_provider = 'ollama'", "ollama"},
		{"codex", "[model_providers.azure]\nenv_key = 'AZURE_KEY'", "CODEX_API_KEY"},
		{"gemini", `{"security":{"auth":{"selectedType":"oauth-personal"}}}`, "your Google account"},
		{"gemini", `{"security":{"auth":{"selectedType":"vertex-ai"}}}`, "Vertex"},
		{"gemini", "{}", "GEMINI_API_KEY"},
	} {
		putFile(t, filepath.Join(home, files[tt.name]), tt.settings)
		if got := Payer(tt.name, t.TempDir()); !strings.Contains(got, tt.want) {
			t.Errorf("%+v: payer = %q", tt, got)
		}
	}
}

func TestClaudeIsCountedAsItGoes(t *testing.T) {
	const stream = `{"type":"assistant","message":{"id":"a","usage":{"input_tokens":100,"output_tokens":1}}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":900}}}
{"type":"assistant","message":{"id":"b","usage":{"input_tokens":200,"output_tokens":2}}}
{"type":"assistant","message":{"id":"a","usage":{"input_tokens":100,"output_tokens":1}}}`
	if r := reportOf("claude", stream); r.InputTokens != 300 || r.OutputTokens != 902 || !r.Incomplete {
		t.Errorf("report = %+v", r)
	}
}
