package agent

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestClaudeGetsTheSharedStartAsSystemPrompt(t *testing.T) {
	const flag = "--append-system-prompt"
	lines := func(n int) string { return strings.Repeat("Keep each éxport.\n", n) }
	long, fits := lines(200), lines(maxSharedArg/len(lines(1)))
	for name, c := range map[string]struct {
		shared     string
		args, want []string
		// rest is what of shared is left for the message.
		rest string
	}{
		"long":            {long, []string{"-d"}, []string{flag, long, "-d"}, ""},
		"short":           {"Short.\n", []string{flag, "Mine."}, []string{flag, "Mine."}, "Short.\n"},
		"the user's":      {long, []string{flag, "Mine.", "-d"}, []string{flag, "Mine.\n\n" + long, "-d"}, ""},
		"joined":          {long, []string{flag + "=Mine."}, []string{flag, "Mine.\n\n" + long}, ""},
		"the user's file": {long, []string{flag + "-file", "f"}, []string{flag + "-file", "f"}, long},
		"too long":        {fits + long, nil, []string{flag, fits}, long},
		"a NUL":           {long + "a\x00b\n", nil, []string{flag, long}, "a\x00b\n"},
	} {
		d := claude{attempt: newAttempt(Options{Shared: c.shared, Prompt: "Own.", Args: c.args}, nil)}
		args, input := d.sharePrompt()
		if !slices.Equal(args, c.want) || !strings.HasSuffix(input, c.rest+"Own.") || len(input) > len(c.rest)+100 {
			t.Errorf("%s: arguments %.80q, input %.200q", name, args, input)
		}
	}
}

func TestCodexKeepsTheUsersDeveloperInstructions(t *testing.T) {
	const own = `developer_instructions = "Mine."`
	long := strings.Repeat("Keep each export.\n", 200)
	for _, where := range []string{"nowhere", "argument", "home/config.toml", "home/fast.config.toml", ".codex/config.toml"} {
		o := Options{Shared: long, Prompt: "Own.", Dir: t.TempDir()}
		t.Setenv("CODEX_HOME", filepath.Join(o.Dir, "home"))
		if path := filepath.Join(o.Dir, where); where == "argument" {
			o.Args = []string{"-c", own}
		} else if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(own), 0o600)); err != nil {
			t.Fatal(err)
		}
		want := o.Args
		if where == "nowhere" {
			want = []string{"-c", "developer_instructions=" + long}
		}
		d := codex{attempt: newAttempt(o, nil)}
		if args, input := d.sharePrompt(); !slices.Equal(args, want) || (input == long+"Own.") == (where == "nowhere") {
			t.Errorf("%s: arguments %.80q, input %.200q", where, args, input)
		}
	}
}
