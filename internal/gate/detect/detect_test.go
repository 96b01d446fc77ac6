package detect

import (
	"io/fs"
	"strings"
	"testing"
)

type files = map[string]string

func readFrom(project files) ReadFunc {
	return func(path string) ([]byte, error) {
		content, ok := project[path]
		if !ok {
			return nil, fs.ErrNotExist
		}
		return []byte(content), nil
	}
}

func withScripts(scripts string) string { return `{"scripts": {` + scripts + `}}` }

func TestDetect(t *testing.T) {
	const written = "## Quality Commands\n- `make check`\n"
	node := func(scripts string) files { return files{"package.json": withScripts(scripts)} }
	tests := []struct {
		name    string
		project files
		want    string
	}{
		{"nothing", nil, ": "},
		{"written first", files{"CLAUDE.md": written, "AGENTS.md": written, "package.json": "{"}, "CLAUDE.md: make check"},
		{"no section", files{"CLAUDE.md": "# Hi", "AGENTS.md": written}, "AGENTS.md: make check"},
		{"npm", node(`"test": "jest", "lint": "eslint", "type-check": "tsc", "//": [1]`), "package.json: npm run type-check; npm run lint; npm test"},
		{"pnpm", files{"package.json": "\ufeff" + withScripts(`"test": "vitest run"`), "pnpm-lock.yaml": ""}, "package.json: pnpm test"},
		{"bun", files{"package.json": withScripts(`"test": "jest"`), "bun.lock": ""}, "package.json: bun run test"},
		{"placeholder", node(`"test": "echo \"Error: no test specified\" && exit 1"`), ": "},
		{"another script does not watch", node(`"test": "jest --watch", "test:ci": "jest"`), "package.json: npm run test:ci"},
		{"vitest", node(`"test": "vitest"`), "package.json: npm test -- --run"},
		{"react-scripts", files{"package.json": withScripts(`"test": "react-scripts test"`), "yarn.lock": ""}, "package.json: yarn test --watchAll=false"},
		{"always watches", node(`"typecheck": "tsc -w", "test": "npm run w", "w": "mocha --watch"`), ": "},
		{"watches unless CI", files{"package.json": withScripts(`"test": "node t.js"`), "t.js": "if (!process.env.CI) watch()"}, "package.json: CI=true npm test"},
		{"a script that ends", files{"package.json": withScripts(`"test": "tsc && node t.js"`), "t.js": "assert(1)"}, "package.json: npm test"},
		{"workspaces may watch", node(`"test": "npm test --workspaces", "lint": "other"`), "package.json: npm run lint; CI=true npm test"},
		{"unknown runner", node(`"test": "kcd-scripts test"`), "package.json: CI=true npm test"},
		{"out of an option's reach", node(`"test": "npm run unit", "unit": "vitest"`), "package.json: CI=true npm test"},
		{"maven", files{"pom.xml": "", "Makefile": "test:\n"}, "pom.xml: mvn test -B"},
		{"maven wrapper", files{"pom.xml": "", "mvnw": ""}, "pom.xml: ./mvnw test -B"},
		{"gradle wrapper", files{"settings.gradle.kts": "", "build.gradle.kts": "", "gradlew": ""}, "build.gradle.kts: ./gradlew test --no-daemon"},
		{"rspec", files{"Gemfile": "gem 'rspec-rails'"}, "Gemfile: bundle exec rspec"},
		{"rake", files{"Gemfile": "# rspec", "Rakefile": "Rake::TestTask.new"}, "Gemfile: bundle exec rake test"},
		{"gems without tests", files{"Gemfile": "gem 'jekyll'", "Makefile": ".PHONY: test\ntest := 1\ntests:\n"}, ": "},
		{"composer script", files{"composer.json": withScripts(`"test": ["phpunit"]`)}, "composer.json: composer test"},
		{"phpunit", files{"composer.json": `{"scripts": []}`, "phpunit.xml.dist": ""}, "composer.json: composer exec phpunit"},
		{"make", files{"Makefile": "\ufeffinclude t.mk\r\n", "t.mk": "check test: all\r\n\tx\r\n"}, "Makefile: make test"},
		{"make only as a fallback", files{"Makefile": "test:\n", "Cargo.toml": ""}, "Cargo.toml: cargo test"},
		{"calls itself", node(`"test": "npm test"`), "package.json: npm test"},
		{"go", files{"go.mod": "module x\n", "package.json": "{}"}, "go.mod: go vet ./...; go test ./..."},
		{"two languages", files{"Cargo.toml": "[workspace]\n", "package.json": withScripts(`"lint": "x"`)}, "package.json, Cargo.toml: npm run lint; cargo test --workspace"},
		{"cargo", files{"Cargo.toml": "[package]\nname = 'x'\n"}, "Cargo.toml: cargo test"},
		{"uv", files{"pyproject.toml": "[tool.mypy]\n[tool.ruff.lint]\nselect = []\n[tool.pytest.ini_options]\n", "uv.lock": ""}, "pyproject.toml: uv run --frozen mypy .; uv run --frozen ruff check .; uv run --frozen pytest"},
		{"plain python", files{"pyproject.toml": "[dependency-groups]\ndev = ['pytest>=8']\n"}, "pyproject.toml: python3 -m pytest"},
		{"requirements", files{"requirements.txt": "flask\n", "requirements-dev.txt": "pytest==8.0\n", "tox.ini": "[pytest]\n"}, "tox.ini: python3 -m pytest"},
		{"pytest only once", files{"pyproject.toml": "[tool.poetry]\n", "pytest.ini": "[pytest]\n"}, "pyproject.toml: poetry run pytest"},
		{"python without tools", files{"pyproject.toml": "[project]\n# pytest one day\n"}, ": "},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			commands, source, err := Gates(readFrom(tt.project), "")
			if got := source + ": " + strings.Join(commands, "; "); err != nil || got != tt.want {
				t.Errorf("got %q, %v; want %q", got, err, tt.want)
			}
		})
	}
}

