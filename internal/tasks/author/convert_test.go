package author

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// summary is "id|title|criteria|dependencies" for each story, with a star if it is done.
func summary(d Draft) string {
	var rows []string
	for _, s := range d.PRD.Stories {
		row := fmt.Sprintf("%s|%s|%s|%s", s.ID, s.Title, strings.Join(s.Criteria, ";"), strings.Join(s.DependsOn, ","))
		if s.Done {
			row += "*"
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, " ")
}

func TestConvertForms(t *testing.T) {
	const two = "US-1|A|a| US-2|B|b|US-1"
	for name, c := range map[string][2]string{
		"bold labels":       {"# P\n### US-1: A\n**Acceptance Criteria:**\n- [ ] a\n### US-2: B\n**Acceptance Criteria**:\n* b\n**Depends on:** us-01", two},
		"label headings":    {"## US-1 – A\n### Acceptance criteria\n1. a\n## [US-2] B\n### Criteria\n\n- b\n### Dependencies\n- US-1 (the schema)", two},
		"labels in a list":  {"### **US-1**: A\n- **Acceptance:**\n  - a\n- **Owner:** me\n### 2. US-2. B\n- Depends on: `US-1`\n- Acceptance: b", two},
		"bold stories":      {"## Stories\n**US-1: A**\n- [ ] a\n\n**US-2: B**\n- [ ] b\n\nBlocked by: US-1\n---\n## Notes\n- [ ] c", two},
		"listed stories":    {"# P\n## User Stories\n- US-1: A\n  - [ ] a\n- US-2: B\n  - [ ] b\n  - Depends on: US-1", two},
		"uneven headings":   {"## US-1: A\n- [ ] a\n\n###US-2: B\n- [ ] b\n\nDepends on: US-1", two},
		"underlined":        {"US-1: A\n---\n- [ ] a\n\nUS-2: B\n---\n- [ ] b\n\nDepends on: US-1\n---", two},
		"no ids":            {"# P\n## Goals\n- x\n## User Stories\n### A\nCriteria:\n- a\n### B\nText.", "US-001|A|a| US-002|B||"},
		"groups":            {"# P\n## Stories\n### Phase 1\n#### AUTH-1: A\n- [ ] a\n## Requirements\n### FR-1: x\ny", "AUTH-1|A|a|"},
		"project criteria":  {"# P\n## Story 1: A\n- [ ] a\n## Acceptance Criteria\n- all", "Story-1|A|a|"},
		"steps of a story":  {"## US-1: A\n- [ ] a\n### Task 1: x\ny", "US-1|A|a|"},
		"code and comments": {"### US-1: A\n```\n### US-2: B\n- [ ] x\n```\n<!--\n### US-3: C\n-->\n- [ ] a", "US-1|A|a|"},
		"wrapped, nested":   {"### US-1: A\nAC:\n- a\nb\n  - c\n- **Status:** shown\n\n**Notes:**\n- n", "US-1|A|a\nb\n  - c;**Status:** shown|"},
		"captions":          {"### US-1: A\nAC:\n\n**API:**\n- a\n\n**UI:**\n- b", "US-1|A|a;b|"},
		"done":              {"### US-1: A\n- [x] a\n### US-2: B\n- [X] a\n- [ ] b\n### US-3: C ✅\n### US-4: D\nStatus: not done\n- [x] a", "US-1|A|a|* US-2|B|a;b| US-3|C||* US-4|D|a|"},
		"ranges": {
			"### US-1: A\n### US-3: C\n### US-2: B\nDepends on: None (unlike US-3)\n### US-4: D\nDepends on: US-1–US-3\n### US-5: E\nDepends on: all previous",
			"US-1|A|| US-3|C|| US-2|B|| US-4|D||US-1,US-3,US-2 US-5|E||US-1,US-3,US-2,US-4",
		},
	} {
		for _, source := range []string{c[0], "\uFEFF" + strings.ReplaceAll(c[0], "\n", "  \r\n"), strings.ReplaceAll(c[0], " ", "\u00a0")} {
			if d, err := Convert([]byte(source), "file"); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got := summary(d); got != c[1] {
				t.Errorf("%s:\n got %q\nwant %q", name, got, c[1])
			}
		}
	}
}

func TestConvertRefuses(t *testing.T) {
	const head = "### US-1: A\n### US-2: B\n### US-3: C\n"
	for source, want := range map[string]string{
		"# Only prose\n\nHello.":                         "no story found",
		head + "### US-01: D":                            "line 4: the story on line 1 has the id",
		head + "Depends on: US-9":                        "line 4, the dependencies of US-3: no story has the id US-9",
		head + "Depends on: the login page":              "cannot tell",
		head + "Depends on: US-1 but not US-2":           "cannot tell",
		head + "Depends on: US-1, 2":                     "cannot tell",
		head + "```\n### US-4: D":                        "line 4: this code block is never closed",
		head + "<!--\n### US-4: D":                       "line 4: this comment is never closed",
		"## US-1\nDepends: US-2\n## US-2\nDepends: US-1": "cycle",
	} {
		if _, err := Convert([]byte(source), "file"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func TestConvertRanksByPriority(t *testing.T) {
	d, err := Convert([]byte("## US-1: A\n## US-2: B\nPriority: Low\n## US-3: C\n**Priority:** P1"), "file")
	if err != nil {
		t.Fatal(err)
	}
	if s := d.PRD.Stories; s[2].Priority >= s[1].Priority || s[1].Priority >= s[0].Priority {
		t.Errorf("got %s", d.JSON)
	}
}

func TestConvertRealSamples(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "..", "shared", "prds", "markdown")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no samples:", err)
	}
	type counts struct{ stories, criteria, edges, gates int }
	for name, want := range map[string]counts{
		"9oelM__xrpl-cli-ng.md":                   {4, 32, 0, 0},
		"Invertus__brad-search-php-sdk.md":        {18, 0, 0, 3},
		"OmerFarukOruc__antigravity-dashboard.md": {10, 51, 13, 0},
		"aodhgan__eth-rpc-proxy.md":               {4, 19, 0, 0},
	} {
		source, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if want.criteria == 0 {
			want.criteria = bytes.Count(source, []byte("\n- [ ] "))
		}
		d, err := Convert(source, name)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, kept := counts{stories: len(d.PRD.Stories), gates: len(d.PRD.Gates)}, d.PRD.Description
		for _, s := range d.PRD.Stories {
			got.criteria, got.edges, kept = got.criteria+len(s.Criteria), got.edges+len(s.DependsOn), kept+s.Text
		}
		if got != want || len(d.Notes) > 0 {
			t.Errorf("%s: got %+v, want %+v; notes %q", name, got, want, d.Notes)
		}
		for l := range strings.Lines(string(source)) {
			words := strings.Fields(l)
			if len(words) > 4 && !slices.Contains([]byte("#*"), l[0]) && !strings.Contains(kept, strings.Join(words[3:], " ")) && !strings.Contains(kept, strings.TrimSpace(l)) {
				t.Errorf("%s: lost %q", name, l)
			}
		}
	}
}
