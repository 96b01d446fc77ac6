package finding

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// The samples are what the real tools printed for tiny projects.
func sample(t *testing.T, name string) string {
	t.Helper()
	content, err := text.ReadFile(filepath.Join("testdata", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return text.Clean(content)
}

func gateKind(output string, names ...string) string {
	return Kind(Failure{Gate: "check", Reason: "gate `check` exited 1", Output: output, Names: names})
}

func TestErrorsAreFoundInTheMiddleOfLongOutput(t *testing.T) {
	noise := strings.Repeat("building something\n", 1000)
	for _, c := range []struct{ name, kind, keeps, drops string }{
		{"tsc", "TS2339: Property '…' does not exist on type '{…}'", "Type 'string' is not assignable", ""},
		{"tsc_pretty", "TS2339: Property '…' does not exist on type '{…}'", "src/t.ts:3:3", "~~~"},
		{"jest", "TypeError: Cannot read properties of undefined (reading '…')", `+   "total": 2`, "✓ adds"},
		{"jest_suite", "Cannot find module '…' from '…'", "FAIL src/load.test.js", "jest-resolve"},
		{"vitest", "TypeError: Cannot read properties of undefined (reading '…')", "❯ src/cart.test.js:2:45", "stdout |"},
		{"eslint", "ESLint: no-undef", "src/a.js\n  2:7", "no-console"},
		{"go_build", "undefined", `"os" imported and not used`, ""},
		{"go_test", "… = N, want N", `Total("two") = 2, want 3`, "all is well"},
		{"go_panic", "panic: runtime error: index out of range … with length N", "cart_test.go:5", "tRunner"},
		{"pytest", "KeyError: '…'", ">       assert total(", "PASSED"},
		{"pytest_import", "ModuleNotFoundError: No module named '…'", "test_import.py:1", "Hint:"},
		{"python", "KeyError: '…'", "KeyError: 'price'", ""},
		{"cargo_build", "E0308: mismatched types", "expected `u32`, found `&str`", "unused import"},
		{"cargo_test", "panicked: assertion left == right failed", "right: 3", "rust_begin_unwind"},
	} {
		t.Run(c.name, func(t *testing.T) {
			output := sample(t, c.name)
			extract := Extract(noise + output + noise)
			if !strings.Contains(extract, c.keeps) || c.drops != "" && strings.Contains(extract, c.drops) || len(extract) > room+100 {
				t.Errorf("want %q and no %q in:\n%s", c.keeps, c.drops, extract)
			}
			for _, from := range []string{output, extract} {
				if kind := gateKind(from); kind != c.kind {
					t.Errorf("kind is %q, want %q", kind, c.kind)
				}
			}
			if brief := Brief(extract, 8, 1000); gateKind(brief) != c.kind || strings.Count(brief, "\n") >= 8 {
				t.Errorf("the brief is long, or shows another error:\n%s", brief)
			}
		})
	}
}

func TestARareErrorSurvivesAFloodOfAnother(t *testing.T) {
	var output strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&output, "a.ts(%d,1): error TS2304: Cannot find name 'x%d'.\n", i, i)
		if i == 500 {
			output.WriteString("a.ts(1,1): error TS2554: Expected 2 arguments, but got 1.\n")
		}
	}
	extract := Extract(output.String())
	if !strings.Contains(extract, "TS2554") || !strings.HasSuffix(extract, "more errors …]") || len(extract) > room+100 {
		t.Error(extract)
	}
}

func TestKindSetsParticularsAside(t *testing.T) {
	// The outputs of a row share a kind, which no other row has.
	seen := map[string]bool{}
	for _, row := range [][]string{
		{"src/a.rb:12: error: no method 'foo' (took 1.5s)", "lib/deep/b.rb:7: error: no method 'bar' (took 20ms)"},
		{"src/a.rb:12: error: unexpected end"},
		{"Alert has no header", "Toast has no header"},
		{"ReferenceError: foo is not defined", "ReferenceError: bar is not defined"},
		{"AssertionError: expected 2 to be 3 // Object.is equality", "AssertionError: expected 'a' to be undefined"},
		{"a.go:1:2: x.Foo undefined (type T has no field or method Foo)", "b.go:3:4: list.Len undefined (type *List has no field or method Len)"},
		{"a.ts(1,1): error TS2551: Property 'ref' does not exist on type 'Form'. Did you mean 'refs'?", "b.ts(2,2): error TS2339: Property 'x' does not exist on type 'Modal'."},
		{"a.ts(1,1): error TS2339: Property 'x' does not exist on type 'Readonly<{}>'."},
		{`a.ts(1,1): error TS2322: Type '{ a: 'x'; }' is not assignable to type 'B'.`, "b.ts(1,1): error TS2322: Type 'string' is not assignable to type 'number'."},
		{"", "12:import { mount } from 'enzyme';", "3:const a = shallow(b);"},
	} {
		kind := gateKind(row[0], "src/Alert.js", "src/Toast.js")
		if seen[kind] {
			t.Errorf("%q has an earlier row's kind, %q", row[0], kind)
		}
		seen[kind] = true
		for _, output := range row[1:] {
			if other := gateKind(output, "src/Alert.js", "src/Toast.js"); other != kind {
				t.Errorf("%q is %q, want %q", output, other, kind)
			}
		}
	}
}

func TestKindOfOtherEndings(t *testing.T) {
	for want, f := range map[string]Failure{
		"timed out":                                    {Gate: "x", Reason: "gate `x` timed out after 2s", Output: "error: half way"},
		"the verifier objects":                         {Reason: "the verifier objects: the button is red", Output: "the button is red"},
		"conflicts with the branch in …":               {Reason: "conflicts with the branch in a/b.js, c.js and 3 more"},
		"agent exited 1: SyntaxError: bad token (N:N)": {Reason: "agent exited 1", Output: "working\nSyntaxError: bad token (1:7)\ndone"},
	} {
		if kind := Kind(f); kind != want {
			t.Errorf("kind is %q, want %q", kind, want)
		}
	}
}
