package deps

import (
	"strings"
	"testing"
)

func TestSetup(t *testing.T) {
	type files = map[string]string
	const needs = `{"devDependencies": {"a": "1"}}`
	tests := []struct {
		project files
		want    string // how the command starts
	}{
		{nil, ""},
		{files{"package-lock.json": ""}, ""},
		{files{"package.json": `{"scripts": {}}`}, ""},
		{files{"package.json": `{`}, ""},
		{files{"package.json": "\ufeff" + needs}, "npm install --no-package-lock"},
		{files{"package.json": `{"workspaces": ["a"]}`}, "npm install --no-package-lock"},
		{files{"package.json": needs, "package-lock.json": ""}, "npm ci"},
		{files{"package.json": needs, "package-lock.json": "", "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile"},
		{files{"package.json": `{"packageManager": "npm@11.0.0"}`, "package-lock.json": "", "yarn.lock": ""}, "npm ci"},
		{files{"package.json": "{}", "pnpm-workspace.yaml": ""}, "pnpm install --no-lockfile"},
		{files{"package.json": needs, "yarn.lock": "# yarn lockfile v1"}, "yarn install --frozen-lockfile"},
		{files{"package.json": needs, "yarn.lock": "#\r\n__metadata:\r\n"}, "yarn install --immutable"},
		{files{"package.json": `{"packageManager": "yarn@1.22.0", "workspaces": []}`}, "yarn install --no-lockfile"},
		{files{"package.json": `{"packageManager": "yarn@4.1.0", "workspaces": []}`}, ""},
		{files{"package.json": needs, "bun.lockb": ""}, "bun install --frozen-lockfile"},
		{files{"pyproject.toml": "[project]\n"}, ""},
		{files{"pyproject.toml": "[tool.uv]\n"}, "uv venv"},
		{files{"pyproject.toml": "", "uv.lock": "", "package.json": needs, "bun.lock": ""}, "bun install --frozen-lockfile && uv sync --frozen"},
	}
	for _, tt := range tests {
		got := tree(tt.project).project("").Install()
		if !strings.HasPrefix(got, tt.want) || (got == "") != (tt.want == "") {
			t.Errorf("%v: got %q, want %q", tt.project, got, tt.want)
		}
	}
}

func TestNames(t *testing.T) {
	for file, want := range map[string]bool{"web/package.json": true, "uv.lock": true, "requirements-dev.txt": true, "my-package.json": false} {
		if IsManifest(file) != want {
			t.Errorf("IsManifest(%q) is not %v", file, want)
		}
	}
	if !IsFolder("node_modules") || IsFolder("vendor") {
		t.Error("node_modules is a dependency folder; vendor may be source")
	}
}
