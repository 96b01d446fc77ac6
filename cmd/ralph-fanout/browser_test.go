//go:build browser

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestBrowserGatesTheDemoPRD runs `make demo-prd`'s script, which checks its own results.
func TestBrowserGatesTheDemoPRD(t *testing.T) {
	for _, program := range []string{cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "node"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	binary, err := exec.LookPath("ralph-fanout")
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "sh", filepath.Join("..", "..", "testdata", "demo-prd.sh"), binary).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	const want = "passed in Chromium: form.js link.js shares.js title.js width.js\n"
	if !strings.HasSuffix(string(out), want) {
		t.Errorf("the demo does not end with %q:\n%s", want, out)
	}
}
