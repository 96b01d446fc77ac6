package recipe

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestJSToTSWidensTestPatternsFirst(t *testing.T) {
	for _, c := range []struct{ manifest, file, content, want string }{
		{manifest: `"scripts": {"test": "jest --config jest.config.js", "lint": "eslint src/*.js"}, "jest": {"collectCoverageFrom": ["src/*.js"]}`},
		{manifest: `"jest": {"testMatch": ["**/*.spec.js"], "collectCoverageFrom": ["src/*.ts"]}`, want: "`package.json`"},
		{manifest: `"jest": {"testMatch": ["**/*.spec.js", "**/*.spec.ts"]}`},
		{manifest: `"jest": {"testMatch": ["**/?(*.)+(spec|test).[jt]s?(x)"]}`},
		{manifest: `"scripts": {"test": "node --test 'test/*.test.js'"}`, want: "`package.json`"},
		{manifest: `"private": true`, file: "jest.config.js", content: `module.exports = { testRegex: '\\.test\\.jsx?$' }`, want: "`jest.config.js`"},
		{manifest: `"private": true`, file: "jest.config.js", content: "module.exports = {\n  testMatch: [\n    '**/*.test.{js,jsx}',\n  ],\n}", want: "`jest.config.js`"},
		{manifest: `"private": true`, file: "vitest.config.mjs", content: `export default { test: { include: ['**/*.test.{js,ts}'] } }`},
		{manifest: `"dependencies": {"mocha": "10"}`, want: "the runner's defaults"},
		{manifest: `"dependencies": {"mocha": "10"}`, file: ".mocharc.yml", content: "extension: [js, ts]"},
	} {
		p := &project{root: t.TempDir()}
		for name, content := range map[string]string{"package.json": `{"devDependencies": {"typescript": "5"}, ` + c.manifest + "}", "tsconfig.json": "{}", c.file: c.content} {
			if name != "" {
				must(t, os.WriteFile(filepath.Join(p.root, name), []byte(content), 0o644))
			}
		}
		before, err := Recipe{Name: "js-to-ts"}.render("before.md", p)
		must(t, err)
		if got := p.JavaScriptOnlyTests(); got != c.want || (before != "") != (c.want != "") || !strings.Contains(before, c.want) || strings.Contains(before, "tsconfig") {
			t.Errorf("%s %s: got %q, want %q; before.md:\n%s", c.manifest, c.content, got, c.want, before)
		}
	}
}
