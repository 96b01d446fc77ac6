package merge

import (
	"context"
	"slices"
	"testing"
)

func TestPreviewStacksAsLandDoes(t *testing.T) {
	var f *fixture
	borrowed, released := 0, 0
	f = open(t, Options{
		Workdir:        func(context.Context, string) (string, error) { borrowed++; return f.repo.Dir, nil },
		ReleaseWorkdir: func(string) { released++ },
	})
	a, clash, b := f.unit("a", files{"shared": "a\n"}), f.unit("clash", files{"shared": "clash\n"}), f.unit("b", files{"notes": "b\n"})
	a.Gates = append(a.Gates, Gate{ID: "slow", Late: true})
	b.Gates = append(b.Gates, Gate{ID: "b's own"})
	candidates := []Candidate{a, clash, b}

	p, err := f.Preview(t.Context(), f.base, candidates)
	if err != nil {
		t.Fatal(err)
	}
	if want := []Gate{{ID: "build"}, {ID: "test"}, {ID: "b's own"}, {ID: "slow", Late: true}}; !slices.Equal(p.Gates, want) {
		t.Errorf("the gates are %v, want %v", p.Gates, want)
	}
	if !slices.Equal(p.Aside, []string{"clash"}) || len(p.Stacked) != 2 || p.Stacked[1] != (Landing{Unit: "b", Commit: p.Commit}) {
		t.Errorf("got %+v, want a and b stacked, and clash aside", p)
	}
	if tip := f.repo.Git("rev-parse", "feature"); tip != f.base || f.runs > 0 {
		t.Errorf("the branch is at %s after %d verifications, want it untouched", tip, f.runs)
	}
	if _, err := f.Land(t.Context(), Batch{Tip: f.base, Candidates: candidates}); err != nil {
		t.Fatal(err)
	}
	if diff := f.repo.Git("diff", p.Commit, "feature"); diff != "" {
		t.Errorf("what landed differs from the preview:\n%s", diff)
	}
	if borrowed == 0 || released != borrowed {
		t.Errorf("borrowed a folder %d times, and released it %d times", borrowed, released)
	}
}
