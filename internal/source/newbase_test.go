package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

func TestTrail(t *testing.T) {
	// A change is "A path", "D path" or "R from to", and a commit is changes with commas between them.
	parse := func(commit string) (changes []git.Change) {
		for change := range strings.FieldsFuncSeq(commit, func(r rune) bool { return r == ',' }) {
			words := strings.Fields(change)
			changes = append(changes, git.Change{Status: words[0][0], OldPath: words[1], Path: words[len(words)-1]})
		}
		return changes
	}
	for _, c := range []struct {
		name    string
		commits []string
		whole   string
		want    map[string]string
	}{
		{"twice", []string{"R a.js c.js", "R c.js d.js"}, "", map[string]string{"a.js": "d.js"}},
		{"there and back", []string{"R a.js c.js", "R c.js a.js"}, "", nil},
		{"path reused", []string{"R a.js c.js", "A a.js"}, "", map[string]string{"a.js": "c.js"}},
		{"rewritten with another extension", []string{"D a.js, A a.ts"}, "", map[string]string{"a.js": "a.ts"}},
		{"the same name elsewhere", []string{"D a.js, A x/a.js"}, "D a.js, A x/a.js", map[string]string{"a.js": ""}},
		{"deletion reverted", []string{"D a.js", "A a.js"}, "", nil},
		{"moved in two commits", []string{"A c.js", "D a.js"}, "R a.js c.js", map[string]string{"a.js": "c.js"}},
		{"replaced by another", []string{"D a.js", "R b.js a.js"}, "D b.js", map[string]string{"a.js": "", "b.js": "a.js"}},
	} {
		trail := newTrail([]string{"a.js", "b.js"})
		for _, commit := range c.commits {
			trail.step(parse(commit))
		}
		if got := trail.end(parse(c.whole)); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// record gives r the plan that s makes on base, and describes its units.
func record(t *testing.T, s Source, r *state.Run, base string) string {
	t.Helper()
	plan, err := s.Plan(t.Context(), r, base)
	if err != nil {
		t.Fatal(err)
	}
	recorded := state.Plan{Base: base, Findings: plan.Findings}
	if r.LeftFirstBase(base) {
		recorded.FirstBase = r.Since()
	}
	var units []string
	for i, u := range plan.Units {
		recorded.Units = append(recorded.Units, state.Spec{ID: u.ID, Files: u.Files, Deleted: u.Done, Rank: i})
		switch {
		case u.Done:
			units = append(units, u.ID+" deleted")
		case slices.Equal(u.Files, []string{u.ID}):
			units = append(units, u.ID)
		default:
			units = append(units, fmt.Sprint(u.ID, u.Files))
		}
	}
	r.Apply(state.Event{Plan: &recorded})
	return strings.Join(units, ", ")
}

func TestPlanOnNewBase(t *testing.T) {
	repo := gittest.New(t, map[string]string{"a/1": "old one", "a/2": "old two", "b/3": "old three", "b/4": "old four", "c/5": "old five"})
	first := repo.Head()
	repo.Commit(map[string]string{"a/1": "new one", "a/2": "", "z/2": "old two", "c/5": ""})
	second := repo.Commit(map[string]string{"a/0": "old zero", "a/2": "old newcomer", "b/6": "old six", "b/7": "new seven"})
	findings := map[string]map[string]int{first: {"a/1": 3, "a/2": 2, "c/5": 1}, second: {"z/2": 1, "a/2": 4}}

	for _, c := range []struct {
		name string
		glob planner.GlobOptions
		want string
	}{
		{"grep", planner.GlobOptions{Grep: "old"}, "a/1, a/2[z/2], b/3, b/4, c/5 deleted, a/0, a/2+0[a/2], b/6"},
		{"nothing matches", planner.GlobOptions{Grep: "old (one|five)"}, "a/1, c/5 deleted"},
		{"batch", planner.GlobOptions{Grep: "old", Batch: 2}, "a/1+1[a/1 z/2], b/3+1[b/3 b/4], c/5 deleted, a/0+1[a/0 a/2], b/6"},
		{"folders", planner.GlobOptions{Grep: "old", GroupBy: "dir"}, "a/[a/1], b/[b/3 b/4 b/6], c/ deleted, a/+0[a/0 a/2], z/[z/2]"},
		{"limit", planner.GlobOptions{Limit: 3}, "a/1, a/2[z/2], b/3"},
		{"list", planner.GlobOptions{Files: []string{"a/1", "a/2", "c/5"}}, "a/1, a/2[z/2], c/5 deleted, a/2+0[a/2]"},
		{"findings", planner.GlobOptions{}, "a/1, a/2[z/2], c/5 deleted, a/2+0[a/2]"},
	} {
		m := migration{glob: c.glob, order: &ordering{}}
		if m.glob.Repo = repo.Dir; c.glob.Files == nil {
			m.glob.Patterns = []string{"**"}
		}
		var s Source = m
		if c.name == "findings" {
			m.spec.ErrorsFrom = "lint"
			s = burndown{m, func(_ context.Context, base string) (map[string]int, []string, error) {
				return findings[base], nil, nil
			}}
		}
		r := state.New()
		record(t, s, r, first)
		id := r.Units[0].ID
		r.Apply(state.Event{Begin: &state.Begin{Unit: id}, Move: &state.Move{Unit: id, To: state.Landed, Commit: "landed"}})
		for _, when := range []string{"on the new base", "once more"} {
			if got := record(t, s, r, second); got != c.want {
				t.Errorf("%s, %s:\n got %s\nwant %s", c.name, when, got, c.want)
			}
			if want := map[string]int{"a/1": 3, "z/2": 2, "a/2": 4}; c.name == "findings" && !maps.Equal(r.BaseFindings, want) {
				t.Errorf("%s, the findings before are %v, want %v", when, r.BaseFindings, want)
			}
		}
	}
}
