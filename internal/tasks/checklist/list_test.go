package checklist

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// summary has a word for each task: its id, then any "=state", "<dependencies" and "@file".
// Stages are in order, with ";" between them.
func summary(l *List) string {
	tasks := slices.SortedStableFunc(slices.Values(l.Tasks), func(a, b Task) int { return a.Stage - b.Stage })
	var out strings.Builder
	for i, t := range tasks {
		if i > 0 && t.Stage != tasks[i-1].Stage {
			out.WriteString(";")
		}
		out.WriteString(" " + t.ID)
		if t.Done {
			out.WriteString("=done")
		}
		for _, part := range [][2]string{{"=", t.Aside}, {"+", strings.Join(t.Criteria, ",")}, {"<", strings.Join(t.DependsOn, ",")}, {"@", strings.Join(t.Files, ",")}} {
			if part[1] != "" {
				out.WriteString(part[0] + part[1])
			}
		}
	}
	return strings.TrimSpace(out.String())
}

func TestRead(t *testing.T) {
	const waves = "\n```json\n{\"waves\": [{\"tasks\": [\"1.1\", \"2\"]},\n\n{\"tasks\": [\"1.2\", \"9\"]}, {\"tasks\": [4]}]}\n```\n"
	for name, c := range map[string][2]string{
		"marks":             {"- [ ] a\n* [x] b\n+ [X] c\n- [-] d\n- [~] e\n- [~] f (DEFERRED)\n- [ ]* g\n- [x]* h\n- [] i", "1; 2=done; 3=done; 4; 5=skipped; 6=deferred; 7=optional; 8=done; 9"},
		"no tasks":          {"- [P] a\n- [x](url)\n- [ ]\n```\n- [ ] b\n```\n<!--\n- [ ] c\n-->\n<!-- - [ ] d -->\n- [ ] e\n---", "1"},
		"ids":               {"- [ ] **T001** a\n- [ ] T019a [US1] b\n- [ ] **FIX-3: c**\n- [ ] 3 retries\n- [ ] 2FA\n- [ ] **7. d**\n\n8. [ ] e", "T001; T019a; FIX-3; 4; 5; 7; 8"},
		"repeated ids":      {"## A\n1. [ ] a\n2. [ ] b\n## B\n1. [ ] c\n4. [ ] d\n- [ ] e\n- [ ] 5. f", "1; 2; 3; 4; 5b; 5"},
		"criteria":          {"- [ ] 1.1 a\n  - [x] b\n\n    - [ ] c\n- [ ] 1.2 d\n\t- [ ] 2.1 e", "1.1+b,c; 1.2+2.1 e"},
		"groups":            {"- [x] 1. g\n  - [ ] 1.1 a\n  - [ ] 1.2 g\n    - [ ] 1.2.1 b\n- [ ]* 2. g\n- [ ] 2.1 c\n- [ ] 9.2a g\n  - [ ] 9.2a.1 d\n- [ ] 10. e", "1.1; 1.2.1; 2.1=optional; 9.2a.1; 10"},
		"project criteria":  {"- [ ] a\n## Success Criteria\n- [ ] b\n## More\n**Acceptance criteria:**\n- [ ] c\n\nThen:\n- [ ] d", "1; 2"},
		"parallel":          {"## A\n- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [US1] [P] c\n## B\n- [ ] T4 [P] d\n- [ ] T5 e, depends on T1\n- [ ] T6 [P] f", "T1; T2 T3; T4; T5<T1; T6"},
		"one file":          {"- [ ] T1 [P] in a/b.go\n- [ ] T2 [P] in `a/b.go`.\n- [ ] T3 [P] in a/c.go\n- [ ] T4 in a/b.go", "T1@a/b.go T2@a/b.go T3; T4"},
		"dependencies":      {"- [ ] 1. a\n- [ ] 2. b (depends on 1)\n- [ ] 3. c\n  - **Depends on:** none\n- [ ] 4. d depends on 2 services\n  - _Requirements: 1_", "1 2<1 3; 4"},
		"ranges":            {"- [ ] T1 [P] a\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d\n- [ ] T5 e. Depends\n  on T1–T3, and **T4**, Phase 3. Depends on FR-1.", "T1; T2; T3; T4; T5<T1,T2,T3,T4"},
		"a later task":      {"- [ ] T1 [P] a, blocked by T3\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d", "T2; T1<T3 T3; T4"},
		"a group is needed": {"- [ ] 1. g\n  - [ ] 1.1 a\n  - [ ] 1.2 b\n- [ ] 2. c. Depends on task 1.", "1.1; 1.2 2<1.1,1.2"},
		"waves":             {"- [ ] 1. g\n  - [ ] 1.1 a\n  - [ ] 1.2 b\n- [ ] 2. g\n  - [ ] 2.1 c\n- [ ] 3. Checkpoint\n- [ ] 4. d\n- [ ] 5. Checkpoint\n" + waves, "1.1 2.1; 1.2; 3; 4; 5"},
	} {
		for _, source := range []string{c[0], strings.ReplaceAll(c[0], "\n", "  \r\n"), strings.ReplaceAll(c[0], "\n", "\r"), strings.ReplaceAll(c[0], " ", "\u00a0"), strings.ReplaceAll(c[0], "  ", "\t")} {
			if l, err := Read(source); err != nil {
				t.Errorf("%s: %q: %v", name, source, err)
			} else if got := summary(l); got != c[1] {
				t.Errorf("%s: %q:\n got %s\nwant %s", name, source, got, c[1])
			}
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for source, want := range map[string]string{
		"```\n- [ ] a\n```": "no tasks",
		"### US-1: A\n**Acceptance Criteria:**\n- [ ] a\n## Questions\n- [ ] b": "prd convert",
		"- [ ] T1 a\n- [ ] T2 b, depends on T9":                                 "line 2: task T2 depends on T9",
		"- [ ] a\n\x1b[31m- [ ] b\x1b[0m":                                       "line 2: this task's box is among control characters",
		"- [ ] a\n\n```\n- [ ] b":                                               "line 3: this code block is never closed",
		"- [ ] a\n\n```\n{\"waves\": [}\n```":                                   "line 3: cannot read the waves",
		strings.Repeat("- [ ] [P] a\n", maxStage+1):                             "line 501: more than the limit of 500",
	} {
		if _, err := Read(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", source, err, want)
		}
	}
}

func TestTaskText(t *testing.T) {
	const source = "# Shop\nUse Go.\n## Phase %d%s\nGoal: pay.\n- [ ] %d. Basket\n  - [%s] %[3]d.1 Store\n    it%[5]s\n    - in SQLite\n  - [ ] %[3]d.2 Show it\n## Execution Order\nPick one.\n## Notes\nNo cgo."
	l, err := Read(fmt.Sprintf(source, 1, "", 1, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	const want = "1.1 Store\n  it\n  - in SQLite\n\nIt is one task of the following, whose other tasks are not yours:\n\n> ## Phase 1\n> Goal: pay.\n> \n> 1. Basket"
	if task := l.Tasks[0]; task.Title != "Store it" || task.Text != want || l.Title != "Shop" || l.Description != "Use Go.\n\n## Notes\nNo cgo." {
		t.Errorf("got %#v", l)
	}
	kept, err := Read(fmt.Sprintf(source, 2, " ✅", 7, "x", " (depends on 7.2)"))
	if err != nil || kept.Tasks[0].Wording != l.Tasks[0].Wording {
		t.Errorf("bookkeeping reworded the task: %#v, %v", kept, err)
	}
}
