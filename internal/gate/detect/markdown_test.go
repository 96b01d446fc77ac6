package detect

import (
	"slices"
	"strings"
	"testing"
)

func TestFromMarkdown(t *testing.T) {
	// In the documents, ´ stands for a backtick.
	const h = "## Quality Commands\n"
	tests := []struct {
		name, doc string
		want      []string
	}{
		{"no section", "# Task\n´´´\nnpm test\n´´´\n", nil},
		{"empty section", h + "## Next\n- ´npm test´\n", nil},
		{"heading in a fence", "´´´\n" + h + "- ´npm test´\n´´´\n", nil},
		{"any level and case", "#### ✅ 3. **QUALITY commands** (all must pass):\n- ´make´\n### Other\n- ´make dev´", []string{"make"}},
		{"underlined", "Quality commands\n---\n\n    make check\n", []string{"make check"}},
		{"front matter, BOM and CRLF", "\ufeff---\r\ntitle: x\r\n---\r\n## Quality Commands\r\n´´´sh\r\nmake\r\n´´´\r\n", []string{"make"}},
		{"subsections", h + "### Go\n´´´\ngo vet ./...\n´´´\n### Do not run\n- ´make deploy´\n### Web\n- ´npm test´\n# End\n- ´make´", []string{"go vet ./...", "npm test"}},

		{"comments", h + "´´´bash\n# Types\nnpm run typecheck   # it's slow\n\ngrep -q '# x' a#b\n´´´", []string{"npm run typecheck", "grep -q '# x' a#b"}},
		{"transcript", h + "´´´console\n$ go test \\\n>   ./...\nok  pkg 0.1s\n$ make\n´´´", []string{"go test ./...", "make"}},
		{"continuations", h + "´´´\npytest \\\n  -x \\\n  -q\nmake a && # first\n  make b\n´´´", []string{"pytest -x -q", "make a && make b"}},
		{"loop", h + "´´´\nfor f in a b; do\n  sh $f\ndone\nmake\n´´´", []string{"for f in a b; do\n  sh $f\ndone", "make"}},
		{"here-document", h + "´´´\npython - <<EOF\n# kept\nEOF\n´´´", []string{"python - <<EOF\n# kept\nEOF"}},
		{"shell state", h + "´´´\nset -e\ncd api && go test\ncd web\nexport CI=1\nnpm test\n´´´", []string{"cd api && go test", "cd web && export CI=1 && npm test"}},
		{"placeholders and stand-ins", h + "´´´\njest __tests__/{stem}.js\npytest <file>\nsort <a >b\n´´´", []string{"jest __tests__/{stem}.js", "sort <a >b"}},
		{"unclosed quote", h + "´´´\necho 'a\nmake\n´´´", []string{"echo 'a", "make"}},
		{"other languages", h + "´´´json\n{}\n´´´\n´´´sh\nmake\nmake\n´´´", []string{"make"}},
		{"prose beside a block", h + "Install with ´npm ci´.\n´´´\nnpm test\n´´´\nNever run:\n´´´\nnpm publish\n´´´", []string{"npm test"}},

		{"labels", h + "- Typecheck: ´npm run typecheck´\n- **Test**: ´mycheck --all´\n- [ ] ´lintit´ (quick)\n1. Lint - ´$ scripts/lint.py´", []string{"npm run typecheck", "mycheck --all", "lintit", "scripts/lint.py"}},
		{"explanations", h + "- ´npm test´ — runs ´jest´ on ´src/´\n  - uses ´node --test´\n- ´npm run lint´ (fix with ´npm run lint -- --fix´)", []string{"npm test", "npm run lint"}},
		{"several in a bullet", h + "- Run ´make a´, ´make b´ and then ´make c´ before committing\n- Types: ´tsc´, tests: ´jest´", []string{"make a", "make b", "make c", "tsc", "jest"}},
		{"not commands", h + "- Config: ´tsconfig.json´\n- Code is in ´src/app´\n- ´any´ is forbidden\n- We use ´pnpm´ here\n- make sure the tests pass\n- Keep it green", nil},
		{"warnings", h + "- Never run ´npm run dev´ or ´npm start´\n- Use ´pnpm test´, not ´npm test´\n- Don't use:\n  - ´make deploy´\n- If lint fails, run ´make fix´", []string{"pnpm test"}},
		{"no backticks", h + "- Test: jest __tests__/*.js\n- go vet ./... (quick)\n- npm run test:unit - unit tests", []string{"jest __tests__/*.js", "go vet ./...", "npm run test:unit"}},
		{"block in a bullet", h + "1. Tests:\n   ´´´\n   make test\n   ´´´\n- Web\n  - ´npm test´", []string{"make test", "npm test"}},
		{"paragraph", h + "Before you finish, run ´make lint´ and ´make test´.", []string{"make lint", "make test"}},
		{"lines", h + "Types: ´tsc´\nTests: ´npm test´\n´make´\n", []string{"tsc", "npm test", "make"}},
		{"bare lines", h + "npm run lint\nnpm test\n", []string{"npm run lint", "npm test"}},

		{"table", h + "| Check | Command | Notes |\n|-|-|-|\n| ´tsc´ | ´npm run types´ | ´npm ci´ first |\n| fmt | ´gofmt -l . \\| wc -l´ | |\n| test | go test ./... | |", []string{"npm run types", "gofmt -l . | wc -l", "go test ./..."}},
		{"table without a title", h + "| What | How |\n|-|-|\n| Tests | ´make test´ |\n| Short |", []string{"make test"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := FromMarkdown(strings.ReplaceAll(tt.doc, "´", "`")); !slices.Equal(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func FuzzFromMarkdown(f *testing.F) {
	f.Add("```\n$ a \\\n b # c\ncd x\n```\n- A: `b` and `c`\n\n|a|\n|-|\n|`b`|")
	f.Fuzz(func(t *testing.T, section string) {
		if slices.Contains(FromMarkdown("# Quality Commands\n"+section), "") {
			t.Error("found an empty command")
		}
	})
}
