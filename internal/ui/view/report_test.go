package view

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// reportedRun has one failed unit with this output, and so many landed ones.
func reportedRun(output string, landed int) *state.Run {
	r, specs := state.New(), make([]state.Spec, landed+1)
	for i := range specs {
		specs[i] = state.Spec{ID: fmt.Sprintf("src/é%d.js", i), Rank: i}
	}
	r.Apply(state.Event{Open: &state.Open{Branch: "b"}, Plan: &state.Plan{Units: specs},
		Move: &state.Move{Unit: specs[0].ID, To: state.Failed, Reason: "red", Failure: &state.Failure{Reason: "red", Output: output}}})
	for _, spec := range specs[1:] {
		r.Apply(state.Event{Move: &state.Move{Unit: spec.ID, To: state.Landed, Commit: "0123456789abc"}})
	}
	return r
}

func TestReportIsCutBetweenBlocks(t *testing.T) {
	r := reportedRun(strings.Repeat("error: no\n", 9), 30)
	whole := Report(r, ReportOptions{})
	for limit := 200; limit < len(whole)+100; limit += 7 {
		md := Report(r, ReportOptions{Limit: limit})
		if len(md) > limit || strings.Count(md, "```")%2 != 0 || strings.Count(md, "<details>") != strings.Count(md, "</details>") ||
			md != whole && !strings.HasSuffix(md, cutNotice) {
			t.Fatalf("within %d bytes:\n%s", limit, md)
		}
	}
}

func TestJUnitHoldsAnyOutput(t *testing.T) {
	content, err := JUnit(reportedRun("]]></failure>&\x00\x1b[31m\xff\uffff at /app/x.js, src/app/y.js, /apple", 1), ReportOptions{Folders: map[string]string{"/app": "."}})
	if err != nil {
		t.Fatal(err)
	}
	var got junitSuites
	if err := xml.Unmarshal(content, &got); err != nil {
		t.Fatal(err)
	}
	if want := "]]></failure>&\ufffd\ufffd at x.js, src/app/y.js, /apple"; got.Tests != 2 || got.Failures != 1 || got.Suite.Cases[0].Failure.Output != want {
		t.Errorf("got\n%s", content)
	}
}
