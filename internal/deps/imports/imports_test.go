package imports

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestSpecifiers(t *testing.T) {
	for source, want := range map[string]string{
		"import a, {b as c,\n type D} from 'a'; import * as e from \"b\"\nimport 'c'":         "a b c",
		"import type {A} from 'a'\nexport type {B} from 'b'\nexport * as c from 'c'":          "a b c",
		"export X from 'a'\nimport typeof Y from 'b'\nimport z = require('c')":                "a b c",
		"import{a}from'a';export*from'b';import'c'":                                           "a b c",
		"import j from 'a' with {type: 'json'}\nimport {from} from 'b'":                       "a b",
		"x = {...require('a')}; import(/* chunk */ `b`); let t: import('c').T":                "a b c",
		"// import 'x'\n/* import y from 'x'\nrequire('x') */ import 'a'":                     "a",
		"s = \"import y from 'x'\"; t = 'require(\\'x\\')'; require('a')":                     "a",
		"t = `\nimport y from 'x'\n${ {k: require('a')}.k + `\nimport 'x'` }\nimport 'x'`":    "a",
		"r = /['\"`/]import('x')/; q = n / 2; require('a'); p = m / 3":                        "a",
		"my.require('x'); my.import('x'); require('x' + y); import(`x${y}`); import.meta.url": "",
		"<p>Don't use src/*.js {require('a')}</p>;\n<i>import y from 'x'</i>; require('b')":   "a b",
		"export const A = () => <p>a word from 'x'</p>":                                       "",
		"/// <reference path=\"a.d.ts\" />\nimport '":                                         "./a.d.ts",
	} {
		if got := strings.Join(specifiers("a.tsx", source), " "); got != want {
			t.Errorf("%s\ngave %q, want %q", source, got, want)
		}
	}
}

