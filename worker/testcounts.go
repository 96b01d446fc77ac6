package worker

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/guard"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A TestCount is how many tests a gate runs without some work, and with it.
type TestCount struct {
	Gate   string `json:"gate"`
	Before int    `json:"before"`
	After  int    `json:"after"`
}

// compareTests notes the gates that run fewer tests than on the base, and rejects work that has lost them
// by renaming their file. verdicts are those of r's gates, which have passed.
func (a *attempt) compareTests(ctx context.Context, r Request, verdicts []gate.Verdict) error {
	if !a.changed() || !slices.ContainsFunc(verdicts, func(v gate.Verdict) bool { return v.Tests != nil }) {
		return nil
	}
	before, err := a.testsOnBase(ctx, r, verdicts)
	if err != nil {
		return err
	}
	var counts []guard.Count
	for i, v := range verdicts {
		if v.Tests != nil && before[i] != nil {
			counts = append(counts, guard.Count{Gate: v.Gate.Command(), Before: *before[i], After: *v.Tests})
		}
	}
	for _, c := range guard.Fallen(counts) {
		if renamed := guard.RenamedTests(a.changes, r.Checks.Protect); r.Checks.KeepTests && len(renamed) > 0 {
			return reject(guard.LostByRenaming(renamed, c), "")
		}
		a.result.LostTests = append(a.result.LostTests, TestCount(c))
	}
	return nil
}

// testsOnBase returns the base's count for each verdict that has one, or nil where that is unknown.
// The merger has counted for the gates that need no unit, and a ratchet has been read there.
// The others run on the base only if the changes give cause.
func (a *attempt) testsOnBase(ctx context.Context, r Request, verdicts []gate.Verdict) ([]*int, error) {
	counts := make([]*int, len(verdicts))
	var wanted []int
	for i, v := range verdicts {
		if n, known := r.Known.Tests[v.Gate.Command()]; known {
			counts[i] = &n
		} else if found := a.comparer.found[v.Gate.Command()]; found != nil && found.Tests != nil {
			counts[i] = found.Tests
		} else if v.Tests != nil {
			wanted = append(wanted, i)
		}
	}
	if len(wanted) == 0 {
		return counts, nil
	}
	if cause, err := guard.MayLoseTests(ctx, a.repo, a.changes); err != nil || !cause {
		return counts, err
	}
	gates, _, err := a.Inspect(ctx, r, r.Base)
	if gates = slices.DeleteFunc(gates, func(g Gate) bool { return g.Merge }); err != nil || len(gates) != len(verdicts) {
		return counts, err // a placeholder has no value on the base
	}
	a.log.Printf("Counting the tests of %.10s, to compare the work's with.", r.Base)
	if failure, err := checkout(ctx, a.slot, r.Base); failure != nil || err != nil {
		return counts, err
	}
	run := func(i int) (gate.Verdict, error) {
		v, _, err := a.runLimited(ctx, Gate{Command: gate.Gate(gates[i]).OnBase(), Env: gates[i].Env}, false)
		return v, err
	}
	for _, i := range wanted {
		v, err := run(i)
		if err == nil && !v.Passed && (v.Tests == nil || *v.Tests == 0) {
			// It may need what the gates before it build.
			for earlier := 0; i > 0 && earlier <= i && err == nil; earlier++ {
				v, err = run(earlier)
			}
		}
		if err != nil {
			return nil, err
		}
		counts[i] = v.Tests
	}
	return counts, a.checkoutWork(ctx)
}

// lostTestsSection tells the verifier of the counts that fell.
func (a *attempt) lostTestsSection() (section string) {
	for _, c := range a.result.LostTests {
		section += fmt.Sprintf("%s\n    ran %s before the work, and runs %d now\n", text.Line(c.Gate), text.Count(c.Before, "test"), c.After)
	}
	if section == "" {
		return ""
	}
	return "\n## Fewer tests run\n\nFind out which tests are gone, and object unless the task calls for that.\n\n" + text.Fenced("", section)
}
