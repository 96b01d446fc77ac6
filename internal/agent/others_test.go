package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func TestOtherTranscripts(t *testing.T) {
	const root = "../../../shared/agents/transcripts"
	if _, err := os.Stat(root); err != nil {
		t.Skip("no transcripts in " + root)
	}
	t.Setenv("HOME", t.TempDir())
	type row struct {
		ending            Ending
		reason, scenarios string
	}
	for name, rows := range map[string][]row{
		"codex": {
			{Finished, "", `background builtin_openai_key builtin_provider code_mode output_schema parallel8 perm_add_dir_git
				perm_add_dir_gitdir perm_default perm_network perm_workspace perm_workspace_no_policy success text`},
			{Refused, codexLogIn, "auth_401 missing_env_key"},
			{Refused, codexPay, "quota"},
			{Refused, codexRepair, "ask_flag empty_prompt full_auto"},
			{Limited, "usage limit", "usage_limit usage_limit_weekly"},
			{Throttled, "cannot reach", "conn_refused"},
			{Throttled, "not answering", "rate_429_long stall"},
			{Throttled, "codex: ", "overloaded_503 overloaded_529 rate_429 rate_429_no_header rate_sse server_500 stall_timeout"},
			{Failed, "context window", "prompt_too_long prompt_too_long_400"},
			{Failed, "without a result", "sigkill sigkill_pid sigterm"},
			{TimedOut, "", "hang open_stdin"},
			{Interrupted, "", "sigint"},
		},
		"gemini": {
			{Finished, "", "parallel8 perm_allowed_tools perm_auto_edit perm_default perm_policy success yolo"},
			{Refused, geminiLogIn, "auth_400 auth_401 no_key"},
			{Refused, geminiRepair, "untrusted"},
			{Limited, "daily quota", "quota_daily"},
			{Throttled, "gemini: ", "hang overloaded_503 rate_429"},
			{Failed, "gemini failed", "max_turns prompt_too_long"},
			{Failed, "without a result", "sigterm sigterm_group"},
		},
		"opencode": {
			{Finished, "", "parallel8_warm perm_config perm_edit_denied stale_pwd stale_pwd_dir success"},
			{Refused, opencodeLogIn, "auth_401"},
			{Throttled, "opencode: ", "overloaded_529 parallel8 rate_429"},
			{Failed, "too long", "prompt_too_long"},
			{Failed, "before its answer", "perm_default"},
			{Failed, "without a result", "sigterm"},
			{TimedOut, "", "hang rate_429_long"},
			{Interrupted, "", "sigint"},
		},
	} {
		c, _ := lookup(name)
		exits, _ := filepath.Glob(filepath.Join(root, name, "*.exit"))
		for _, path := range exits {
			scenario := strings.TrimSuffix(filepath.Base(path), ".exit")
			t.Run(name+"/"+scenario, func(t *testing.T) {
				i := slices.IndexFunc(rows, func(r row) bool { return slices.Contains(strings.Fields(r.scenarios), scenario) })
				if i < 0 {
					t.Fatal("this transcript has no row")
				}
				read := func(ext string) string {
					data, err := os.ReadFile(filepath.Join(root, name, scenario+ext))
					if err != nil {
						t.Fatal(err)
					}
					return string(data)
				}
				exit := proc.Exit{Canceled: scenario == "sigint"}
				exit.Code, _ = strconv.Atoi(strings.TrimSpace(read(".exit")))
				a := newAttempt(Options{}, func() {})
				defer a.removeScratch()
				d := c.newDriver(a)
				_, _ = d.spec().Stdout.Write([]byte(read(".jsonl")))
				if slices.Contains([]string{"hang", "stall", "open_stdin", "rate_429_long"}, scenario) {
					a.stopEarly(TimedOut, "timed out")
				}
				r, want := a.finish(d, exit, read(".stderr")), rows[i]
				if r.Ending != want.ending || !strings.Contains(r.Reason, want.reason) || strings.Contains(r.Reason, "\n") {
					t.Errorf("report = %+v, want %s with %q", r, want.ending, want.reason)
				}
				if r.Ending == Finished && (r.Answer == "" || r.InputTokens == 0 || r.OutputTokens == 0 || (r.CostUSD != nil) != c.traits.Cost) {
					t.Errorf("report = %+v lacks its answer or usage", r)
				}
				if r.MayBeAgentFault && (strings.HasPrefix(scenario, "prompt_too_long") || scenario == "max_turns") {
					t.Errorf("%q is blamed on the agent", r.Reason)
				}
				if strings.HasPrefix(scenario, "sig") && !r.Incomplete || r.Ending == Finished && r.Incomplete {
					t.Errorf("incomplete = %v", r.Incomplete)
				}
				if strings.HasPrefix(scenario, "usage_limit") == r.ResetAt.IsZero() {
					t.Errorf("resets at %v", r.ResetAt)
				}
			})
		}
	}
}

func TestOtherAnswersMayQuoteALimit(t *testing.T) {
	const limit = "You’ve hit your usage limit, try again at 6:44 PM. 429: You have exhausted your daily quota; it will reset after 4h."
	for name, stream := range map[string]string{
		"codex": `{"type":"error","message":Q}
{"type":"item.completed","item":{"type":"command_execution","status":"failed","aggregated_output":Q}}
{"type":"item.completed","item":{"type":"agent_message","text":Q}}
{"type":"turn.completed"}`,
		"gemini": `{"type":"tool_result","status":"error","error":{"message":Q}}
{"type":"message","role":"assistant","content":Q}
{"type":"result","status":"success"}`,
		"opencode": `{"type":"tool_use","part":{"tool":"bash","state":{"error":Q}}}
{"type":"text","part":{"text":Q}}
{"type":"step_finish","part":{"reason":"stop"}}`,
	} {
		c, _ := lookup(name)
		r := feed(c.newDriver, Options{}, strings.ReplaceAll(stream, "Q", `"`+limit+`"`), proc.Exit{}, limit)
		if r.Ending != Finished || r.Answer != limit || !r.ResetAt.IsZero() {
			t.Errorf("%s: report = %+v", name, r)
		}
	}
}