func open(t testing.TB, files map[string]string) (*gittest.Repo, *git.Repo) {
	checkout := gittest.New(t, files)
	repo, err := git.Open(t.Context(), checkout.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	return checkout, repo
}

func TestRead(t *testing.T) {
	files := map[string]string{
		"package.json":               `{"name": "react", "main": "index.js", "workspaces": ["pkgs/*"]}`,
		"pkgs/config/package.json":   `{"name": "@x/config"}`,
		"pkgs/config/app.json":       `{"compilerOptions": {"paths": {"@/*": ["${configDir}/src/*"], "@/deep/*": ["none/*", "./shared/*"]}}}`,
		"pkgs/ui/package.json":       `{"name": "@x/ui", "exports": {".": {"types": "./dist/index.d.ts", "import": "./dist/esm/index.mjs"}, "./parts/*": "./src/parts/*.tsx", "./parts/secret": null}, "imports": {"#p/*": "./src/parts/*.js"}}`,
		"pkgs/old/package.json":      `{"name": "old", "main": "lib/main.js"}`,
		"app/tsconfig.json":          `{"files": [], "references": [{"path": "./tsconfig.app.json"}]}`,
		"app/tsconfig.app.json":      "\ufeff{\r\n// why\r\n\"extends\": [\"@tsconfig/node20\", \"@x/config/app\", \"./tsconfig.app\"], /* and */ }",
		"tsconfig.base.json":         `{"compilerOptions": {"baseUrl": "web/src", "paths": {"~": ["home"]}}}`,
		"web/jsconfig.json":          `{"extends": "../tsconfig.base.json"}`,
		"py/lib/pyproject.toml":      "[project]",
		"go.mod":                     "module example.com/m // the root\r\n",
		"tools/go.mod":               "module \"example.com/m/v2\"\n",
		"fixtures/fake/package.json": `{"name": "lodash"}`,
	}
	want := map[string]string{}
	for _, c := range [][3]string{
		{"app/src/main.ts", "import './both.js'; import '@/dir'; import '@/deep/s'; import '@x/ui'; import '@x/ui/parts/b'; import '@x/ui/parts/secret'; import 'old'; import 'old/lib/sub'; import './a.css?inline'",
			"app/src/a.css app/src/both.ts app/src/dir/index.tsx pkgs/config/shared/s.ts pkgs/old/src/main.js pkgs/old/src/sub.js pkgs/ui/src/index.ts pkgs/ui/src/parts/b.tsx"},
		{"app/src/plain.js", "\ufeffimport './both'\r\nimport './m.mjs'\r\nimport './dir/'", "app/src/both.js app/src/dir/index.tsx app/src/m.mts"},
		{"app/src/dir/x.js", "require('.'); require('../../../../out'); require('/abs')", "app/src/dir/index.tsx"},
		{"app/src/V.vue", "<template>\nimport './both'\n</template><script setup generic=\"T extends A<B>\">import '@/dir.js'</script>", "app/src/dir.js"},
		{"pkgs/ui/src/index.ts", "export * from '#p/b'", "pkgs/ui/src/parts/b.tsx"},
		{"web/src/a.js", "import 'util/b'; import '~'; import 'react'; import 'lodash'", "web/src/home.js web/src/util/b.js"},

		{"py/lib/src/pkg/a.py", "'''\nimport pkg.no\n'''\nimport types, pkg.b as b # import pkg.no\ns = 'import pkg.no'\nif T: from .sub import (\n  c, # a module\n  name as n,\n)", "py/lib/src/pkg/b.py py/lib/src/pkg/b.pyi py/lib/src/pkg/sub/__init__.py py/lib/src/pkg/sub/c.py"},
		{"py/lib/src/pkg/sub/c.py", "from .. import \\\n  types; from ..a import *\ndef f():\n\tfrom . import name\n\tyield from no\n\tdo_import(no)", "py/lib/src/pkg/a.py py/lib/src/pkg/sub/__init__.py py/lib/src/pkg/types.py"},
		{"py/app/run.py", "import helper\nfrom pkg import a\nfrom ns.deep import mod\nfrom os import path", "py/app/helper.py py/lib/src/ns/deep/mod.py py/lib/src/pkg/a.py"},

		{"cmd/main.go", "package main\n// import \"example.com/m/no\"\nimport (\n\"fmt\"\n_ `example.com/m/p`\nt \"example.com/m/v2/t\"\n\"example.com/m\"\n)\nfunc {", "p/a.go p/b.go root.go tools/t/t.go"},
		{"p/a_test.go", "package p", "p/a.go p/b.go"},
		{"p/a.go", "package p", ""},
	} {
		files[c[0]], want[c[0]] = c[1], c[2]
	}
	for file := range strings.FieldsSeq(strings.Join(slices.Collect(maps.Values(want)), " ") + ` index.js fixtures/fake/index.js pkgs/ui/src/parts/secret.tsx no/no.go
		py/lib/src/pkg/__init__.py py/lib/src/pkg/no.py app/src/__tests__/plain.spec.js app/src/__tests__/a.spec.js`) {
		if files[file] == "" {
			files[file] = "\n"
		}
	}
	// The folder wins only where the specifier can mean nothing else.
	want["app/src/main.ts"] = strings.Replace(want["app/src/main.ts"], "dir/index.tsx", "dir.js", 1)
	checkout, repo := open(t, files)
	checkout.Write(map[string]string{"web/src/a.js": "// not committed"})
	g, err := Read(t.Context(), repo, "HEAD", []string{"index.js", "py/app/run.py", "root.go"})
	if err != nil {
		t.Fatal(err)
	}
	for file, imports := range want {
		if got := strings.Join(g.Imports(file), " "); got != imports {
			t.Errorf("%s imports\n%s, want\n%s", file, got, imports)
		}
	}
	got := fmt.Sprint(g.Importers("p/b.go"), g.Tests("p/a.go"), g.Tests("app/src/plain.js"), g.Tests("web/src/a.js"))
	if want := "[cmd/main.go p/a_test.go] [p/a_test.go] [app/src/__tests__/plain.spec.js] []"; got != want {
		t.Errorf("importers and tests are %s, want %s", got, want)
	}
}

func TestParse(t *testing.T) {
	files := []string{"a/src/x.js", "a/src/y.js", "a/lib.js", "b/src/x.js", "b/src/y.js", "b/src/z.js"}
	for _, c := range []struct{ dir, content, want string }{
		{"", `{"a/src/x.js": ["./a/src/y.js"], "a/src/y.js": null}`, "a/src/x.js [a/src/y.js]"},
		{"", `{"/repo/a/src/x.js": ["a\\src\\y.js"]}`, "a/src/x.js [a/src/y.js]"},
		{"", `{"x.js": ["../lib.js"], "../lib.js": []}`, "a/src/x.js [a/lib.js]"},
		{"", `{"x.js": ["z.js"], "z.js": []}`, "b/src/x.js [b/src/z.js]"},
		{"b/", `{"src/x.js": ["src/y.js"]}`, "b/src/x.js [b/src/y.js]"},
		{"", `{"x.js": ["y.js"]}`, "could start at any of a/src, b/src"},
		{"", `{"other.js": []}`, "none of its files (other.js)"},
		{"", `[["x.js", "y.js"]]`, "not of the form"},
		{"", "{\n\"x.js\": [,]}", "line 2 is not JSON"},
		{"", "", "line 1 is not JSON"},
		{"", "{}", "names no file"},
	} {
		g, err := Parse(c.content, Place{Root: "/repo", Dir: c.dir, Files: files, Planned: files})
		got := fmt.Sprint(err)
		if file, _, _ := strings.Cut(c.want, " "); err == nil {
			got = fmt.Sprint(file, " ", g.Imports(file))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s, want %s", c.content, got, c.want)
		}
	}
}

// order takes edges as "a>b,c", and units with "+" between their files. It fails on a unit that comes before one that it waits for.
func order(t *testing.T, edges, units string) Order {
	imports := map[string][]string{}
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		imports[from] = append(imports[from], strings.Split(to, ",")...)
	}
	var files [][]string
	for unit := range strings.FieldsSeq(units) {
		files = append(files, strings.Split(unit, "+"))
	}
	o := New(imports).Order(files)
	ended := map[int]bool{}
	var ready func(node int) bool
	ready = func(node int) bool {
		return !slices.ContainsFunc(o.Follows[node], func(to int) bool { return !ended[to] && (to < len(files) || !ready(to)) })
	}
	for _, unit := range o.Sequence {
		if ended[unit] = ready(unit); !ended[unit] {
			t.Fatalf("unit %d comes too early", unit)
		}
	}
	return o
}

