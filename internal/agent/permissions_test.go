package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoFlagLiftsTheUsersDenial(t *testing.T) {
	a := newAttempt(Options{Deny: []string{"Bash(rm -r:*)", "Bash(* --force)", `Bash(echo \(a\))`, "Read(.env)"}}, func() {})
	for command, denied := range map[string]bool{
		"rm -r": true, "make && A=1 rm -r x": true, "tool go --force": true, "rm -rf x": false, "tool --force x": false, "node .env": false,
	} {
		if flag := a.commandFlag(command); (flag == "") != denied {
			t.Errorf("flag for %s = %q", command, flag)
		}
	}
}

func TestDenyRulesAreNeverLeftOut(t *testing.T) {
	long := "Bash(" + strings.Repeat("x", maxRuleBytes/3) + ")"
	o := Options{Name: "claude", Rules: []string{long + "1", long + "2", long + "3"}, Deny: []string{long}}
	settings := (&claude{attempt: newAttempt(o, nil)}).settings()
	if err := Validate(o); err != nil || !strings.Contains(settings, long+`"`) || len(settings) > maxRuleBytes+4<<10 {
		t.Errorf("%d bytes of settings, %v", len(settings), err)
	}
	if o.Deny = o.Rules; Validate(o) == nil {
		t.Error("deny rules that do not fit were accepted")
	}
}

func TestOpencodeKeepsTheProjectsDenials(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CONFIG_HOME", "OPENCODE_CONFIG", opencodeConfigVar} {
		t.Setenv(name, dir)
	}
	writeFiles(t, dir, map[string]string{"opencode.jsonc": "\ufeff" + `{"permission": {"webfetch": "ask", // a default
		"bash": {"*": "ask", "rm *": "deny", "ls *": "allow", "make *": "ask"}, "edit": {"*.lock": "deny"},}}`})
	denied := opencodeUserDenials(dir)
	if len(denied) != 2 || !slices.Equal(denied["bash"], []string{"make *", "rm *"}) || !slices.Equal(denied["edit"], []string{"*.lock"}) {
		t.Errorf("denied = %q", denied)
	}
}

func TestAnOldClaudeIsRefused(t *testing.T) {
	for version, want := range map[string]Ending{"2.0.76": Refused, "1.0.128": Refused, "2.1.0": Failed, "2.10.3": Failed, "": Failed, "nightly": Failed} {
		r := feed(newClaude, Options{}, `{"type":"system","subtype":"init","claude_code_version":"`+version+`"}`+"\n", proc.Exit{Code: 1}, "")
		if r.Ending != want || strings.Contains(r.Reason, "claude update") != (want == Refused) {
			t.Errorf("%s: report = %+v", version, r)
		}
	}
}

func TestHooksWarning(t *testing.T) {
	const off, on = `{"disableAllHooks": true}`, `{"disableAllHooks": false}`
	for _, tt := range []struct{ user, project, want string }{
		{"", "", ""},
		{off, "{}", "user/settings.json"},
		{on, off, ".claude/settings.json"},
		{off, on, ""},
	} {
		dir := t.TempDir()
		t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(dir, "user"))
		writeFiles(t, dir, map[string]string{"user/settings.json": tt.user, ".claude/settings.json": tt.project})
		if got := HooksWarning(dir); (got == "") != (tt.want == "") || !strings.Contains(got, tt.want) {
			t.Errorf("%+v: warning %q", tt, got)
		}
	}
}

func TestCommandsSection(t *testing.T) {
	for _, tt := range []struct {
		name      string
		level     Level
		want, not string
	}{
		{"claude", "", "`make gen`,`just lint`,`git diff`,`mv`,always denied: `make drop *`", "./gate,git mv"},
		{"gemini", Edits, "`make gen`,`git mv`,`mv`", "./gate"},
		{"amp", Edits, "`make gen`,`just lint`,`git mv`", "`mv`"},
		{"claude", All, "`make drop *`", "make gen"},
		{"claude", Sandbox, "`make drop *`", "make gen"},
		{"codex", Edits, "", "Commands"},
		{"", Edits, "", "Commands"},
	} {
		got := CommandsSection(Options{Name: tt.name, Permissions: tt.level, Allow: []string{"./gate a.txt"},
			Prefixes: []string{"make gen"}, Rules: []string{"Bash(just lint)"}, Deny: []string{"Bash(make drop:*)"}})
		for part := range strings.SplitSeq(tt.want+","+tt.not, ",") {
			if want := slices.Contains(strings.Split(tt.want, ","), part); strings.Contains(got, part) != want {
				t.Errorf("%s at %q: has %q = %v, in %s", tt.name, tt.level, part, !want, got)
			}
		}
	}
}
