package gate

import "testing"

func TestUnrunnable(t *testing.T) {
	for _, c := range []struct {
		command string
		code    int
		stderr  string
		want    bool
	}{
		{"grep -q new a", 0, "", false},
		{"grep -q new a", 1, "", false},
		{"grep -q Test a_test.go", 2, "grep: a_test.go: No such file or directory\n", false},
		{"mypy a", 2, "Found 1 error in 1 file (errors prevented further checking)\n", false},
		{"make done", 2, "make: *** [Makefile:2: done] Error 1\n", false},
		{"tool a", 0, "checked 1 file\n", false},
		{"tool a", 1, "a: 3: import not found\n", false},
		{"test ! -e a && tool", 0, "checked 1 file\n", false},
		{"! egrep -q old a", 0, "egrep: warning: egrep is obsolescent; using grep -E\n", false},
		{"python done.py", 1, "Traceback (most recent call last):\n  File \"done.py\", line 1\nAssertionError\n", false},

		{"ruff check a", 2, "ruff failed\n  Cause: Unknown rule selector\n", true},
		{"rg new a", 127, "", true},
		{"./done.sh", 126, "", true},
		{"tool a", 139, "", true},
		{"! rg old a", 0, "/bin/sh: 1: rg: not found\n", true},
		{"./done.sh", 0, "./done.sh: line 2: rg: command not found\n", true},
		{`test -z "$(rg old a)"`, 0, "/bin/sh: rg: command not found\n", true},
		{"lint a | grep -q ok", 1, "/bin/sh: 1: lint: not found\n", true},
		{"grep -qE '(' a", 2, "grep: Unmatched ( or \\(\n", true},
		{"! grep -qE '(' a", 0, "grep: Unmatched ( or \\(\n", true},
		{"test -f a && ! git grep -q x", 0, "fatal: bad flag\n", true},
		{"if", 2, "/bin/sh: 1: Syntax error: end of file unexpected\n", true},
		{"python done.py", 1, "Traceback (most recent call last):\nModuleNotFoundError: No module named 'x'\n", true},
		{"node done.js", 1, "Error: Cannot find module 'x'\n\nNode.js v22.1.0\n", true},
	} {
		if why := Unrunnable(c.command, c.code, "", c.stderr); (why != "") != c.want {
			t.Errorf("%s, exit %d, %q: got %q", c.command, c.code, c.stderr, why)
		}
	}
}
