package prd

import (
	"fmt"
	"strings"
	"testing"
)

func TestTags(t *testing.T) {
	list := func(tag string, ids ...string) string {
		for i, id := range ids {
			ids[i] = fmt.Sprintf(`{"id": %q, "title": "T"}`, id)
		}
		return fmt.Sprintf(`%q: {"tasks": [%s], "metadata": {}}`, tag, strings.Join(ids, ","))
	}
	two := "{" + list("ui", "U") + "," + list("master", "M") + "}"
	for _, c := range []struct{ file, tag, want string }{
		{two, "", "master M [ui]"},
		{two, "ui", "ui U [master]"},
		{two, "api", "no tag api; the file has ui, master"},
		{"{" + list("master") + "," + list("ui", "U") + "}", "", "ui U []"},
		{"{" + list("master") + "," + list("ui", "U") + "}", "master", "the tag master has no tasks"},
		{"{" + list("api", "A") + "," + list("ui", "U") + "}", "", "several tags (api, ui); name the one you mean with --tag"},
		{"{" + list("ui", "A") + "," + list("ui", "U") + "}", "", "the tag ui is given twice"},
		{"{" + list("features", "F") + "," + list("tasks", "T") + "}", "tasks", "tasks T [features]"},
		{`{"tasks": [{"id": 1}]}`, "ui", "drop --tag"},
		{"- [ ] a", "ui", "drop --tag"},
	} {
		p, err := ParseTag([]byte(c.file), c.tag)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(p.Tag, " ", p.Stories[0].ID, " ", p.OtherTags)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with tag %q: got %s, want %s", c.file, c.tag, got, c.want)
		}
	}
}

func TestSubtasks(t *testing.T) {
	const file = `{"master": {"tasks": [{"id": 1, "title": "A", "status": "some day"},
		{"id": "2", "title": "B", "dependencies": ["1.2", 1, "2.1"], "complexity": %d, "subtasks": [
			{"id": 1, "title": "Wanted", "status": %q}, {"id": 2, "title": "Unwanted", "status": "cancelled"}]}]}}`
	s := mustParse(t, fmt.Sprintf(file, 3, "pending")).Stories[1]
	if got := fmt.Sprint(s.DependsOn, s.Criteria); got != "[1] [Wanted]" || !strings.Contains(s.Text, "Wanted") || strings.Contains(s.Text, "Unwanted") {
		t.Errorf("got %s and the text %q", got, s.Text)
	}
	if later := mustParse(t, fmt.Sprintf(file, 8, "done")).Stories[1]; later.Wording != s.Wording {
		t.Errorf("bookkeeping reworded %q to %q", s.Wording, later.Wording)
	}
}

func TestAside(t *testing.T) {
	for marks, want := range map[string]string{
		`"status": "Cancelled"`:                     "cancelled false",
		`"status": "on-hold"`:                       "on-hold true",
		`"passes": false, "status": "deferred"`:     "deferred true",
		`"passes": false, "skipped": true`:          "skipped false",
		`"status": "skipped", "deferred": true`:     "deferred true",
		`"passes": false, "skipped": false`:         " false",
		`"passes": true, "status": "cancelled"`:     " false",
		`"status": "blocked", "notes": "cancelled"`: " false",
	} {
		if s := mustParse(t, `[{"id": 1, `+marks+`}]`).Stories[0]; fmt.Sprint(s.Aside, " ", s.Deferred) != want {
			t.Errorf("%s: got %q, %v; want %s", marks, s.Aside, s.Deferred, want)
		}
	}
}
