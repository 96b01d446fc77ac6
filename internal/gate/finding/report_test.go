package finding

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var update = flag.Bool("update", false, "rewrite testdata/runs.golden")

// recorded returns what a real tool printed, which testdata/runs keeps under its command and exit code.
func recorded(t testing.TB, name string) Output {
	t.Helper()
	parts := strings.SplitN(readFile(t, "runs/"+name+".txt"), "\n", 3)
	return Output{
		Command: strings.TrimPrefix(parts[0], "$ "), ExitCode: number(strings.TrimPrefix(parts[1], "exit ")), Text: parts[2],
		Root: "/project", Files: strings.Split(strings.TrimSpace(readFile(t, "files.txt")), "\n"),
	}
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func recordings(t testing.TB) (names []string) {
	t.Helper()
	entries, err := os.ReadDir("testdata/runs")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		names = append(names, strings.TrimSuffix(e.Name(), ".txt"))
	}
	return names
}

func describe(r Report) string {
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "  %s:%d [%s] <%s> %s\n", f.File, f.Line, f.Rule, f.Test, f.Message)
	}
	if r.Counted {
		fmt.Fprintf(&b, "  tests: %d\n", r.Tests)
	}
	if r.Incomplete != "" {
		fmt.Fprintf(&b, "  incomplete: %s\n", r.Incomplete)
	}
	return b.String()
}

