package deps

import (
	"io/fs"
	"maps"
	"slices"
	"testing"
)

type tree map[string]string

func (files tree) project(dir string) Project {
	return Project{
		Dir:   dir,
		Files: func() []string { return slices.Sorted(maps.Keys(files)) },
		Read: func(name string) ([]byte, error) {
			if content, ok := files[name]; ok {
				return []byte(content), nil
			}
			return nil, fs.ErrNotExist
		},
	}
}

func TestInstallInSubfolder(t *testing.T) {
	const ci = "npm ci --no-audit --no-fund"
	for name, tt := range map[string]struct {
		files tree
		want  string
	}{
		"alone":             {tree{"a/web/package.json": "{}", "a/web/package-lock.json": ""}, "(cd ./a/web && " + ci + ")"},
		"below root's":      {tree{"package.json": "{}", "package-lock.json": "", "a/web/package.json": "{}", "a/web/package-lock.json": ""}, ci + " && (cd ./a/web && " + ci + ")"},
		"workspace member":  {tree{"a/package.json": `{"workspaces":["*"]}`, "a/package-lock.json": "", "a/web/package.json": `{"dependencies":{"x":"1"}}`}, "(cd ./a && " + ci + ")"},
		"composer":          {tree{"a/composer.lock": ""}, "(cd ./a && if command -v composer >/dev/null; then composer install --no-interaction; fi)"},
		"tracked vendor":    {tree{"composer.lock": "", "vendor/autoload.php": ""}, ""},
		"uv":                {tree{"a/web/pyproject.toml": "", "a/web/uv.lock": ""}, "(cd ./a/web && uv sync --frozen)"},
		"uv member":         {tree{"pyproject.toml": "", "uv.lock": "", "a/web/pyproject.toml": "[tool.uv]"}, "uv sync --frozen"},
		"another's project": {tree{"b/package.json": "{}", "b/package-lock.json": ""}, ""},
	} {
		if got := tt.files.project("a/web").Install(); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestLifecycle(t *testing.T) {
	scripts := func(s string) string { return `{"scripts":{` + s + `}}` }
	for name, tt := range map[string]struct {
		files tree
		want  string
	}{
		"none":            {tree{"package.json": scripts(`"test":"x","//":[1]`)}, ""},
		"in order":        {tree{"package.json": scripts(`"prepare":"a","postinstall":"b"`)}, "npm run postinstall && npm run prepare"},
		"not twice":       {tree{"package.json": scripts(`"install":"a","postinstall":"b"`)}, "npm run install"},
		"hooks":           {tree{"package.json": scripts(`"prepare":"is-ci || husky install || true","preinstall":"npx only-allow pnpm"`)}, ""},
		"nested install":  {tree{"package.json": scripts(`"postinstall":"cd client && npm install"`)}, ""},
		"hooks and more":  {tree{"package.json": scripts(`"prepare":"husky && prisma generate"`)}, "HUSKY=0 LEFTHOOK=0 SKIP_INSTALL_SIMPLE_GIT_HOOKS=1 npm run prepare"},
		"echo that makes": {tree{"package.json": scripts(`"prepare":"echo 1 >v.js"`)}, "npm run prepare"},
		"switched off":    {tree{"package.json": scripts(`"prepare":"a"`), ".npmrc": "ignore-scripts=true\r\n"}, ""},
		"berry":           {tree{"package.json": scripts(`"prepare":"a","postinstall":"b"`), "yarn.lock": "__metadata:"}, "yarn run postinstall"},
		"members": {tree{
			"package.json": scripts(`"prepare":"a"`), "pnpm-workspace.yaml": "packages:\n- 'p/**'\n- '!p/old'\n",
			"p/it's/package.json": scripts(`"prepare":"a"`), "p/old/package.json": scripts(`"prepare":"a"`),
		}, `(cd './p/it'\''s' && pnpm run prepare) && pnpm run prepare`},
	} {
		if got := tt.files.project("").Lifecycle(); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestBuild(t *testing.T) {
	const (
		root  = `{"workspaces":{"packages":["./p/*"]},"scripts":{"build":"all"}}`
		build = `"scripts":{"build":"x"}`
	)
	for name, tt := range map[string]struct {
		files tree
		want  string
	}{
		"dependencies first, and no application": {tree{
			"p/a/package.json":   `{"name":"a","exports":{".":{"import":"./dist/a.js"}},"dependencies":{"b":"*"},` + build + `}`,
			"p/app/package.json": `{"main":"dist/app.js","dependencies":{"a":"*"},` + build + `}`,
			"p/b/package.json":   `{"name":"b","bin":{"b":"out/b.js"},"devDependencies":{"a":"*"},` + build + `}`,
		}, "(cd ./p/b && npm run build) && (cd ./p/a && npm run build)"},
		"the root's script": {tree{"p/a/package.json": `{"main":"dist/a.js"}`}, "npm run build"},
		"tracked entries": {tree{
			"p/a/package.json": `{"main":"src/a","types":"./src","exports":{"./*":"./src/*.ts","./x":null},` + build + `}`, "p/a/src/a.ts": "",
		}, ""},
		"npm init's entry":   {tree{"p/a/package.json": `{"main":"index.js",` + build + `}`}, ""},
		"built by prepare":   {tree{"p/a/package.json": `{"main":"dist/a.js","scripts":{"build":"x","prepare":"npm run build"}}`}, ""},
		"outside the globs":  {tree{"q/a/package.json": `{"main":"dist/a.js",` + build + `}`}, ""},
		"prepare does other": {tree{"p/a/package.json": `{"main":"dist/a.js","scripts":{"build":"x","prepare":"gen"}}`}, "(cd ./p/a && npm run build)"},
	} {
		tt.files["package.json"] = root
		if got := tt.files.project("").Build(); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}
