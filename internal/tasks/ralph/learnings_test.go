package ralph

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func joined(learnings []Learning) string {
	var lines []string
	for _, l := range learnings {
		lines = append(lines, l.Text)
	}
	return strings.Join(lines, "|")
}

func TestLearningsNameTheirEntries(t *testing.T) {
	path := filepath.Join(t.TempDir(), ProgressName)
	put(t, path, "## Monday - Basket\n### Files\n- x\n### Learnings\n- a\n### US-2\nLEARNED: b\n---\nLEARNED: c\n")
	_, recent, err := new(Log).Learnings(path)
	if want := []Learning{{"a", "Monday - Basket"}, {"b", "US-2"}, {"c", ""}}; err != nil || !slices.Equal(recent, want) {
		t.Errorf("got %q, %v", recent, err)
	}
}

func TestLearnings(t *testing.T) {
	ours := Entry{
		Time: time.Unix(0, 0), Unit: "US-001", Bullets: []string{"Failed"},
		Output:    "## Codebase Patterns\n- no\n- **Learnings:**\n  - no\n```\n---",
		Learnings: []string{"use pnpm", "Learnings: keep this"},
	}.String()
	for name, c := range map[string]struct{ log, patterns, recent string }{
		"ours":         {ours + ours, "", "use pnpm|Learnings: keep this|use pnpm|Learnings: keep this"},
		"patterns":     {"## Codebase Patterns\nIntro:\n- a\n  wrapped\n\n### Tests\n* b\n  - inner\n# Ralph Progress Log\n- no\n", "a wrapped|b - inner", ""},
		"deeper entry": {"## Codebase Patterns\n- a\n### 2026-01-01 - US-1\n- no\n", "a", ""},
		"ralph":        {"## d - US-1\n- did\n- **Learnings for future iterations:**\n  - a\n\t- b\n- Files: no\n  - no\n---\n", "", "a - b"},
		"heading":      {"### Learnings:\n- a\n\n1. b\n\nFiles changed:\n- no\n", "", "a|b"},
		"label":        {"**Key learnings**:\n- a\nFiles\n- no\n", "", "a"},
		"one line":     {"- Learnings: a\n- no\nLEARNED: b\n- no\n- Learning rate is now 3\n", "", "a|b"},
		"nothing":      {"## Codebase Patterns\n- (none yet)\n---\n- Learnings: None.\n", "", ""},
		"code":         {"## Codebase Patterns\n- a\n```sh\n# comment\n- no\n```\n- b\n", "a|b", ""},
		"windows":      {"\uFEFF## Codebase Patterns\r\n- a\x1b[0m\r\n", "a", ""},
	} {
		path := filepath.Join(t.TempDir(), ProgressName)
		put(t, path, c.log)
		patterns, recent, err := new(Log).Learnings(path)
		if err != nil || strings.Join(patterns, "|") != c.patterns || joined(recent) != c.recent {
			t.Errorf("%s: got %q, %q, %v", name, patterns, recent, err)
		}
	}
	if patterns, recent, err := new(Log).Learnings(filepath.Join(t.TempDir(), "absent")); patterns != nil || recent != nil || err != nil {
		t.Errorf("absent log: got %q, %q, %v", patterns, recent, err)
	}
}

func TestLearningsOfRealLogs(t *testing.T) {
	paths, _ := filepath.Glob("../../../../shared/prds/progress/*.txt")
	if len(paths) == 0 {
		t.Skip("no sample logs")
	}
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		patterns, recent, err := new(Log).Learnings(path)
		if err != nil || (len(patterns) > 0) != strings.Contains(string(content), "## Codebase Patterns") ||
			len(recent) < strings.Count(string(content), "Learnings") ||
			slices.ContainsFunc(recent, func(l Learning) bool { return strings.HasPrefix(l.Text, "Files changed") }) {
			t.Errorf("%s: %d patterns, %d learnings, %v", path, len(patterns), len(recent), err)
		}
	}
}