func TestRealOutput(t *testing.T) {
	var all strings.Builder
	golden := readFile(t, "runs.golden")
	for _, name := range recordings(t) {
		got := "# " + name + "\n" + describe(Parse(recorded(t, name))) + "\n"
		if all.WriteString(got); !*update && !strings.Contains(golden, got) {
			t.Errorf("runs.golden differs from:\n%s", got)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/runs.golden", []byte(all.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// A tool that dies half way must not look as if it had found less.
func TestOutputThatEndsEarlyIsIncomplete(t *testing.T) {
	for _, name := range []string{
		"jest", "jest_many", "vitest", "node_tap", "node_spec", "pytest", "pytest_xdist", "eslint", "pyright", "go_test", "go_test_json",
		"cargo_test_quiet", "pytest_junit", "ruff_sarif",
	} {
		o := recorded(t, name)
		whole, lines := Parse(o), strings.SplitAfter(o.Text, "\n")
		for n := 0; n < len(lines); n += 1 + len(lines)/40 {
			o.Text = strings.Join(lines[:n], "")
			r := Parse(o)
			// Between two packages or two binaries, and in a list that closes the output, nothing shows a cut.
			between := strings.HasPrefix(name, "go_") && len(r.Findings) == 2 || name == "cargo_test_quiet" && len(r.Findings) == 3 || name == "node_spec" && r.Counted
			if r.Incomplete == "" && len(r.Findings) < len(whole.Findings) && New(whole.Findings, r.Findings, nil) == nil && !between {
				t.Errorf("%s, cut after %d lines, seems complete:\n%s", name, n, describe(r))
			}
		}
	}
}

func TestOtherOutput(t *testing.T) {
	const sarif = `{"version":"2.1.0","runs":[{"tool":{"driver":{"rules":[{"id":"A","defaultConfiguration":{"level":"error"}}]}},"results":[` +
		`{"ruleId":"A","message":{"text":"a"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"src/my%20shop.py"},"region":{"startLine":2}}}]},` +
		`{"ruleId":"A","message":{"text":"b"},"suppressions":[{}]},{"ruleId":"B","level":"note","message":{"text":"c"}}]}]}`
	files := []string{"Makefile", "src/my shop.py", "lib/a.rb", "web/src/a.ts", "web/src/b.ts", "api/src/a.ts", "shared/c.ts"}
	for _, c := range []struct {
		name, command, output string
		exit                  int
		want                  string
	}{
		{"any tool", "", "./lib/a.rb:3:1: no method\nMakefile:2: odd\n", 1, "lib/a.rb:3 [] <> no method|Makefile:2 [] <> odd"},
		{"grep", "", "lib/a.rb:3:TODO one\n", 0, "lib/a.rb:3 [] <> TODO one"},
		{"no places", "", "12:30:45: started\nlocalhost:8080: refused\nsee https://x.org:80: there\nmake: *** [Makefile:2: all] Error 1\n", 2, "incomplete: its output names no error in a file and no failed test"},
		{"a warning beside an error", "", "lib/a.rb:1: warning: old\nlib/a.rb:2: error: bad\nlib/a.rb:2: note: see\n", 1, "lib/a.rb:2 [] <> bad"},
		{"a warning that fails", "", "lib/a.rb:1: warning: old\n", 1, "lib/a.rb:1 [] <> old"},
		{"warnings that would fail", "eslint --max-warnings 0", "lib/a.rb:1: warning: old\nlib/a.rb:2: error: bad\n", 1, "lib/a.rb:1 [] <> old|lib/a.rb:2 [] <> bad"},
		{"mypy's code wrapped alone", "", "a.py:8: error: No annotation\n [no-untyped-def]\n    def f(x):\n", 1, "a.py:8 [no-untyped-def] <> No annotation"},
		{"killed", "", "lib/a.rb:2: bad\n", 137, "lib/a.rb:2 [] <> bad|incomplete: it was killed, or a command in it did not start"},
		{"a crash after a finding", "", "lib/a.rb:2: bad\nTraceback (most recent call last):\n", 1, "lib/a.rb:2 [] <> bad|incomplete: it crashed: Traceback (most recent call last):"},
		{"a missing tool in a pipe", "", "sh: 1: mypy: not found\n", 0, "incomplete: it crashed: sh: 1: mypy: not found"},
		{"a traceback that a test printed", "", "Traceback (most recent call last):\n1 passed in 0.1s\n", 0, "tests: 1"},
		{"failures without names", "", "Tests:       2 failed, 2 total\nlib/a.rb:2: bad\n", 1, "lib/a.rb:2 [] <> bad|tests: 2|incomplete: it counts 2 failures and names 0; use a reporter that names each"},
		{"the folder with most of the files", "", "src/a.ts:1: x\nsrc/b.ts:1: y\n", 1, "web/src/a.ts:1 [] <> x|web/src/b.ts:1 [] <> y"},
		{"either of two folders", "", "src/a.ts:1: x\n", 1, "src/a.ts:1 [] <> x"},
		{"above the folder", "cd api && lint", "src/a.ts:1: x\n../shared/c.ts:1: y\n", 1, "api/src/a.ts:1 [] <> x|shared/c.ts:1 [] <> y"},
		{"absolute", "", "/private/project/lib/a.rb:1: no /project/lib\n/app/lib/a.rb:2: y\n/usr/lib/a.rb:3: z\n", 1, "lib/a.rb:1 [] <> no lib|lib/a.rb:2 [] <> y|/usr/lib/a.rb:3 [] <> z"},
		{"SARIF among logs", "", "{\"log\":1}\n" + sarif + "\ndone\n", 1, "src/my shop.py:2 [A] <> a"},
		{"two JUnit files", "", `<testsuite name="s"><testcase name="a"/></testsuite><testsuite name="s"><testcase name="b"><error message="m"/></testcase></testsuite>`, 1, ":0 [s] <b> m|tests: 2"},
		{"too long", "", strings.Repeat("\n", MaxOutput+1), 0, "incomplete: it printed more than 64 MiB; make it print less"},
	} {
		r := Parse(Output{Text: c.output, ExitCode: c.exit, Command: c.command, Root: "/project", Files: files})
		if got := strings.ReplaceAll(strings.TrimSpace(describe(r)), "\n  ", "|"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestLineEndsAndOtherToolsChangeNothing(t *testing.T) {
	var joined strings.Builder
	var want []Finding
	for _, name := range []string{"eslint", "mypy_pretty", "pytest_qq", "tsc", "jest", "go_test", "ruff", "pytest_junit", "clippy", "pyright", "node_tap", "vitest"} {
		o := recorded(t, name)
		joined.WriteString(o.Text + "\n")
		want = append(want, Parse(o).Findings...)
	}
	o := recorded(t, "tsc")
	o.Text = "\ufeff" + strings.ReplaceAll(joined.String(), "\n", "\r\n")
	if r := Parse(o); r.Incomplete != "" || !slices.Equal(r.Findings, want) {
		t.Errorf("got:\n%s\nwant:\n%s", describe(r), describe(Report{Findings: want}))
	}
}

func TestEveryExcerptOfPytestHasTheExplanation(t *testing.T) {
	output := text.Clean(recorded(t, "pytest_deep").Text)
	for _, excerpt := range []string{Extract(output), Brief(output, 8, 1000), Brief(Extract(output), 8, 1000), Render(Parse(Output{Text: output}).Findings, 1000)} {
		if !strings.Contains(excerpt, "E       ValueError: the cause") || !strings.Contains(excerpt, "KeyError: 'price'") {
			t.Errorf("got:\n%s", excerpt)
		}
	}
}

func TestTriageNamesTheRule(t *testing.T) {
	for name, want := range map[string]string{
		"mypy_syntax": "syntax: Invalid syntax", "ruff": "F821: Undefined name '…'", "ruff_concise": "F821: Undefined name '…'",
		"pyright": "reportUndefinedVariable: … is not defined", "node_tap": "N == N",
	} {
		if got := gateKind(Extract(text.Clean(recorded(t, name).Text))); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range recordings(f) {
		if output := recorded(f, name).Text; len(output) < 2500 {
			f.Add(output)
		}
	}
	f.Fuzz(func(t *testing.T, output string) {
		r := Parse(Output{Text: output, ExitCode: 1, Root: "/project", Files: []string{"web/src/cart.py"}})
		if len(r.Findings) == 0 && r.Incomplete == "" {
			t.Error("a failure without findings is complete")
		}
		if added := New(r.Findings, r.Findings, nil); added != nil {
			t.Errorf("new against itself: %v", added)
		}
		Brief(Extract(text.Clean(output)), 8, 1000)
	})
}

func BenchmarkParse(b *testing.B) {
	for _, name := range []string{"tsc", "mypy", "pytest", "jest", "go_test_json", "ruff_sarif"} {
		for _, size := range []int{1, 8} {
			o := recorded(b, name)
			o.Text = strings.Repeat(o.Text+"\n", size<<20/len(o.Text))
			b.Run(fmt.Sprintf("%s/%dMiB", name, size), func(b *testing.B) {
				for b.Loop() {
					Parse(o)
				}
			})
		}
	}
}
