package gate

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// ratchetVerdict is that of a ratchet which prints output and ends so.
func ratchetVerdict(t *testing.T, c Comparison, output string, exit proc.Exit) Verdict {
	t.Helper()
	v, err := Runner{Dir: "/slot",
		Exec: func(_ context.Context, s proc.Spec) (proc.Exit, error) {
			_, err := io.WriteString(s.Stdout, output)
			return exit, err
		},
		Files:   func(context.Context) ([]string, error) { return []string{"a.c", "b.c", "c.c", "z.c"}, nil },
		Compare: func(Gate) Comparison { return c },
	}.Run(t.Context(), Gate{Command: "lint", Ratchet: true})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRatchet(t *testing.T) {
	const a, b, added = "a.c:1: old a\n", "b.c:2: old b\n", "c.c:3: added\n"
	red := proc.Exit{Code: 1}
	base := ratchetVerdict(t, Comparison{}, a+b, red).Report.Findings
	renamed := []git.Change{{Status: 'R', OldPath: "a.c", Path: "z.c"}}
	for name, c := range map[string]struct {
		Comparison
		output string
		exit   proc.Exit
		// reason is a part of the failure's, and shown all of its output.
		reason, shown string
	}{
		"the same":            {output: a + b, exit: red},
		"moved":               {output: b + "/slot/a.c:9: old a\n", exit: red},
		"all fixed":           {},
		"renamed":             {Comparison: Comparison{Changes: renamed}, output: "z.c:1: old a\n" + b, exit: red},
		"one for another":     {output: a + "/slot/" + added, exit: red, reason: "ratchet `lint` reports 1 new finding", shown: added},
		"exit code hidden":    {output: a + b + added, reason: "1 new finding", shown: added},
		"once more":           {output: a + "a.c:7: old a\n" + b, exit: red, reason: "1 new finding", shown: "a.c:7: old a\n"},
		"unreadable":          {output: "no licence\n", exit: red, reason: "exited 1 and cannot be read", shown: "no licence\n"},
		"timed out half way":  {output: a, exit: proc.Exit{TimedOut: true}, reason: "timed out", shown: a},
		"must be clean":       {Comparison: Comparison{Clean: []string{"a.c"}}, output: a + b, exit: red, reason: "1 finding where there must be none", shown: a},
		"is clean":            {Comparison: Comparison{Clean: []string{"a.c"}}, output: b, exit: red},
		"renamed, not clean":  {Comparison: Comparison{Clean: []string{"a.c"}, Changes: renamed}, output: "z.c:1: old a\n", exit: red, reason: "must be none", shown: "z.c:1: old a\n"},
		"tolerated":           {Comparison: Comparison{Tolerated: []string{"c.c"}}, output: a + added, exit: red},
		"tolerated elsewhere": {Comparison: Comparison{Tolerated: []string{"b.c"}}, output: added, exit: red, reason: "1 new finding", shown: added},
		"tolerated, but changed": {Comparison: Comparison{Tolerated: []string{"c.c"}, Changes: []git.Change{{Status: 'M', OldPath: "c.c", Path: "c.c"}}},
			output: added, exit: red, reason: "1 new finding", shown: added},
	} {
		c.Base = base
		v := ratchetVerdict(t, c.Comparison, c.output, c.exit)
		if v.Passed != (c.reason == "") || !strings.Contains(v.Reason, c.reason) || !v.Passed && v.Output+"\n" != c.shown {
			t.Errorf("%s: passed %t, %q, showing %q; want %q, showing %q", name, v.Passed, v.Reason, v.Output, c.reason, c.shown)
		}
	}
}

// A log keeps only the two ends of a long output.
func TestRatchetReadsTheMiddleOfLongOutput(t *testing.T) {
	filler := strings.Repeat(fmt.Sprintf("%0999d\n", 0), 1100)
	v := ratchetVerdict(t, Comparison{}, filler+"a.c:1: hidden\n"+filler[:300_000], proc.Exit{})
	if v.Passed || v.Output != "a.c:1: hidden" {
		t.Errorf("passed %t, showing %.100q", v.Passed, v.Output)
	}
}
