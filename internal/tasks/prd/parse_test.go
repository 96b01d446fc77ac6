package prd

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, data string) *PRD {
	t.Helper()
	p, err := Parse([]byte(data))
	if err != nil {
		t.Fatalf("%v in:\n%.500s", err, data)
	}
	return p
}

var dialects = map[string]struct {
	json string
	want PRD
}{
	"ralph": {`{"project": "P", "branchName": "ralph/x", "description": "D", "qualityGates": ["make"], "userStories": [
		{"id": "A", "title": "T", "acceptanceCriteria": ["c"], "priority": 2, "passes": true, "gates": ["g"], "files": ["f"]},
		{"id": "B", "title": "U", "priority": 0, "passes": "cancelled", "dependsOn": ["A", "A"]}]}`,
		PRD{Project: "P", Branch: "ralph/x", Description: "D", Gates: []string{"make"}, Declared: true, Stories: []Story{
			{ID: "A", Title: "T", Criteria: []string{"c"}, Priority: 2, Done: true, Gates: []string{"g"}, Files: []string{"f"}},
			{ID: "B", Title: "U", DependsOn: []string{"A"}, Aside: "cancelled"}}}},
	"snake case": {`{"project": {"name": "P", "description": "D"}, "gates": [{"name": "M1"}], "quality_commands": ["prose"], "user_stories": [
		{"id": 1, "acceptance_criteria": [{"text": "c", "id": "x"}], "priority": "High", "status": "Completed"},
		{"id": 2.0, "acceptance": "d", "priority": "P0", "status": "in progress", "depends_on": [1]}]}`,
		PRD{Project: "P", Description: "D", Declared: true, Stories: []Story{
			{ID: "1", Criteria: []string{"c"}, Priority: 1, Done: true},
			{ID: "2", Criteria: []string{"d"}, DependsOn: []string{"1"}}}}},
	"feature list": {`[{"description": "T\nmore", "steps": ["s"], "passed": true}, {"name": "U", "description": "x", "complete": false}]`,
		PRD{Stories: []Story{
			{ID: "1", Anonymous: true, Title: "T", Criteria: []string{"s"}, Priority: noPriority, Done: true},
			{ID: "2", Anonymous: true, Title: "U", Priority: noPriority}}}},
	"first list with objects": {"// [\n" + `{"projectName": "P", "stories": ["no"], /* " */ "tasks": [
		{"id": "A", "priority": 2.5, "blockedBy": [], "passes": false, "status": "done",}, {"id": "B", "priority": "2"},],} // end`,
		PRD{Project: "P", Declared: true, Stories: []Story{{ID: "A", Priority: 1}, {ID: "B"}}}},
}