func TestOthersAreStoppedEarly(t *testing.T) {
	const geminiTurn = `{"type":"tool_use"}` + "\n" + `{"type":"tool_use"}` + "\n" + `{"type":"tool_result"}` + "\n"
	const opencodeStep = `{"type":"step_start"}` + "\n" + `{"type":"step_finish","part":{"reason":"tool-calls","cost":0.6}}` + "\n"
	for _, tt := range []struct {
		driver  func(attempt) driver
		options Options
		stream  string
		want    string
	}{
		{newGemini, Options{MaxTurns: 1}, geminiTurn, "without a result"},
		{newGemini, Options{MaxTurns: 1}, geminiTurn + geminiTurn, "limit of 1 turn"},
		{newOpencode, Options{MaxTurns: 1}, opencodeStep + opencodeStep, "limit of 1 turn"},
		{newOpencode, Options{BudgetUSD: 1}, opencodeStep + opencodeStep, "budget"},
		{newCodex, Options{}, `{"type":"item.completed","item":{"type":"command_execution","status":"failed","aggregated_output":"bwrap: No permissions"}}
{"type":"turn.completed"}`, "sandbox does not work"},
	} {
		if r := feed(tt.driver, tt.options, tt.stream, proc.Exit{Code: 130}, ""); !strings.Contains(r.Reason, tt.want) {
			t.Errorf("%s: report = %+v, want %q", tt.stream, r, tt.want)
		}
	}
}

func TestCodexResetAt(t *testing.T) {
	zone := time.FixedZone("", -5*3600)
	now := time.Date(2026, 12, 25, 13, 0, 0, 0, zone)
	for message, want := range map[string]time.Time{
		"or try again at 6:44 PM.":               time.Date(2026, 12, 25, 18, 44, 0, 0, zone),
		"Try again at Jan 2nd, 2027 12:04 AM.":   time.Date(2027, 1, 2, 0, 4, 0, 0, zone),
		"or try again at Dec 32nd, 2026 5:04 AM": {},
		"or try again later.":                    {},
	} {
		if got := codexResetAt(message, now); !got.Equal(want) {
			t.Errorf("%q: %v, want %v", message, got, want)
		}
	}
}

func TestGeminiFileCommandsStayInTheWorktree(t *testing.T) {
	allow, deny := regexp.MustCompile("^"+geminiFileCommand), regexp.MustCompile("^"+geminiFileEscape)
	for command, want := range map[string]bool{
		"mv a.js a.ts": true, "rm -rf ./d/ .eslintrc": true, "mv 'app/(shop)/[id].js' b": true,
		"rm /a": false, "rm ../a": false, "rm a/../../b": false, "rm ~/a": false, "rm $HOME": false, "mv -t/tmp a": false, `rm a "/b"`: false,
	} {
		encoded := strconv.Quote(command)[1:]
		if got := allow.MatchString(encoded) && !deny.MatchString(encoded); got != want {
			t.Errorf("%s: allowed = %v", command, got)
		}
	}
}

func TestOpencodeKeepsTheUsersConfig(t *testing.T) {
	t.Setenv(opencodeConfigVar, `{"permission":{"z":"ask","a":"deny"},"agent":{"mine":{}},"experimental":{"x":1}}`)
	d := &opencode{attempt: newAttempt(Options{Rules: []string{"Bash(make:*)"}, Allow: []string{strings.Repeat("long ", 30000)}}, nil)}
	config := d.config()
	for _, want := range []string{`{"z":"ask","a":"deny"}`, `"mine":{}`, `"x":1`, `"bash":{"*":"deny",`, `"make *":"allow"`} {
		if !json.Valid([]byte(config)) || len(config) > maxRuleBytes || !strings.Contains(config, want) {
			t.Errorf("%s lacks %s", config, want)
		}
	}
	t.Setenv(opencodeConfigVar, "{")
	if err := Validate(Options{Name: "opencode"}); err == nil || !strings.Contains(err.Error(), opencodeConfigVar) {
		t.Errorf("with a broken one: %v", err)
	}
}

func TestOthersRefuseWhatTheyCannotHonour(t *testing.T) {
	t.Setenv(opencodeConfigVar, "")
	for _, tt := range []struct {
		options Options
		want    string
	}{
		{Options{Name: "codex"}, ""},
		{Options{Name: "gemini"}, ""},
		{Options{Name: "opencode"}, ""},
		{Options{Name: "codex", Permissions: Sandbox}, ""},
		{Options{Name: "gemini", Permissions: Sandbox, ReadOnly: true}, ""},
		{Options{Name: "codex", Permissions: Auto}, "--permissions auto"},
		{Options{Name: "codex", Permissions: Sandbox, Domains: []string{"example.com"}}, "--allow-domain"},
		{Options{Name: "codex", MaxTurns: 3}, "--max-turns"},
		{Options{Name: "codex", Args: []string{"--sandbox=danger-full-access"}}, usePermissions},
		{Options{Name: "gemini", Permissions: Sandbox}, "--permissions sandbox"},
		{Options{Name: "opencode", Permissions: Auto}, "--permissions auto"},
		{Options{Name: "opencode", Model: "sonnet"}, "PROVIDER/MODEL"},
	} {
		if err := Validate(tt.options); (err == nil) != (tt.want == "") || err != nil && !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%+v: %v, want %q", tt.options, err, tt.want)
		}
	}
}
