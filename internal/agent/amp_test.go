package agent

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

const ampTurn = `{"type":"assistant","message":{"usage":{"input_tokens":1000000},"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"cmd":"make"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","is_error":true,"content":"` + ampRejection + `"}]}}
`

func TestAmpEndings(t *testing.T) {
	t.Setenv("AMP_SETTINGS_FILE", filepath.Join(t.TempDir(), "none"))
	for _, tt := range []struct {
		options        Options
		stream, stderr string
		want           Ending
	}{
		{Options{}, ampTurn + `{"type":"result","result":"401: rate limit"}`, "", Finished},
		{Options{}, ampTurn + `{"type":"result","is_error":true,"error":"Overloaded"}`, "", Throttled},
		{Options{}, ampTurn + `{"type":"result","is_error":true,"error":"Out of credits"}`, "", Refused},
		{Options{}, ampTurn, "rate limit", Failed},
		{Options{}, "", "API key not found", Refused},
		{Options{BudgetUSD: 2, Price: Price{Input: 1}}, ampTurn + ampTurn, "", OverBudget},
		{Options{MaxTurns: 1}, ampTurn + ampTurn + `{"type":"result","is_error":true,"error":"network"}`, "", Failed},
	} {
		r := feed(newAmp, tt.options, tt.stream, proc.Exit{Code: 1}, tt.stderr)
		if r.Ending != tt.want || tt.stream != "" && !slices.Equal(r.Denied, []Denial{{"Bash make", "--allow-command 'make'"}}) {
			t.Errorf("%s: report = %+v, want %s", tt.stream, r, tt.want)
		}
	}
}

func TestAmpSettings(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("AMP_SETTINGS_FILE", "")
	t.Setenv("XDG_CONFIG_HOME", dir)
	writeFiles(t, dir, map[string]string{
		"amp/settings.jsonc": `{"amp.mcpServers": {"browser": {}}, "amp.dangerouslyAllowAll": true, // mine
			"amp.permissions": [{"tool": "Bash", "matches": {"cmd": ["/^b ask/"]}, "action": "ask"}, {"tool": "*", "action": "ask"},]}`,
		".amp/settings.json": `{"amp.permissions": [{"tool": "Bash", "matches": {"cmd": ["/^b no/"]}, "action": "reject"},
			{"tool": "Bash", "matches": {"cmd": ["/^b judge/"]}, "action": "delegate", "to": "judge"}]}`,
	})
	d := &amp{attempt: newAttempt(Options{Dir: dir, Allow: []string{"a && b"}, Prefixes: []string{"git"}, Deny: []string{"Bash(b drop:*)"}}, nil)}
	var settings struct {
		Servers  map[string]struct{} `json:"amp.mcpServers"`
		AllowAll bool                `json:"amp.dangerouslyAllowAll"`
		Rules    []ampRule           `json:"amp.permissions"`
	}
	if err := json.Unmarshal(d.settings(), &settings); err != nil || len(settings.Servers) != 1 || settings.AllowAll {
		t.Fatalf("settings = %+v, %v", settings, err)
	}
	for command, want := range map[string]string{
		"a && b": "allow", "b -v 2>&1": "allow", "git add .": "allow",
		"b; c": "reject", "bc": "reject", "git push": "reject", "git -C . stash": "reject",
		"b ask": "reject", "b no": "reject", "b judge": "delegate", "b drop all": "reject", "git diff --output=x": "reject",
	} {
		first := slices.IndexFunc(settings.Rules, func(r ampRule) bool {
			return r.Tool == "*" || slices.ContainsFunc(r.Matches["cmd"], func(pattern string) bool {
				return regexp.MustCompile(strings.Trim(pattern, "/")).MatchString(command)
			})
		})
		if got := settings.Rules[first].Action; got != want {
			t.Errorf("%s: %s, want %s", command, got, want)
		}
	}
}
