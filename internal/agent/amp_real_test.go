//go:build agents

package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// amp has no mock, but its tester applies rules without an account or the network.
func TestRealAmpAllowsByName(t *testing.T) {
	o := realClaude(t, nil)
	home := os.Getenv("HOME")
	t.Setenv("AMP_URL", os.Getenv("ANTHROPIC_BASE_URL"))
	t.Setenv("AMP_SKIP_UPDATE_CHECK", "1")
	settings := filepath.Join(home, "ours.json")
	o.Prefixes = []string{"make"}
	writeFiles(t, home, map[string]string{"ours.json": string((&amp{attempt: newAttempt(o, nil)}).settings())})
	// Each case starts amp, which is slow. TestAmpSettings has those for commands.
	for _, tt := range []struct{ want, tool, argument, value string }{
		{"allow", "delete_file", "path", o.Dir + "/a"},
		{"reject", "delete_file", "path", home + "/a"},
		{"reject", "apply_patch", "patchText", "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: " + home + "/b\n*** End Patch"},
		{"reject", "Bash", "cmd", "node x\nmake"},
		{"reject", "send_email", "subject", "x"},
		{"reject", "load_plugin", "path", "x"},
	} {
		tester := proc.Command(t.Context(), "amp", "--settings-file", settings, "permissions", "test", "--json", tt.tool, "--"+tt.argument, tt.value)
		tester.Dir = o.Dir
		out, err := tester.Output() // It exits with an error for a rejection.
		var verdict struct{ Action string }
		if json.Unmarshal(out, &verdict) != nil || verdict.Action != tt.want {
			t.Errorf("%+v: %s, %v", tt, out, err)
		}
	}
}
