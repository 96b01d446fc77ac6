package owners

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, path  string
		github, gitlab bool
	}{
		{"*", "a/.b", true, true},
		{"**", "a/b", true, true},
		{"/*", "a", true, true},
		{"/*", "a/b", false, false},
		{"/", "a/b", false, true},
		{"*.go", "a/b.go", true, true},
		{"*.go", "a/b.GO", false, false},
		{"a?c", "x/abc", true, true},
		{"/lib/", "lib/a/b", true, true},
		{"/lib/", "x/lib/a", false, false},
		{"lib/", "x/lib/a/b", true, true},
		{"lib/", "lib", false, false},
		{"lib", "x/lib", true, true},
		{"lib", "x/lib/a", true, false},
		{"lib", "library/a", false, false},
		{"a/b.go", "x/a/b.go", false, true},
		{"a/b/", "x/a/b/c", false, true},
		{"lib/*", "lib/a", true, true},
		{"lib/*", "lib/a/b", false, false},
		{"/lib/*/", "lib/a/b/c", true, true},
		{"/lib/*/", "lib/a", false, false},
		{"/lib/**", "lib/a", true, true},
		{"/lib/**", "lib/a/b", true, false},
		{"/lib/**", "lib", false, false},
		{"/lib/**/*", "lib/a/b", true, true},
		{"/lib/**/x.md", "lib/x.md", true, true},
		{"/lib/**.md", "lib/a/x.md", false, false},
		{"**/logs", "a/logs/b", true, false},
		{"**/logs/", "logs/b", true, true},
		{`my\ dir/`, "my dir/a", true, true},
		{`\#a`, "#a", false, true},
		{`a#b`, "a#b", true, true},
		{"*.[ch]", "a.c", false, true},
		{"/app/[id]/", "app/[id]/a", false, false},
		{`/app/\[id\]/`, "app/[id]/a", true, true},
		{"*.{c,h}", "a.c", false, false},
		{"/{name}/", "{name}/a", true, true},
		{"/dé/", "dé/a", true, true},
	} {
		for gitlab, want := range map[bool]bool{false: c.github, true: c.gitlab} {
			if got := parse("CODEOWNERS", c.pattern+" @a", gitlab).Of(c.path) != nil; got != want {
				t.Errorf("%s on %s, GitLab %v: got %v", c.pattern, c.path, gitlab, got)
			}
		}
	}
}

func TestFiles(t *testing.T) {
	for _, c := range []struct {
		content string
		gitlab  bool
		owners  map[string]string
		noted   string
	}{
		{content: `* @all
  *.go	@Org/go   dev@example.com # not @them
/web/ @b @org/GO @b
/web/free
*.md @docs nobody
!*.txt @x
[Section] @x
*.rb @a,@b`,
			owners: map[string]string{"a.go": "@Org/go dev@example.com", "web/a.go": "@Org/go @b", "web/free/a.go": "", "a.md": "@all", "a.txt": "@all", "a.rb": "@all"},
			noted:  "5 6 7 8"},
		{gitlab: true, content: `* @all
!*.lock
/a.lock @late
[Docs][2] @docs @g/sub/team
*.md
/api/ @api.v2, nobody @@maintainer @@guest # and @them
^[Data Base] @db
/db/
!/db/seed/
[Broken
/db/old/ @old
[DOCS]
/db/x.md dev@example.com
/none.md`,
			owners: map[string]string{"a.lock": "", "a.md": "@all @docs @g/sub/team", "api/a.md": "@@maintainer @all @api.v2 @them",
				"db/a.md": "@all @db @docs @g/sub/team", "db/seed/a": "@all", "db/old/a": "@all @old", "db/x.md": "@all @db dev@example.com", "none.md": "@all"},
			noted: "10 14"},
	} {
		f := parse("F", c.content, c.gitlab)
		for path, want := range c.owners {
			if got := strings.Join(f.Of(path), " "); got != want {
				t.Errorf("%s: got %q, want %q", path, got, want)
			}
		}
		var lines []string
		for _, note := range f.Notes {
			lines = append(lines, strings.Split(note, ":")[1])
		}
		if strings.Join(lines, " ") != c.noted {
			t.Errorf("want notes on lines %s, got %q", c.noted, f.Notes)
		}
	}
}

func TestLoad(t *testing.T) {
	g := gittest.New(t, nil)
	repo, err := git.Open(t.Context(), g.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	// Each adds a file to those before it.
	for _, c := range []struct{ path, content, want string }{
		{".gitlab/CODEOWNERS", "* @lab", "[] [@lab]"},
		{"docs/CODEOWNERS", "\ufeff* @docs\r\n", "[@docs] [@docs]"},
		{"CODEOWNERS", "\xff\xfe*\x00 \x00@\x00r\x00", "[@r] [@r]"},
		{".github/CODEOWNERS", "* @hub", "[@hub] [@r]"},
		{"CODEOWNERS", strings.Repeat("#", maxSize), "[@hub] CODEOWNERS must be smaller than 3 MB; shorten it, or use --split dir"},
	} {
		commit := g.Commit(map[string]string{c.path: c.content})
		var got []string
		for _, gitlab := range []bool{false, true} {
			if f, err := Load(t.Context(), repo, commit, gitlab); err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, fmt.Sprint(f.Of("a")))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("with %s: got %q, want %s", c.path, got, c.want)
		}
	}
}

func BenchmarkLargestFile(b *testing.B) {
	var content strings.Builder
	for i := 0; content.Len() < maxSize; i++ {
		fmt.Fprintf(&content, "/packages/p%d/src/ @org/team-%d\n", i, i%500)
	}
	for b.Loop() {
		f := parse("CODEOWNERS", content.String(), false)
		for i := range 10_000 {
			if len(f.Of(fmt.Sprintf("packages/p%d/src/a.ts", i))) != 1 {
				b.Fatal(i)
			}
		}
	}
}
