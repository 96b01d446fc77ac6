package forge

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestParseProject(t *testing.T) {
	for remote, want := range map[string]Project{
		"git@github.com:o/r.git":                    {"github.com", "o/r"},
		"https://me:token@example.com:8443/o/r/":    {"example.com:8443", "o/r"},
		"ssh://git@altssh.gitlab.com:443/g/s/r.git": {"gitlab.com", "g/s/r"},
		"../a:b.git":        {},
		"file:///srv/r.git": {},
	} {
		if got := parseProject(remote); got != want {
			t.Errorf("%s: got %v, want %v", remote, got, want)
		}
	}
}

// TestFlagsExist asks the real programs for their help, and for nothing else.
func TestFlagsExist(t *testing.T) {
	r := Request{Head: Project{"example.com", "me/r"}, Into: Project{"example.com", "o/r"}, Draft: true, Retitle: true, Rebase: true}
	for _, f := range []Forge{github, gitlab} {
		t.Run(f.Program, func(t *testing.T) {
			if err := f.Check(); err != nil {
				t.Skip(err)
			}
			home := t.TempDir()
			for _, c := range append(f.update(r, existing{number: "1"}), f.list(r), f.create(r)) {
				cmd := exec.CommandContext(t.Context(), f.Program, c.args[0], c.args[1], "--help")
				cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "NO_COLOR=1", "DO_NOT_TRACK=1", "GH_TELEMETRY=false", "GH_NO_UPDATE_NOTIFIER=1",
					"GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false"}
				help, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v: %v\n%s", cmd.Args, err, help)
				}
				for i, arg := range c.args {
					if strings.HasPrefix(arg, "--") && !regexp.MustCompile(`(?m)^\s+(-\w,?\s+)?`+arg+`\s`).Match(help) {
						t.Errorf("%v does not list %s", cmd.Args, arg)
					}
					// Only newer versions list the fields.
					if arg == "--json" && strings.Contains(string(help), "JSON FIELDS") {
						for field := range strings.SplitSeq(c.args[i+1], ",") {
							if !regexp.MustCompile(`\b` + field + `\b`).Match(help) {
								t.Errorf("%v does not list the field %s", cmd.Args, field)
							}
						}
					}
				}
			}
		})
	}
}
