package guard

import (
	"strings"
	"testing"
)

func TestAddedSuppressions(t *testing.T) {
	for _, c := range []struct{ file, before, now, want string }{
		{"a.ts", "", "a()\n// @ts-ignore\nb()", "`// @ts-ignore` at a.ts:2"},
		{"a.tsx", "", "<a>{/* @ts-expect-error why */}</a>", "@ts-expect-error"},
		{"a.ts", "// @ts-ignore", "// @ts-nocheck", "@ts-nocheck"},
		{"a.ts", "// @ts-ignore\na()", "b()\n  // @ts-expect-error\n  a()", ""},
		{"a.ts", "", "s = '// @ts-ignore' // we had a @ts-ignore here", ""},
		{"a.js", "", "/* eslint-disable */", "eslint-disable"},
		{"a.js", "", "/*eslint-disable*/", "eslint-disable"},
		{"a.js", "", "/*\n  eslint-disable no-var\n*/", "no-var"},
		{"a.js", "", `/* eslint no-var: "off" */`, "no-var"},
		{"a.js", "// eslint-disable-next-line a, b", "f() // eslint-disable-line b -- why", ""},
		{"a.js", "// eslint-disable-next-line a", "// eslint-disable-next-line a, b", "a, b"},
		{"a.js", "// eslint-disable-next-line a", "/* eslint-disable a */", "eslint-disable a"},
		{"a.vue", "", "<!-- eslint-disable-next-line -->", "eslint-disable"},
		{"a.py", "b  # type: ignore\r\n", "a  # type: ignore\r\nb  # type: ignore\r\n", "a.py:1"},
		{"a.py", "a  # type: ignore", "a  #type:ignore[misc, arg-type]", ""},
		{"a.py", "a  # type: ignore[misc]", "a  # type: ignore", "ignore"},
		{"a.py", "a  # type: ignore", "# type: ignore\na", "a.py:1"},
		{"a.py", "", "# mypy: ignore-errors", "ignore-errors"},
		{"a.py", "", "a  # pyright: ignore[x]", "pyright"},
		{"a.py", "", "a  # why # NOQA", "NOQA"},
		{"a.py", "", "# ruff: noqa: I001", "I001"},
		{"a.py", "", "# isort: skip_file", "skip_file"},
		{"a.py", "f(a, b)  # noqa: E1,F2", "f(a,  # noqa: F2\n b)  # noqa: E1 since", ""},
		{"a.py", "a  # noqa: E1", "a  # noqa: F2", "F2"},
		{"a.py", "", "'''\n# noqa\n'''\n# mypy: strict", ""},
		{"a.go", "", "f() //nolint:errcheck // why", "//nolint:errcheck"},
		{"a.go", "", "//lint:ignore SA1019 why", "SA1019"},
		{"a.rs", "#[allow(dead_code)]", "#[allow(dead_code, clippy::all)]", "clippy::all"},
		{"a.rs", "#[allow(dead_code)]", `#[expect(dead_code, reason = "why")]`, ""},
		{"a.rs", "#[allow(unused)]", "#![allow(unused)]", "#![allow"},
		{"a.rs", "", "#[cfg_attr(test, allow(unused))]", "unused"},
		{"a.txt", "", "# noqa", "noqa"},
		{"a.md", "", "# noqa", ""},
	} {
		added := addedSuppressions(suppressionsIn(c.file, c.before), suppressionsIn(c.file, c.now))
		if c.want == "" && len(added) > 0 || c.want != "" && (len(added) != 1 || !strings.Contains(added[0].shown, c.want)) {
			t.Errorf("%s from %q to %q adds %v, want %q", c.file, c.before, c.now, added, c.want)
		}
	}
}

func TestGuardBurndown(t *testing.T) {
	base := files{"a.py": "a  # noqa\n", "b.ts": "// @ts-nocheck\nb\n", "c.ts": "c\n", "pyproject.toml": "[tool.ruff]\na = 1\n"}
	rules := Rules{Burndown: true, Own: []string{"a.py"}}
	attempt(t, base, files{"a.py": "a\n", "new.py": "moved  # noqa\n", "b.ts": "", "b.tsx": "// @ts-nocheck\nrewritten()\nthroughout()\n",
		"pyproject.toml": "[project]\n[tool.ruff]\na=1\n"})(rules, "")
	for want, edits := range map[string]files{
		"suppression `// @ts-nocheck` at c.ts:1": {"b.ts": "b\n", "c.ts": "// @ts-nocheck\nc\n"},
		"removed a.py":                           {"a.py": ""},
		"removed c.ts":                           {"c.ts": "", "c.js": "c\n"},
		"linter's settings in pyproject.toml":    {"pyproject.toml": "[tool.ruff]\na = 2\n"},
		"linter's settings in src/.ruff.toml":    {"src/.ruff.toml": "new"},
	} {
		check := attempt(t, base, edits)
		check(rules, want)
		check(Rules{}, "")
		check(Rules{Burndown: true, Protect: []string{"!**"}}, "")
	}
}
