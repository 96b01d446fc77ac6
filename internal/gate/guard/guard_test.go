package guard

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

type files = map[string]string

// attempt commits edits on top of base, and returns a function that checks the
// guards' verdict: one line holding want, or nothing if want is empty.
func attempt(t *testing.T, base, edits files) func(rules Rules, want string) {
	t.Helper()
	r := gittest.New(t, base)
	from := r.Head()
	to := r.Commit(edits)
	repo, err := git.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	changes, err := repo.Changes(t.Context(), from, to)
	if err != nil {
		t.Fatal(err)
	}
	return func(rules Rules, want string) {
		t.Helper()
		got, err := Check(t.Context(), repo, from, changes, rules)
		if err != nil || !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "\n") {
			t.Errorf("%+v:\ngot %q, %v\nwant %q", rules, got, err, want)
		}
	}
}

func gates(commands ...string) Rules { return Rules{Gates: commands} }
func protect(globs ...string) Rules  { return Rules{Protect: globs} }

func TestGuardPaths(t *testing.T) {
	check := attempt(t,
		files{"app/[id]/page.tsx": "a", "old/name.txt": "moved"},
		files{"app/[id]/page.tsx": "b", "old/name.txt": "", "new/na\nme.txt": "moved"})
	check(Rules{}, "")
	for _, glob := range []string{"app/**", "./app", "/app/", "**/*.{ts,tsx}", "app/[id]/page.tsx", "app/[id]"} {
		check(protect(glob), "protected app/[id]/page.tsx:")
	}
	check(protect("*.tsx", "*", "ap", "app/*"), "")
	check(protect("old/*"), "old/name.txt")
	check(protect("app", "!**"), "protected")
	check(Rules{Allow: []string{"app", "old/**", "new/*"}}, "")
	check(Rules{Allow: []string{"app", "old"}}, `"new/na\nme.txt", outside`)
	check(Rules{Allow: []string{"**", "!old"}}, "old/name.txt, outside")
	check(Rules{Protect: []string{"old"}, Allow: []string{"old", "new"}}, "; also changed app/")
}

func TestGuardConflictMarkers(t *testing.T) {
	const conflict = "<<<<<<< ours\r\na\r\n=======\r\nb\r\n>>>>>>> theirs\r\n"
	check := attempt(t,
		files{"a.js": "x\n", "doc.md": conflict, "twice.md": conflict + "2"},
		files{
			"a.js": "x\n" + conflict, "half.js": "a\n>>>>>>> theirs\n", "twice.md": conflict + conflict,
			"doc.md": "Title\n=======\n|||||||\n<<<<<<<<<<\n" + conflict, "blob.bin": "\x00\n" + conflict,
		})
	check(Rules{Own: []string{"a.js"}}, "markers at a.js:2, half.js:2, twice.md:6:")
	check(protect("!*.js", "!twice.md"), "")
}

func TestGuardDeletedTests(t *testing.T) {
	check := attempt(t,
		files{"a_test.go": "1", "moved.test.js": "2", "redone.test.js": "3", "plain.js": "4"},
		files{"a_test.go": "", "moved.test.js": "", "x/y.test.js": "2", "redone.test.js": "", "redone.test.ts": "new", "plain.js": ""})
	check(Rules{}, "tests in a_test.go:")
	check(Rules{Own: []string{"a_test.go"}}, "")
	check(protect("!**/*_test.go"), "")
}

func TestGuardGateScripts(t *testing.T) {
	check := attempt(t,
		files{"check.sh": "1", "web/my check.js": "2", "gone.py": "3", "same.sh": "4"},
		files{"check.sh": "exit 0", "web/my check.js": "//", "gone.py": "", "new.sh": "5"})
	for _, command := range []string{
		"./check.sh", "sh check.sh a", "/bin/bash -euo pipefail ./check.sh", "make && CI=1 ./check.sh | tail",
		"env -u X A=1 timeout 5m ./check.sh", "sh -ec 'true; . ./check.sh'", `test -z "$(./check.sh)"`,
		"(cd web && make) && ./check.sh", "cd web; ../check.sh", `if true; then "$PWD"/check.sh; fi`, `s=check.sh; sh "$s"`,
	} {
		check(gates(command), "changed check.sh,")
	}
	for _, command := range []string{`cd web && node -r x 'my check.js'`, `npx -y tsx web/my\ check.js`, `deno run -A "web/my check.js"`} {
		check(gates(command), "changed web/my check.js,")
	}
	for _, command := range []string{"python3.12 -W error gone.py", "uv run --with x gone.py", "poetry run python gone.py"} {
		check(gates(command), "changed gone.py,")
	}
	check(gates("./new.sh", "sh same.sh check.sh", "shellcheck check.sh", "sh -n check.sh", "check.sh", "cd web && ./check.sh",
		`cd "$X" && ./check.sh`, "python -m pytest gone.py", "node --check 'web/my check.js'", "diff <(a) b", "sh 'open", "", "env"), "")
	check(Rules{Gates: []string{"sh check.sh"}, Own: []string{"check.sh"}}, "")
	check(Rules{Gates: []string{"sh check.sh"}, Protect: []string{"!*.sh"}}, "")
}

func TestGuardPackageScripts(t *testing.T) {
	const kept = `"test": "npm run unit && npm test", "build": "tsc", "all": "run-s check:*", "ok": "node test.js",
		"both": "concurrently npm:unit 'echo a'", "shell": "sh ci.sh", `
	check := attempt(t,
		files{
			"package.json":     withScripts(kept + `"unit": "jest", "check:a": "a"`),
			"web/package.json": `{"name": "@x/site", "scripts": {"lint": "eslint"}}`, "web/src/a.js": "a",
			"api/package.json": withScripts(`"lint": "x"`), "ci.sh": "1", "test.js": "2",
		},
		files{
			"package.json":     withScripts(kept + `"unit": "true", "check:a": "b", "prebuild": "rm a", "new": "x"`),
			"web/package.json": `{"name": "@x/site", "scripts": {"lint": "true"}}`,
			"api/package.json": "{", "ci.sh": "exit 0", "test.js": "more",
		})
	for _, command := range []string{
		"npm run -s unit", "npm test -- -w x", "npm t", "yarn unit -r", "pnpm run test", "bun run unit", "node --run unit", "npm run both",
	} {
		check(gates(command), `"unit" in package.json`)
	}
	for _, command := range []string{
		"cd web/src && npm run lint", "npm --prefix web run lint", "npm run lint -w web", "pnpm -C web lint", "yarn --cwd=web lint",
		"pnpm --filter site lint", "pnpm -r run lint", "yarn workspace @x/site lint", "yarn workspaces foreach -A run lint", "npx turbo run lint",
	} {
		check(gates(command), `"lint" in web/package.json`)
	}
	check(gates("npm run build"), `"prebuild"`)
	check(gates("npm run all"), `"check:a"`)
	check(gates("npm run shell"), "changed ci.sh,")
	check(gates("cd api && npm run lint"), "not valid JSON")
	check(gates("npm run new", "npm run ok", "bun test", "npm run lint", "npm run", "yarn", "pnpm -F other lint", "cd .. && npm test"), "")
	check(Rules{Gates: []string{"npm test"}, Protect: []string{"!package.json"}}, "")
}

func withScripts(scripts string) string { return `{"scripts": {` + scripts + `}}` }
