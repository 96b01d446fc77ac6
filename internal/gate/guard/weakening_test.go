package guard

import (
	"strings"
	"testing"
)

func TestGuardSilencedTests(t *testing.T) {
	const body = ", () => { expect(a).toMatch(/it's (/) })\n"
	for name, c := range map[string]struct{ file, before, after, want string }{
		"skip":           {"a.test.js", "it('a'" + body, `it.skip("a"` + body, `skipped "a" in a.test.js`},
		"xit":            {"a.test.js", "it('a'" + body, "xit('a'" + body, "skipped"},
		"todo":           {"a.test.js", "test('a'" + body, "test.todo('a')", "skipped"},
		"each":           {"a.test.js", "it.each([f(1)])('a'" + body, "it.skip.each([f(1)])('a'" + body, `"a"`},
		"option":         {"a.test.js", "test('a'" + body, "test('a', {skip: true}" + body, "skipped"},
		"in the body":    {"a.test.js", "it('a', function () {})", "it('a', function () { this.skip() })", "skipped"},
		"wrapped":        {"a.test.js", "it('a'" + body, "describe.skip('g', () => { it('a'" + body + "})", `"a"`},
		"reworded":       {"a.test.js", "it('a'" + body, "it.skip('a (flaky)'" + body, "flaky"},
		"swapped":        {"a.test.js", "it('a'" + body + "xit('b'" + body, "xit('a'" + body + "it('b'" + body, `skipped "a"`},
		"only":           {"a.test.js", "it('a'" + body, "it('a'" + body + "it.only('b'" + body, `.only on "b"`},
		"fit":            {"a.test.js", "it('a'" + body, "fit('a'" + body, ".only"},
		"syntax":         {"a.test.js", "xit('it\\'s'" + body + "fit('b'" + body, `test.skip("it's"` + body + "it.only('b'" + body, ""},
		"still skipped":  {"a.test.js", "xit('a'" + body + "it('b'" + body, "xit('c'" + body + "it('d'" + body, ""},
		"new todo":       {"a.test.js", "it('a'" + body, "it('a'" + body + "it.todo('b')", ""},
		"only mentioned": {"a.test.js", "it('a', () => {})", "it('a', () => { s = 'this.skip()'; q.skip(1); fit(a, b) }) // it.only('a')", ""},
		"cut short":      {"a.test.js", "it('a'" + body, "it('a'" + body + "it('", ""},
		"go":             {"a_test.go", "func TestA(t *T) {}", "func TestA(t *T) { t.Skipf(``) }", `"TestA"`},
		"go ignored":     {"a_test.go", "func TestA(t *T) {}", "//go:build ignore\nfunc TestA(t *T) {}", "skipped"},
		"go new":         {"a_test.go", "func TestA(t *T) {}", "func TestA(t *T) { r.Skip(1) }\nfunc TestB(t *T) { t.Skip() }", ""},
		"pytest":         {"test_a.py", "def test_a(): pass", "@pytest.mark.xfail\ndef test_a(): pass", `"test_a"`},
		"pytest module":  {"test_a.py", "def test_a(): pass", "pytestmark = pytest.mark.skip\ndef test_a(): pass", "skipped"},
		"pytest syntax":  {"test_a.py", "def test_a(s): s.skipTest('')", "@pytest.mark.skip\ndef test_a(): pass", ""},
		"rust":           {"lib.rs", "#[test]\nfn a() {}", "#[test]\n#[ignore = \"slow\"]\nfn a() {}", `"a" in lib.rs`},
		"no test":        {"a.js", "it('a'" + body, "xit('a'" + body, ""},
	} {
		t.Run(name, func(t *testing.T) {
			check := attempt(t, files{c.file: c.before}, files{c.file: c.after})
			check(Rules{Own: []string{c.file}}, c.want)
			check(protect("!*"), "")
		})
	}
}

func TestGuardMovedTests(t *testing.T) {
	base := files{"a.test.js": "xit('a', f)\nit('b', f)\nit('c', f)"}
	attempt(t, base, files{"a.test.js": "it('b', f)", "new.test.ts": "it.skip('a', g)\nit('c', g)"})(Rules{}, "")
	attempt(t, base, files{"a.test.js": "", "a.test.ts": "it.skip('a', g)\nit.skip('b', g)\nit('c', g)"})(Rules{}, `skipped "b" in a.test.ts:`)
}

func TestGuardConfig(t *testing.T) {
	base := files{
		"package.json": `{"jest": {"a": 1, "b": 2}}`, "pyproject.toml": "[tool.mypy]\nstrict = true", "setup.cfg": "[tool:pytest]\na = 1\n",
		"vite.config.ts": "f({test: {a: 1}})", "web/tsconfig.app.json": "{}",
	}
	keep := Rules{KeepConfig: true}
	attempt(t, base, files{
		"package.json": `{"name": "x", "jest": {"b": 2, "a": 1}}`, "pyproject.toml": "[tool.ruff]\n[tool.mypy]\nstrict=true", "setup.cfg": "[tool:pytest]\na = 1\n[flake8]\nb = 1",
		"vite.config.ts": "f({base: '/', test: { a: 1 }})", "src/app.config.ts": "new", "new/package.json": "{}",
	})(keep, "")
	for name, content := range (files{
		"package.json": `{"jest": {}}`, "pyproject.toml": "[tool.mypy]\nstrict = true\n[tool.pytest.ini_options]\na = 1", "setup.cfg": "[tool:pytest]\na = 2",
		"vite.config.ts": "f({test: {a: 2}})", "web/tsconfig.app.json": "", "jest.config.cjs": "new",
	}) {
		check := attempt(t, base, files{name: content})
		check(keep, "settings in "+name+":")
		check(Rules{}, "")
		check(Rules{KeepConfig: true, Own: []string{name}}, "")
		check(Rules{KeepConfig: true, Protect: []string{"!" + name}}, "")
	}
}

func TestGuardHugeFiles(t *testing.T) {
	check := attempt(t, files{"a": "a"}, files{"core": strings.Repeat("\x00", maxFile+1)})
	check(Rules{}, "over 100 MB in core:")
}
