package agent

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func TestClaudeTranscripts(t *testing.T) {
	const dir = "../../../shared/agents/transcripts/claude"
	streams, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if len(streams) == 0 {
		t.Skip("no transcripts in " + dir)
	}
	type outcome struct {
		ending Ending
		reason string
	}
	wants := map[string]outcome{}
	for want, scenarios := range map[outcome]string{
		{Finished, ""}: `agents_md_only background_amp_denied background_ceiling background_disabled background_nohup
			background_task bare bare_add_dir bash_timeout bash_timeout_backgrounded big_prompt json_schema
			json_schema_ignored long_tool nested no_slash_commands open_stdin overloaded_fallback parallel8 partial
			perm_acceptEdits perm_default perm_deny perm_dontAsk perm_dontAsk_bare_edit perm_manual project_settings
			project_settings_off recommended sandbox sandbox_missing_deps slash_prompt slash_prompt2 stop_hook
			stop_hook_forever success success_json usage_warning`,
		{Refused, claudeLogIn}:             "auth_401 auth_401_oauth bare_oauth forbidden_403 not_logged_in",
		{Refused, claudePay}:               "billing",
		{Refused, chooseModel}:             "model_404",
		{Refused, claudeRepair}:            "bad_flag empty_prompt no_verbose prompt_after_allowedTools skip_permissions_root sandbox_missing_deps_strict",
		{Limited, "You've hit your"}:       "usage_limit_5h usage_limit_weekly",
		{Throttled, "in a row"}:            "conn_refused overloaded_529_sonnet rate_429",
		{Throttled, "API Error"}:           "rate_429_long rate_429_oauth server_500 overloaded_529 overloaded_529_retries2 overloaded_midstream",
		{Throttled, "timed out"}:           "hang hang_timeout stall",
		{OverBudget, "maximum budget"}:     "max_budget",
		{Failed, "number of turns"}:        "max_turns",
		{Failed, "Prompt is too long"}:     "prompt_too_long prompt_too_long_midrun",
		{Failed, "safeguards"}:             "refusal",
		{Failed, "structured output"}:      "json_schema_invalid",
		{Failed, "Auto mode"}:              "perm_auto",
		{Failed, "without a result"}:       "sigkill sigterm sigterm_waiting",
		{Interrupted, string(Interrupted)}: "sigint sigint_waiting",
	} {
		for scenario := range strings.FieldsSeq(scenarios) {
			wants[scenario] = want
		}
	}
	for _, stream := range streams {
		scenario := strings.TrimSuffix(filepath.Base(stream), ".jsonl")
		t.Run(scenario, func(t *testing.T) {
			read := func(ext string) string {
				data, err := os.ReadFile(filepath.Join(dir, scenario+ext))
				if err != nil {
					t.Fatal(err)
				}
				return string(data)
			}
			exit := proc.Exit{Canceled: strings.HasPrefix(scenario, "sigint")}
			exit.Code, _ = strconv.Atoi(strings.TrimSpace(read(".exit")))
			a := newAttempt(Options{}, func() {})
			if scenario == "hang" || scenario == "stall" {
				a.stopEarly(TimedOut, "timed out")
			}
			d := newClaude(a)
			_, _ = d.spec().Stdout.Write([]byte(read(".jsonl")))
			r := a.finish(d, exit, read(".stderr"))
			want, ok := wants[scenario]
			if !ok {
				t.Fatal("this transcript has no row")
			}
			if (r.Ending == Limited) == r.ResetAt.IsZero() {
				t.Errorf("a %s report resets at %v", r.Ending, r.ResetAt)
			}
			if r.Ending != want.ending || !strings.Contains(r.Reason, want.reason) || strings.Contains(r.Reason, "\n") {
				t.Errorf("report = %+v, want %v", r, want)
			}
			if reported := strings.Contains(read(".jsonl"), `"total_cost_usd"`); reported != (r.CostUSD != nil) {
				t.Errorf("cost = %v, reported = %v", r.CostUSD, reported)
			}
		})
	}
}

