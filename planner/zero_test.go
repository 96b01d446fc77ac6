package planner

import (
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
)

func TestEmptyOptions(t *testing.T) {
	repo := gittest.New(t, map[string]string{"a.txt": "a"})
	if _, err := Glob(t.Context(), GlobOptions{Repo: repo.Dir}); err == nil {
		t.Error("no pattern gave a plan")
	}
	if _, err := PRD(PRDOptions{}); err == nil {
		t.Error("an empty PRD gave a plan")
	}
	if unit, slug := Task("id", ""), (GlobOptions{}).Slug(); unit.Title != "id" || slug == "" {
		t.Errorf("an empty task has the title %q, and no patterns the slug %q", unit.Title, slug)
	}
}