func TestDetectInSubfolder(t *testing.T) {
	tested := withScripts(`"test": "jest"`)
	for name, tt := range map[string]struct {
		project files
		want    string
	}{
		"nearest":         {files{"a/package.json": tested, "a/b/go.mod": "module x", "Makefile": "test:"}, "a/b, a/b/go.mod: (cd ./a/b && go vet ./...); (cd ./a/b && go test ./...)"},
		"the root's own":  {files{"package.json": tested, "a/b/go.mod": "module x"}, "a/b, package.json: npm test"},
		"further up":      {files{"a/package.json": tested, "a/b/package.json": "{}"}, "a/b, a/package.json: (cd ./a && npm test)"},
		"pnpm's member":   {files{"package.json": "{}", "pnpm-workspace.yaml": "packages: [a/*]", "a/b/package.json": tested}, "a/b, a/b/package.json: (cd ./a/b && pnpm test)"},
		"maven module":    {files{"pom.xml": "<module>a</module>", "a/pom.xml": "<module>b</module>", "a/b/pom.xml": ""}, "a/b, pom.xml: mvn test -B"},
		"gradle module":   {files{"a/settings.gradle": "", "a/gradlew": "", "a/b/build.gradle": ""}, "a/b, a/settings.gradle: (cd ./a && ./gradlew test --no-daemon)"},
		"only the root's": {files{"Makefile": "test:", "other/go.mod": "module x"}, ", Makefile: make test"},
	} {
		dir := Project(readFrom(tt.project), "a/b/src/")
		commands, source, err := Gates(readFrom(tt.project), dir)
		if got := dir + ", " + source + ": " + strings.Join(commands, "; "); err != nil || got != tt.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tt.want)
		}
	}
}

func TestDetectNamesBrokenManifest(t *testing.T) {
	for _, name := range []string{"package.json", "go.mod", "Cargo.toml", "pyproject.toml"} {
		_, _, err := Gates(readFrom(files{name: "{ [ broken"}), "")
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "--gate") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
