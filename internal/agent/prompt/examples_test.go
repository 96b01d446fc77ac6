package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestTheBestExamplesAreFirstAttemptsAtLikeFiles(t *testing.T) {
	want := []string{"src/ui/canary.js", "src/ui/later.js", "src/ui/huge.js", "src/near.js", "lib/db/far.js", "src/ui/other.jsx", "src/ui/a.test.js", "src/ui/retried.js"}
	var landed []Landed
	for _, i := range []int{7, 6, 5, 4, 3, 2, 0, 1} {
		landed = append(landed, Landed{Unit: want[i], Files: want[i : i+1], FirstAttempt: i != 7})
	}
	var got []string
	for _, l := range new(Examples).rank("src/ui/a.js", 100, landed, func(l Landed) int { return 120 + 5000*strings.Count(l.Unit, "huge") }) {
		got = append(got, l.Unit)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnExampleIsTheNetChangeInProportion(t *testing.T) {
	long := func(word string) (s string) {
		for i := range 40 {
			s += fmt.Sprintf("%s %d\n1\n2\n3\n4\n5\n6\n", word, i)
		}
		return s
	}
	type files = map[string]string
	r := gittest.New(t, files{"a.js": "var a\n", "b.js": "var b\n", "c.js": "var c\n", "long.js": long("var"), "index": "1\n", "small.js": "x\n", "large.js": strings.Repeat("x\n", 4000)})
	start := r.Head()
	r.Git("rm", "-q", "a.js")
	a := r.Commit(files{"a.ts": "let a: Hack\n", "hack.d.ts": "Hack\n", "a.d.ts": "declared\n", "index": "1\na\n", "a.snap": "snapshot\n"})
	b := r.Commit(files{"b.js": "let b\n", "b.md": "about b\n"})
	c := r.Commit(files{"c.js": "let c\n"})
	l := r.Commit(files{"long.js": long("let")})
	r.Git("rm", "-q", "hack.d.ts")
	again := r.Commit(files{"a.ts": "let a: number\n", "b.js": "var b\n", "index": "1\na\nothers\n"})
	repo, err := git.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	landed := func(file, commit string) Landed {
		return Landed{Unit: file, Files: []string{file}, Start: start, Commit: commit}
	}
	const renamed = "### Example: a.js\n\n```diff\n--- a.js\n+++ a.ts\n@@ -1 +1 @@\n-var a\n+let a: number\n"
	examples := Examples{Repo: repo}
	for name, tc := range map[string]struct {
		file   string
		landed []Landed
		want   string
		limit  int
	}{
		"without what was taken back":  {"small.js", []Landed{landed("a.js", a)}, renamed + "--- /dev/null\n+++ a.d.ts\n+declared\n```\n", 300},
		"done twice":                   {"small.js", []Landed{landed("a.js", again)}, renamed, 400},
		"undone":                       {"small.js", []Landed{landed("b.js", b)}, "", 0},
		"whole ones before a long one": {"small.js", []Landed{landed("long.js", l), landed("c.js", c)}, "+let c\n```\n", 250},
		"cut at a hunk":                {"small.js", []Landed{landed("long.js", l)}, " 2\n```\n\nThat is the start of its change. The whole result is in long.js.\n", 1300},
		"whole for a large file":       {"large.js", []Landed{landed("long.js", l)}, "+let 39\n 1\n 2\n```\n", 3000},
		"gone from a rewritten branch": {"small.js", []Landed{landed("c.js", strings.Repeat("1", 40))}, "", 0},
	} {
		found, err := examples.For(t.Context(), again, []string{tc.file}, tc.landed)
		if got := writeExamples(found); err != nil || !strings.Contains(got, tc.want) || len(got) > tc.limit || strings.Contains(got, "Hack") || strings.Contains(got, "snapshot") {
			t.Errorf("%s: %v, %d bytes:\n%s", name, err, len(got), got)
		}
	}
}
