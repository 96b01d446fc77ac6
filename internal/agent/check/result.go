package check

import (
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A result is what the agent is told of a check.
type result struct {
	// known is false if there is no verdict to go by.
	known, passed bool
	output        string
}

// failure is the result of work for which the commands cannot be told.
func failure(err error) result {
	return result{output: "FAILED: " + text.Line(secret.Mask(err.Error())) + "\n"}
}

// describe reports the verdicts, which are in the order of gates. Of a failure it shows
// only that command's output. Formatters and set-up are left out unless one of them failed.
func describe(gates []gate.Gate, verdicts []gate.Verdict) result {
	var passed, outputs strings.Builder
	for i, v := range verdicts {
		if !v.Passed {
			return result{known: true, output: lines(text.Tail(passed.String(), 50, 2000)) + lines(v.Output) + "FAILED: " + v.Reason + "\n"}
		}
		g := gates[i]
		if g.Label == gates[len(verdicts)-1].Label {
			fmt.Fprintf(&passed, "ok: %s\n", g.Name())
		}
		if g.Label == "" {
			fmt.Fprintf(&outputs, "ok: %s\n%s", g.Name(), lines(text.Tail(v.Output, 100, 1000)))
		}
	}
	return result{known: len(verdicts) > 0, passed: true, output: lines(text.Ends(outputs.String(), 3000, 9000))}
}

// lines ends s with a newline, unless it is empty.
func lines(s string) string {
	if s == "" {
		return ""
	}
	return s + "\n"
}
