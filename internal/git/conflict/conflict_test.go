package conflict

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
)

func open(t *testing.T, files map[string]string) (*gittest.Repo, *git.Repo) {
	dir := gittest.New(t, files)
	repo, err := git.Open(t.Context(), dir.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	return dir, repo
}

func rebase(t *testing.T, repo *git.Repo, commit, onto string) git.Rebased {
	rebased, err := repo.Rebase(t.Context(), commit, onto, func() (string, error) { return repo.Root, nil })
	if err != nil {
		t.Fatal(err)
	}
	return rebased
}

func TestKeepBoth(t *testing.T) {
	fn := func(name string) string { return "\nfunc " + name + "() error {\n\t" + name + "++\n\treturn nil\n}\n" }
	route := func(name string) string { return "@login\ndef " + name + "():\n    return ok\n\n\n" }
	const gap = "1\n2\n3\n4\n5\n"
	tests := []struct{ file, base, ours, theirs, want string }{
		{"shared ends.go", fn("x"), fn("x") + fn("a"), fn("x") + fn("b"), fn("x") + fn("a") + fn("b")},
		{"shared starts.py", route("x"), route("a") + route("x"), route("b") + route("x"), route("a") + route("b") + route("x")},
		{"two places.py", "import x\n" + gap, "import x\nimport a\n" + gap + "a()\n", "import x\nimport b\n" + gap + "b()\n", "import x\nimport a\nimport b\n" + gap + "a()\nb()\n"},
		{"beside an edit", "x\n" + gap, "y\n" + gap + "a\n", "x\n" + gap + "b\n", "y\n" + gap + "a\nb\n"},
		{"crlf", "\ufeffx\r\n", "\ufeffx\r\na\r\n", "\ufeffx\r\nb\r\n", "\ufeffx\r\na\r\nb\r\n"},
		{"no last line end", "x", "x\na", "x\nb", "x\na\nb\n"},
		{"crlf, no last line end", "w\r\nx", "w\r\nx\r\na", "w\r\nx\r\nb", "w\r\nx\r\na\r\nb\r\n"},
		{"old markers", "<<<<<<< x\n", "<<<<<<< x\na\n", "<<<<<<< x\nb\n", "<<<<<<< x\na\nb\n"},
		{"long markers", "x\n", "x\na\n=======\n", "x\nb\n", "x\na\n=======\nb\n"},

		{"one line changed", "x\n", "a\n", "b\n", ""},
		{"one side changes", "x\n", "y\na\n", "x\nb\n", ""},
		{"one side deletes", "w\nx\n", "w\n", "w\nx\nb\n", ""},
		{"one place of two", "x\n" + gap, "a\n" + gap + "a\n", "b\n" + gap + "b\n", ""},
		{"like a marker", "w\n=======\n", "w\n", "w\nb\n", ""},
		{"binary", "\x00\n", "\x00\na\n", "\x00\nb\n", ""},
		{"unmergeable", "x\n", "x\na\n", "x\nb\n", ""},
		{"new", "", "a\n", "b\n", ""},
		{"one name.py", "x\n", "x\ndef f(): a\n", "x\ndef f(): b\n", ""},
		{"one name elsewhere.py", gap, "def f(): a\n" + gap + "a()\n", gap + "def f(): b\n", ""},
		{"one method.py", "class C:\n", "class C:\n\tdef f(self):\n\t\ta\n", "class C:\n\tdef f(self):\n\t\tb\n", ""},
	}
	base, ours, theirs := map[string]string{".gitattributes": "unmergeable -merge\nlong* conflict-marker-size=12\n"}, map[string]string{}, map[string]string{}
	for _, tt := range tests {
		base[tt.file], ours[tt.file], theirs[tt.file] = tt.base, tt.ours, tt.theirs
	}
	delete(base, "new")
	dir, repo := open(t, base)
	onto := dir.Commit(ours)
	dir.Git("switch", "-q", "--detach", "HEAD^")
	commit := dir.Commit(theirs)
	rebased := rebase(t, repo, commit, onto)
	conflicts := rebased.Conflicts
	for _, tt := range tests {
		if !slices.Contains(conflicts, tt.file) {
			t.Errorf("%s is no conflict", tt.file)
		}
		rebased.Conflicts = []string{tt.file}
		tree, err := KeepBoth(t.Context(), repo, rebased, commit)
		var got []byte
		if tree != "" {
			got, err = repo.Read(t.Context(), tree+":"+tt.file)
		}
		if err != nil || string(got) != tt.want {
			t.Errorf("%s: got %q, %v; want %q", tt.file, got, err, tt.want)
		}
	}
}

func TestRedefines(t *testing.T) {
	for _, tt := range []struct {
		file, ours, theirs string
		want               bool
	}{
		{"a.py", "async def f():", "class f(X):", true},
		{"a.py", "LIMIT = 1\r", "LIMIT: int = 2\r", true},
		{"a.py", "from a import x, f", "from b import (\n    g as f,  # why\n)", true},
		{"a.py", "from a import f", "from a import g", false},
		{"a.py", "import os.a", "import os.b", false},
		{"a.py", "@app.get('/a')\ndef a():\n    x = 1", "@app.get('/b')\ndef b():\n    x = 1", false},
		{"a.py", "try:\n  a\nexcept E:\n  a\napp.add(a)", "try:\n  b\nexcept E:\n  b\napp.add(b)", false},
		{"a.ts", "export const f = 1", "export default async function f() {", true},
		{"a.ts", "import { f } from './a'", "import f from './b';", true},
		{"a.ts", "import { a } from './x';\nimport './a.css'", "import { b } from './x';\nimport './b.css'", false},
		{"a.ts", "export const a = 1\nexport type A = 1", "export const b = 1\nexport type B = 1", false},
		{"a.js", "exports.f = a", "exports.f = b", true},
		{"a.js", "app.get('/a', (req, res) => {\n})", "app.get('/b', (req, res) => {\n})", false},
		{"a.js", "describe('a', function () {\n})", "describe('b', function () {\n})", false},
		{"a.go", "func (a *A) F() {", "func (b B) F() {", false},
		{"a.go", "func (a *A) F() {", "func (A) F() {", true},
		{"a.go", "type T int", "var T string", true},
		{"a.go", "func init() {\nvar _ = a", "func init() {\nvar _ = b", false},
		{"a.rs", "pub(crate) fn f() {", "pub const fn f<T>() {", true},
		{"a.rs", "impl A {\npub mod a;", "impl A {\npub mod b;", false},
		{"a.rb", "def self.f", "def self.f(x)", true},
		{"a.c", "static int *f(void) {", "char f(int x)", true},
		{"a.sh", "f() {", "function f {", true},
		{"a.sql", "CREATE TABLE t (", "create table if not exists t(", true},
		{"Makefile", ".PHONY: a\na: x", ".PHONY: b\nb: x", false},
		{"a.yml", "/users/{id}:", "/users/{id}:", true},
		{"a.json", `"k": 1,`, `"k": 2,`, true},
		{"a.toml", "[a]\nk = 1", "[b]\nk = 1", false},
		{"a.toml", "[a]\nk = 1", "[a]\nl = 1", true},
		{"a.toml", "[[a]]\nk = 1", "[[a]]\nk = 2", false},
		{"a.md", "Example: a", "Example: b", false},
	} {
		if got := redefines(tt.file, tt.ours+"\n"+tt.theirs, tt.ours, tt.theirs); got != tt.want {
			t.Errorf("%s: %q and %q: got %v", tt.file, tt.ours, tt.theirs, got)
		}
	}
}

func TestLabelNamesOnlyTheWorkInTheWay(t *testing.T) {
	const gap = "1\r\n2\r\n3\r\n4\r\n"
	dir, repo := open(t, map[string]string{"f*": "x\r\n" + gap, "gone": "x\n"})
	commit := dir.Commit(map[string]string{"f*": "mine\r\n" + gap, "gone": "mine\n"})
	dir.Git("switch", "-q", "--detach", "HEAD^")
	for _, step := range [][2]string{{"S-1", "theirs\r\n" + gap}, {"S-2", "theirs\r\n" + gap + "more\r\n"}} {
		dir.Write(map[string]string{"f*": step[1]})
		dir.Git("commit", "-qam", "add \x1b[31mit\n\n"+history.Trailers(step[0], "run"))
	}
	dir.Git("rm", "-q", "gone")
	onto := dir.Commit(nil)

	tree, others, err := Label(t.Context(), repo, rebase(t, repo, commit, onto), "S-3", commit, onto)
	if got, want := strings.Join(others, ", "), "S-1 (add it), commit "+onto[:10]+" (test)"; err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	got, err := repo.Read(t.Context(), tree+":f*")
	if want := "<<<<<<< the branch: S-1 (add it)\r\ntheirs\r\n=======\r\nmine\r\n>>>>>>> your edits: S-3\r\n" + gap + "more\r\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

// Blocks that share most of their lines give a diff many places to put an insertion.
func TestKeepBothLeavesBlocksWhole(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 1)), 0
	blocks := func(n int) (list []string) {
		for range n {
			names++
			list = append(list, strings.Repeat("@login\n", random.IntN(2))+fmt.Sprintf("def f%d():\n", names)+
				strings.Repeat("    if x:\n        abort()\n\n", random.IntN(3))+"    return ok\n\n\n")
		}
		return list
	}
	base, ours, theirs, want := map[string]string{}, map[string]string{}, map[string]string{}, map[string]string{}
	for i := range 20 {
		file, old, a, b := fmt.Sprintf("%d.py", i), blocks(1+random.IntN(4)), blocks(1+random.IntN(3)), blocks(1+random.IntN(3))
		at := random.IntN(len(old) + 1)
		with := func(added ...string) string { return strings.Join(slices.Concat(old[:at], added, old[at:]), "") }
		base[file], ours[file], theirs[file], want[file] = with(), with(a...), with(b...), with(slices.Concat(a, b)...)
	}
	dir, repo := open(t, base)
	onto := dir.Commit(ours)
	dir.Git("switch", "-q", "--detach", "HEAD^")
	commit := dir.Commit(theirs)
	rebased := rebase(t, repo, commit, onto)
	tree, err := KeepBoth(t.Context(), repo, rebased, commit)
	if err != nil || tree == "" {
		t.Fatalf("got %q, %v", tree, err)
	}
	for _, file := range rebased.Conflicts {
		if got, err := repo.Read(t.Context(), tree+":"+file); err != nil || string(got) != want[file] {
			t.Errorf("%s: %v, got\n%s\nwant\n%s", file, err, got, want[file])
		}
	}
}