func TestOrder(t *testing.T) {
	for _, c := range []struct{ name, edges, units, want string }{
		{"indirect dependents count", "a>x b>x c>y d>c e>c", "a b c d e x y", "{[[5] [5] [6] [2] [2] [] []] [] [6 2 5 0 1 3 4] 0}"},
		{"through a cycle of unplanned files", "a>u u>v v>u,b", "a b", "{[[1] []] [] [1 0] 0}"},
		{"a batch does not wait for itself", "a>b,c b>p/ p/>a", "a+b c", "{[[1] []] [] [1 0] 0}"},
		{"a package is one link", "a>p/ b>p/ p/>1,2,3,4,5", "a b 1 2 3 4 5", "{[[7] [7] [] [] [] [] [] [2 3 4 5 6]] [p/] [2 3 4 5 6 0 1] 0}"},
		{"a barrel is left by the file that it exports", "a>i b>i c>i d>i e>i f>i 1>i i>1,2,3,4,5", "1 2 3 4 5 a b c d e f",
			"{[[] [] [] [] [] [11] [11] [11] [11] [11] [11] [0 1 2 3 4]] [i] [0 1 2 3 4 5 6 7 8 9 10] 1}"},
		{"the one edge that is in every cycle", "a>b b>c,d,e c>a d>a e>a", "a b c d e", "{[[] [2 3 4] [0] [0] [0]] [] [0 2 3 4 1] 1}"},
	} {
		if got := fmt.Sprint(order(t, c.edges, c.units)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestLargeCyclesBreakAtFewEdges(t *testing.T) {
	const n, planted = 500, 25
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 1))
		name := random.Perm(n)
		var ring, tangle strings.Builder
		for i := range n {
			fmt.Fprintf(&ring, "%d>%d ", name[i], name[(i+1)%n])
			for range min(i, 4) {
				fmt.Fprintf(&tangle, "%d>%d ", name[i], name[i-1-random.IntN(min(i, 60))])
			}
		}
		for range planted {
			fmt.Fprintf(&tangle, "%d>%d ", name[random.IntN(n/4)], name[n-1-random.IntN(n/4)])
		}
		units := strings.Trim(fmt.Sprint(upTo(n)), "[]")
		if broken := order(t, ring.String(), units).Broken; broken != 1 {
			t.Errorf("a ring broke at %d edges", broken)
		}
		if broken := order(t, tangle.String(), units).Broken; broken > 2*planted {
			t.Errorf("%d edges make the cycles, and %d broke", planted, broken)
		}
	}
}

// BenchmarkOrder10000 reads 10,000 files of 3 kB from git and orders them. Each has 8 imports, and one in 20 closes cycles.
func BenchmarkOrder10000(b *testing.B) {
	const n = 10_000
	random := rand.New(rand.NewPCG(1, 1))
	files := map[string]string{"tsconfig.json": `{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}`}
	var units [][]string
	for i := range n {
		var source strings.Builder
		for k := range 8 {
			to := random.IntN(i + 1)
			if k == 0 && i%20 == 0 {
				to = random.IntN(n)
			}
			fmt.Fprintf(&source, "import { f%d } from '@/d%d/f%[1]d';\n", to, to/50)
		}
		source.WriteString(strings.Repeat("// Doubles it.\nexport const twice = (n: number) => `${n * 2}` + 'x';\n", 40))
		units = append(units, []string{fmt.Sprintf("src/d%d/f%d.ts", i/50, i)})
		files[units[i][0]] = source.String()
	}
	_, repo := open(b, files)
	for b.Loop() {
		g, err := Read(b.Context(), repo, "HEAD", slices.Concat(units...))
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(g.Order(units).Broken), "broken")
	}
}
