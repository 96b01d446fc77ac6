package prd

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
)

var editors = map[string]func(string) string{
	"plain":    func(s string) string { return s },
	"windows":  func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
	"old mac":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"utf-16le": utf16(unicode.LittleEndian),
	"utf-16be": utf16(unicode.BigEndian),
}

func utf16(order unicode.Endianness) func(string) string {
	return func(s string) string {
		s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
		return s
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func tempPRD(t *testing.T, content string) string {
	return save(t, filepath.Join(t.TempDir(), "prd.json"), content)
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

// markStory marks one story of the file as it is now.
func markStory(path string, i int, done bool) ([]byte, error) {
	content, err := Load(path)
	if err != nil {
		return nil, err
	}
	return Mark(path, Marking{Content: content, Stories: []int{i, i}, Done: done})
}

// marks are files before and after their first story is marked.
var marks = [][2]string{
	{`[{"title": "<é😀>", "passes" :false, "status": "todo"}]`, `[{"title": "<é😀>", "passes" :true, "status": "todo"}]`},
	{`[{"id":1,"passes":"cancelled"}]`, `[{"id":1,"passes":true}]`},
	{`{"ui":{"tasks":[{"id":1,"status":"pending"}]},"master":{"tasks":[{"id":1,"status":"review","subtasks":[{"id":1,"status":"pending"}]}]}}`,
		`{"ui":{"tasks":[{"id":1,"status":"pending"}]},"master":{"tasks":[{"id":1,"status":"done","subtasks":[{"id":1,"status":"pending"}]}]}}`},
	{`[{"id":1,"passes":"No"}]`, `[{"id":1,"passes":"Yes"}]`},
	{`[{"id":1,"completed":null,"status":"todo"}]`, `[{"id":1,"completed":null,"status":"done"}]`},
	{`[{"id":1,"done":0}]`, `[{"id":1,"done":1}]`},
	{`[{"id":1,"status":"TODO"}]`, `[{"id":1,"status":"DONE"}]`},
	{`[{"id":1,"status":"todo"},{"id":2,"status":"completed"}]`, `[{"id":1,"status":"completed"},{"id":2,"status":"completed"}]`},
	{`[{"id":1},{"id":2,"status":"todo"}]`, `[{"id":1,"status":"done"},{"id":2,"status":"todo"}]`},
	{`[{ "id": 1, }]`, `[{ "id": 1, "passes": true, }]`},
	{"[{\n\t\"id\": 1 // one\n}]\n", "[{\n\t\"id\": 1, // one\n\t\"passes\": true\n}]\n"},
	{"[{\n  \"id\": 1,\n}]", "[{\n  \"id\": 1,\n  \"passes\": true,\n}]"},
}

func TestMarkSpelling(t *testing.T) {
	for _, c := range marks {
		for _, as := range editors {
			path := tempPRD(t, as(c[0]))
			written, err := markStory(path, 0, true)
			must(t, err)
			wantFile(t, path, as(c[1]))
			wantFile(t, path, string(written))
		}
	}
}

func TestMarkKeepsLinkAndMode(t *testing.T) {
	target, link := tempPRD(t, `[{"id":1}]`), filepath.Join(t.TempDir(), "link.json")
	must(t, os.Chmod(target, 0o660))
	must(t, os.Symlink(target, link))
	_, err := markStory(link, 0, true)
	must(t, err)
	wantFile(t, target, `[{"id":1,"passes":true}]`)
	before, _ := os.Stat(target)
	if entries, _ := os.ReadDir(filepath.Dir(target)); len(entries) != 1 || before.Mode() != 0o660 {
		t.Errorf("mode %v, files %v", before.Mode(), entries)
	}
	_, err = markStory(link, 0, true)
	if after, _ := os.Stat(target); err != nil || !os.SameFile(before, after) {
		t.Errorf("wrote a file that was marked already: %v", err)
	}
}

func TestMarkYieldsToASave(t *testing.T) {
	const planned = `[{"id":1}]`
	for _, saved := range []string{`[{"id":0},{"id":1}]`, `[{"id":2}]`, `[{"id":`, planned + "\n", ""} {
		path := tempPRD(t, saved)
		if _, err := Mark(path, Marking{Content: []byte(planned), Stories: []int{0}, Done: true}); !errors.Is(err, ErrSavedMeanwhile) {
			t.Errorf("%q: got %v", saved, err)
		}
		wantFile(t, path, saved)
	}
}

func TestRewriteStartsOverAfterASave(t *testing.T) {
	path := tempPRD(t, `[{"id":1}]`)
	markLastDuring := func(saved string) error {
		return rewrite(path, "", func(d *document) ([]splice, error) {
			save(t, path, saved)
			return d.mark([]int{len(d.sites) - 1}, true)
		})
	}
	must(t, markLastDuring(`[{"id":0},{"id":1}]`))
	wantFile(t, path, `[{"id":0},{"id":1,"passes":true}]`)

	save(t, path, `[{"id":1}]`)
	if markLastDuring(`[{"id":`) == nil {
		t.Error("edited a half-saved file")
	}
	wantFile(t, path, `[{"id":`)
}

func TestSaveAfterTheLastLookIsPutBack(t *testing.T) {
	path := tempPRD(t, "theirs")
	if err := exchange(tempPRD(t, ""), tempPRD(t, "")); err != nil {
		t.Skip("this file system cannot exchange files:", err)
	}
	next, err := renameio.NewPendingFile(path)
	must(t, err)
	if swapIn(next, path, []byte("old")) == nil {
		t.Error("the save went unnoticed")
	}
	must(t, next.Cleanup())
	wantFile(t, path, "theirs")
}

func TestSetDependencies(t *testing.T) {
	type edges = map[string][]string
	for _, c := range []struct {
		before      string
		edges       edges
		after, fail string
	}{
		{`[{"id": "A"}, {"id": "B"}]`, edges{"A": nil, "B": {"A"}}, `[{"id": "A", "dependsOn": []}, {"id": "B", "dependsOn": ["A"]}]`, ""},
		{`[{"name":"a"},{"name":"b"}]`, edges{"2": {"1"}}, `[{"name":"a"},{"name":"b","dependsOn":[1]}]`, ""},
		{`[{"id":1,"blocked_by":[2]},{"id":2}]`, edges{"1": nil, "2": {"1"}}, `[{"id":1,"blocked_by":[]},{"id":2,"blocked_by":[1]}]`, ""},
		{`[{"id":1},{"id":2}]`, edges{"1": {"2"}, "2": {"1"}}, `[{"id":1},{"id":2}]`, "cycle"},
		{`[{"id":1}]`, edges{"1": {"9"}}, `[{"id":1}]`, "unknown id 9"},
		{`[{"id":1}]`, edges{"9": nil}, `[{"id":1}]`, "unknown id 9"},
	} {
		path := tempPRD(t, c.before)
		if err := SetDependencies(path, "", c.edges); (err == nil) != (c.fail == "") || err != nil && !strings.Contains(err.Error(), c.fail) {
			t.Errorf("%s: got %v, want %q", c.before, err, c.fail)
		}
		wantFile(t, path, c.after)
	}
}

func TestFind(t *testing.T) {
	root := t.TempDir()
	if _, err := Find(root, ""); err == nil || !strings.Contains(err.Error(), "prd new") {
		t.Errorf("none: got %v", err)
	}
	want := save(t, filepath.Join(root, "scripts/ralph/prd.json"), "")
	must(t, os.Symlink("scripts/ralph", filepath.Join(root, "ralph")))
	if got, err := Find(root, ""); err != nil || got != want {
		t.Errorf("one: got %q, %v", got, err)
	}
	save(t, filepath.Join(root, "prd.json"), "")
	if _, err := Find(root, ""); err == nil || !strings.Contains(err.Error(), "(prd.json, scripts/ralph/prd.json)") {
		t.Errorf("two: got %v", err)
	}
}

func TestFindOtherLists(t *testing.T) {
	root := t.TempDir()
	// Each file is added to those before it.
	for _, c := range []struct{ path, content, want string }{
		{"PRD.md", "# Prose", "no PRD found"},
		{"tasks.yaml", "tasks: []", "tasks.yaml is in a format that"},
		{"specs/001-old/tasks.md", "- [x] a\n- [~] b", "/specs/001-old/tasks.md"},
		{".kiro/specs/new/tasks.md", "- [ ] a", "/.kiro/specs/new/tasks.md"},
		{".agents/tasks/prd-x.json", "{", "(.agents/tasks/prd-x.json, .kiro/specs/new/tasks.md)"},
		{"tasks/prd.json", "", "/tasks/prd.json"},
	} {
		save(t, filepath.Join(root, c.path), c.content)
		got, err := Find(root, "")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("with %s: got %s, want %s", c.path, got, c.want)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	huge := tempPRD(t, "")
	must(t, os.Truncate(huge, maxBytes+1))
	boxes := save(t, filepath.Join(t.TempDir(), "tasks.yml"), "description: |\n  - [ ] a\n")
	for path, want := range map[string]string{huge: "16 MB", boxes: "this is YAML", t.TempDir(): "not a regular file"} {
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
