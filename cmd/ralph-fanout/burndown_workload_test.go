//go:build workloads

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestWorkloadPythonBurndown(t *testing.T) {
	if _, err := exec.LookPath("micromamba"); err != nil {
		t.Skip("micromamba is not installed")
	}
	w := newWorkload(t, "toolz.sh")
	w.isolate()
	// The tests take most of the time, so they run once for a batch.
	status := w.migrate(1, "--errors-from", ruff+" --output-format concise", "--attempts", "1", "--canary", "0", "--merge-gate", ".venv/bin/pytest -q",
		"--gate", "true", "--no-baseline", "--agent-cmd", ruff+" --fix --unsafe-fixes --exit-zero {file}")
	table, err := os.ReadFile(filepath.Join(w.shared, "toolz.expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, u := range status.Units {
		if row := fmt.Sprintf(`\n%s\t%s[^\t]*\t%d\t`, regexp.QuoteMeta(u.ID), u.State, u.Findings.Before); !regexp.MustCompile(row).Match(table) {
			t.Errorf("toolz.expected.tsv lacks %q: %s", row, u.Reason)
		}
	}
	if f := status.Findings; len(status.Units) != 25 || len(f) != 1 || f[0].Before != 99 || f[0].After != 13 {
		t.Errorf("%d units and the findings %+v, want 25 units that go from 99 to 13", len(status.Units), f)
	}
	const want = "079c78bd53eee4709ee040d655a7eebf5d4ba754"
	if tree := w.run(0, "git", "rev-parse", status.Branch+"^{tree}"); tree != want {
		t.Errorf("the branch's tree is %s, want %s", tree, want)
	}

	// On a project that mypy finds 328 errors in, one unit removes an error and the other adds one.
	status = w.migrate(1, "src/toolz/{recipes,utils}.py", "--branch", "typed", "--attempts", "1", "--canary", "0", "-j", "1", "--no-baseline",
		"--gate", "true", "--ratchet", ".venv/bin/mypy --strict src", "--agent-cmd",
		`perl -pi -e 's/^def raises\(err, lamda\):/from typing import Any\ndef raises(err: Any, lamda: Any) -> bool:/; $_ .= "def untyped(x): pass\n" if eof && $ARGV =~ /recipes/' {file}`)
	if got := fmt.Sprintf("%s %s %+v", status.Units[0].State, status.Units[1].State, status.Findings); !strings.HasPrefix(got, "failed landed ") || !strings.Contains(got, "Before:328 After:327") {
		t.Errorf("recipes.py, utils.py and the findings are %s", got)
	}
}