func feed(newDriver func(attempt) driver, o Options, stream string, exit proc.Exit, stderr string) Report {
	a := newAttempt(o, func() {})
	defer a.removeScratch()
	d := newDriver(a)
	_, _ = d.spec().Stdout.Write([]byte(stream))
	return a.finish(d, exit, stderr)
}

func TestClaudeAnswerMayQuoteALimit(t *testing.T) {
	const quote = `"You've hit your 5-hour limit · resets 6:40pm (UTC)"`
	r := feed(newClaude, Options{}, `{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":`+quote+`}]}}
{"type":"assistant","message":{"content":[{"type":"text","text":`+quote+`}]}}
{"type":"result","result":`+quote+`}`, proc.Exit{}, "429 rate limit")
	if r.Ending != Finished || !r.ResetAt.IsZero() {
		t.Errorf("report = %+v", r)
	}
}

func TestClaudeKilledStillReportsTokensAndDenials(t *testing.T) {
	const usage = `"id":"m","usage":{"input_tokens":900,"cache_read_input_tokens":100,"output_tokens":10}`
	r := feed(newClaude, Options{Price: Price{1000, 100000}}, `{"type":"assistant","message":{`+usage+`}}
{"type":"assistant","message":{`+usage+`,"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"make all"}}]}}
{"type":"system","subtype":"permission_denied","tool_use_id":"t","message":"no"}`, proc.Exit{Code: 137}, "")
	want := Report{
		Ending: Failed, Reason: "claude exited 137 without a result", Incomplete: true, MayBeAgentFault: true,
		Usage:  Usage{InputTokens: 1000, OutputTokens: 10, CachedTokens: 100, CostUSD: new(2.0), Estimated: true},
		Denied: []Denial{{"Bash make all", "--allow-command 'make all'"}},
	}
	if !reflect.DeepEqual(r, want) {
		t.Errorf("report = %+v", r)
	}
}

func TestClaudeSandboxIsCheckedUpFront(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux needs other programs")
	}
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	writeScript(t, filepath.Join(bin, "bwrap"), "echo no namespaces; exit 1")
	for _, want := range []string{"needs socat on PATH", "cannot start here (no namespaces)"} {
		if err := Validate(Options{Name: "claude", Permissions: Sandbox}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
		writeScript(t, filepath.Join(bin, "socat"), "")
	}
}