func TestDialects(t *testing.T) {
	for name, c := range dialects {
		for style, save := range editors {
			p := mustParse(t, save(c.json))
			for i := range p.Stories {
				p.Stories[i].Text, p.Stories[i].Wording = "", ""
			}
			if !reflect.DeepEqual(*p, c.want) {
				t.Errorf("%s, %s:\n got %+v\nwant %+v", name, style, *p, c.want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for data, want := range map[string]string{
		" \n":                       "empty",
		`{"userStories": [{"id":`:   "line 1, column 24: invalid JSON: the file ends too early",
		"[\n {\"é\": 1 \"b\": 2}]":  "line 2, column 10: invalid JSON",
		"[\n<<<<<<< HEAD\n":         "merge conflict",
		"```json\n[]\n```":          "Markdown fence",
		"# Title":                   "prd convert",
		"[{\"id\": \"caf\xe9\"}]":   "line 1, column 13: not UTF-8",
		strings.Repeat("[", 1<<20):  "nested more than",
		`{"phases": [{"id": "A"}]}`: "no top-level story list",
		`{"userStories": []}`:       "no stories",
		`[{"id": "A"}, "B"]`:        "story 2 is not an object",
		`[{"passes": false}]`:       "story 1 says nothing",
		`[{"id": 1}, {"id": "1"}]`:  "duplicate id 1",

		"tasks:\n  - title: A\n":                       "this is YAML, a format that",
		"[[tasks]]\ntitle = \"A\"\n":                   "this is TOML",
		`{"id": "bd-1", "issue_type": "task"}` + "\n":  "this is a beads issue list",
		`{"id": 1, "title": "A"}` + "\n" + `{"id": 2}`: "this is JSON Lines",

		`[{"id": "A"}, {"id": "B", "dependsOn": ["a"]}]`: "unknown id a; correct or remove that dependency; did you mean A?",
		`[{"id": "A", "dependsOn": "A"}]`:                "cycle: A -> A;",
		`[{"id": "A", "dependsOn": [{"id": "B"}]}]`:      `in "dependsOn"`,
		`[{"id": "A", "passes": "mostly"}]`:              `what "mostly" means in "passes"`,
		`[{"id": "A", "passes": -1}]`:                    `what -1 means`,
		`[{"id": "A", "passes": true, "passes": false}]`: "given twice",
		`[{"id": "A", "priority": "soon"}]`:              `in "priority"`,
		`[{"id": "A", "gates": [true]}]`:                 "a list of commands",

		`[{"id": "A", "dependsOn": ["B"]}, {"id": "B", "dependsOn": ["C"]}, {"id": "C", "dependsOn": ["B"]}]`: "cycle: B -> C -> B;",
	} {
		if _, err := Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", data, err, want)
		}
	}
}

func TestLongestChain(t *testing.T) {
	var b strings.Builder
	for i := 1; i < maxStories; i++ {
		fmt.Fprintf(&b, `{"id":%d,"dependsOn":%d},`, i, i+1)
	}
	if p := mustParse(t, "["+b.String()+`{"id":100000}]`); len(p.Stories) != maxStories {
		t.Errorf("got %d stories", len(p.Stories))
	}
	if _, err := Parse([]byte("[" + strings.Repeat("{},", maxStories+1) + "]")); err == nil || !strings.Contains(err.Error(), "100,000") {
		t.Errorf("got %v", err)
	}
}

func TestTextAndWording(t *testing.T) {
	s := mustParse(t, `[{"notes": "n", "z": {"b": [1, "x\ny\u0000"], "a": null}, "passes": false, "title": "a \u003c \"b\"", "id": "A", "priority": 1}]`).Stories[0]
	const head, tail = "id: A\ntitle: a < \"b\"\n", "z:\n  a: (none)\n  b:\n    - 1\n    - x\n      y"
	if s.Text != head+"notes: n\npriority: 1\n"+tail || s.Wording != head+tail {
		t.Errorf("got\n%s\n\n%s", s.Text, s.Wording)
	}
}

func TestAdvice(t *testing.T) {
	p := PRD{Stories: []Story{
		{ID: "fine", Criteria: []string{"Works correctly", "测试通过"}},
		{ID: "done", Done: true},
		{ID: "gated", Gates: []string{"make"}},
		{ID: "bare"},
		{ID: "vague", Criteria: []string{"It works well.", "Good UX"}},
		{ID: "large", Criteria: slices.Repeat([]string{"GET / returns 200"}, 16)},
	}}
	got := p.Advice()
	if !slices.EqualFunc(got, []string{"story large looks too large", "story bare has no checkable", "story vague has no checkable"}, strings.HasPrefix) {
		t.Errorf("got %q", got)
	}
	p.Stories = slices.Repeat([]Story{{ID: "A"}}, 11)
	if got := p.Advice(); len(got) != 1 || !strings.Contains(got[0], "A and 6 more have no checkable") {
		t.Errorf("many: got %q", got)
	}
}

// FuzzEdit checks that whatever parses can be edited, and means the same afterwards.
func FuzzEdit(f *testing.F) {
	for _, c := range dialects {
		f.Add([]byte(c.json))
	}
	for _, c := range marks {
		f.Add([]byte(c[0]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := parse(data, "")
		if err != nil || d.markdown {
			return
		}
		for i, s := range d.prd.Stories {
			marking, err := d.mark([]int{i}, true)
			if err != nil {
				t.Fatal(err)
			}
			freeing, err := d.setDependencies(map[string][]string{s.ID: nil})
			if err != nil {
				t.Fatal(err)
			}
			marked, _ := d.apply(marking)
			freed, _ := d.apply(freeing)
			s.Done, s.Aside, s.Deferred = true, "", false
			if got := mustParse(t, string(marked)).Stories[i]; !reflect.DeepEqual(got, s) {
				t.Errorf("marked: got %+v, want %+v", got, s)
			}
			if got := mustParse(t, string(freed)).Stories[i]; got.DependsOn != nil || got.Wording != s.Wording {
				t.Errorf("freed: got %+v", got)
			}
		}
	})
}