func TestUserRules(t *testing.T) {
	root := t.TempDir()
	if rules, _, err := UserRules(root); rules != nil || err != nil {
		t.Errorf("without settings: %q, %v", rules, err)
	}
	write := func(name, content string) {
		t.Helper()
		dir := filepath.Join(root, ".claude")
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write("settings.json", "\ufeff"+`{"permissions":{"allow":["A","B"]}}`)
	write("settings.local.json", `{"permissions":{"allow":["B","C"]}}`)
	if rules, _, err := UserRules(root); !slices.Equal(rules, []string{"A", "B", "C"}) || err != nil {
		t.Errorf("rules = %q, %v", rules, err)
	}
	write("settings.local.json", "{")
	if _, _, err := UserRules(root); err == nil || !strings.Contains(err.Error(), "settings.local.json") {
		t.Errorf("error = %v", err)
	}
}

func TestClaudePayerNamesAStrayKey(t *testing.T) {
	for _, name := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
	for key, want := range map[string]string{"": "the subscription", "dummy": "ANTHROPIC_API_KEY, which beats"} {
		t.Setenv("ANTHROPIC_API_KEY", key)
		if got := Payer("claude", t.TempDir()); !strings.Contains(got, want) || strings.Contains(got, "dummy") {
			t.Errorf("payer = %q, want %q in it", got, want)
		}
	}
}

func TestClaudeRun(t *testing.T) {
	fakeClaude(t, `cat <<END
not JSON
{"type":"novel","message":"a string","error":{"an":"object"}}
{"type":"assistant","message":{"content":[{"type":"text","text":"Looking."},{"type":"tool_use","name":"Edit","input":{"file_path":"$PWD/a.go"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":"no such text"}]}}
{"type":"result","total_cost_usd":0.25,"result":"first"}
{"type":"result","total_cost_usd":0.5,"result":"$(cat) [$CLAUDECODE$CLAUDE_CODE_STARTER_X] $CLAUDE_CODE_OAUTH_TOKEN","permission_denials":[{"tool_name":"Bash","tool_input":{"command":"make"}}]}
END`)
	t.Setenv("CLAUDECODE", "1")
	t.Setenv("CLAUDE_CODE_STARTER_X", "1")
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
	var log, raw strings.Builder
	var actions []string
	r := run(t.Context(), t, Options{
		Name: "claude", Prompt: "task", Dir: t.TempDir(), Log: &log, Raw: &raw,
		OnAction: func(action string) { actions = append(actions, action) },
	})
	want := Report{Ending: Finished, Answer: "task [] dummy", Usage: Usage{CostUSD: new(0.5)}, Denied: []Denial{{"Bash make", "--allow-command 'make'"}}}
	if !reflect.DeepEqual(r, want) {
		t.Errorf("report = %+v", r)
	}
	if want := "not JSON\nLooking.\n> Edit a.go\n  ! no such text\n"; log.String() != want {
		t.Errorf("log = %q, want %q", &log, want)
	}
	if !slices.Equal(actions, []string{"Edit a.go"}) || strings.Count(raw.String(), "\n") != 6 {
		t.Errorf("actions = %q, raw = %q", actions, &raw)
	}
}

func TestClaudeIsStoppedWhenItsKeyIsRejected(t *testing.T) {
	fakeClaude(t, `for i in 1 2 3; do echo '{"type":"system","subtype":"api_retry","error_status":401}'; done; exec sleep 3600`)
	if r := run(t.Context(), t, Options{Name: "claude"}); r.Ending != Refused {
		t.Errorf("report = %+v", r)
	}
}

func TestClaudeResultSurvivesHugeStrings(t *testing.T) {
	// The padding moves the cut through every byte of the escapes.
	const unit = `\"\\\u00e9é`
	for padding := range len(unit) {
		huge := strings.Repeat("x", maxJSONString-2*len(unit)+padding) + strings.Repeat(unit, 10)
		if padding == 0 {
			huge += strings.Repeat("x", maxJSONLine)
		}
		r := feed(newClaude, Options{}, `{"file":"`+huge+`","type":"result","result":"ok"}`, proc.Exit{}, "")
		if r.Ending != Finished || r.Answer != "ok" {
			t.Errorf("padding %d: report = %+v", padding, r)
		}
	}
}

func TestClaudeRules(t *testing.T) {
	for command, want := range map[string][]string{
		`go vet ./... && go test ./... 2>&1`: {`Bash(go vet ./... *)`, `Bash(go test ./... *)`},
		`make; make`:                         {`Bash(make *)`},
		`CI=1 npm test`:                      {`Bash(CI=1 npm test *)`},
		`lint 'app/(a)/b, c.ts'`:             {`Bash(lint 'app/\(a\)/b, c.ts' *)`},
		`lint '*.ts'`:                        {`Bash(lint '\\*.ts' *)`},
		`! grep -q old a.go`:                 {`Bash(grep -q old a.go *)`},
		`test -z "$(gofmt -l .)"`:            {`Bash(test -z "$\(gofmt -l .\)")`, `Bash(test -z "$\(gofmt -l .\)" *)`, `Bash(gofmt -l . *)`},
		`cat list | xargs`:                   {`Bash(cat list *)`, `Bash(xargs)`},
		`sh < check.sh`:                      {`Bash(sh)`},
		`A=1; make`:                          {`Bash(A=1)`, `Bash(make *)`},
		`echo 'open`:                         {`Bash(echo 'open)`},
	} {
		if got := claudeRules([]string{command}); !slices.Equal(got, want) {
			t.Errorf("rules for %s = %q, want %q", command, got, want)
		}
	}
}
