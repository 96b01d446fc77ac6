package deps

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	for command, want := range map[string][]part{
		"":                                   nil,
		"npm ci":                             {{command: "npm ci"}},
		"createdb x && npm run build":        {{command: "createdb x"}, {command: "npm run build"}},
		"dropdb x; a || b\nc > log && d | e": {{"dropdb x", true}, {"a || b", true}, {command: "c > log"}, {command: "d | e"}},
		"cd web && export A=1 && a && b":     {{command: "cd web && export A=1 && a"}, {command: "cd web && export A=1 && b"}},
		"(cd web && a) && b":                 {{command: "(cd web && a)"}, {command: "b"}},
	} {
		if got := split(command); !slices.Equal(got, want) {
			t.Errorf("split(%q) = %v, want %v", command, got, want)
		}
	}
	for _, whole := range []string{"a && b || c", ". ./env && a", "set -e; a; b", "A=1; a", "export A=$(mktemp) && a && b", "a & b", "a; test $? = 0",
		"test -f x || exit 0; a", "f() { a; }; f", "cd web; a", "cat <<E; b\nx\nE", "a && 'b", "! a && b; cd x"} {
		if got := split(whole); !slices.Equal(got, []part{{command: whole}}) {
			t.Errorf("split(%q) = %v, want it whole", whole, got)
		}
	}
}

func TestInstallsOnly(t *testing.T) {
	files := map[string]string{"install.sh": "#!/bin/sh\nset -e\nnpm ci\n", "gen.sh": "npm ci\nnode gen.js\n", "loop.sh": "sh loop.sh"}
	p := Project{Read: func(name string) ([]byte, error) {
		if content, ok := files[filepath.Clean(name)]; ok {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	}}
	for command, want := range map[string][2]bool{
		"npm ci": {true, true}, "yarn": {true, true}, "pnpm install --frozen-lockfile": {true, true}, "./install.sh": {true, true}, "sh install.sh": {true, true},
		"npm ci --ignore-scripts": {true}, "bundle install": {true}, "uv sync --frozen": {true}, "mkdir -p node_modules/x": {true},
		"python3 -m venv .venv && . .venv/bin/activate && pip install -q -r dev/requirements.txt -e '.[test]'": {true},
		"pip install .": {}, "pip install ./lib": {}, "uv sync --no-editable": {}, "npm run build": {}, "yarn build": {}, "npx prisma generate": {},
		"sh gen.sh": {}, "sh loop.sh": {}, "make deps": {}, "echo $(cat schema) > node_modules/x": {},
	} {
		if only, scripts := p.installsOnly(command); [2]bool{only, scripts} != want {
			t.Errorf("installsOnly(%q) = %t, %t, want %v", command, only, scripts, want)
		}
	}
}

func TestDue(t *testing.T) {
	own := []Step{{Kind: Once}, {Kind: Installing}, {Kind: Deriving}, {Kind: Installing}, {Kind: Once}}
	builtIn := []Step{{Default: true, Superseded: true, Kind: Installing}, {Guessed: true, Kind: Deriving}}
	for _, c := range []struct {
		name  string
		steps []Step
		need  Need
		want  []int
	}{
		{"nothing changed", own, Need{}, nil},
		{"a new worktree", []Step{{}, {}}, Need{Reinstalled: true}, []int{0, 1}},
		{"another tree", own, Need{NewTree: true}, []int{2}},
		{"dependencies were damaged", own, Need{Reinstalled: true}, []int{1, 2, 3}},
		{"a manifest changed", own, Need{NewManifests: true}, []int{0, 1, 2, 3, 4}},
		{"copied dependencies need only their scripts", builtIn, Need{Reinstalled: true, Copied: true}, []int{1}},
		{"nothing to copy", builtIn, Need{Reinstalled: true}, []int{0, 1}},
		{"install scripts run without the install", builtIn, Need{NewTree: true}, []int{1}},
	} {
		if got := Due(c.steps, c.need); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestCaches(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"rust/Cargo.toml", "java/pom.xml", "moved/target/CACHEDIR.TAG"} {
		if err := os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o755); err != nil || os.WriteFile(filepath.Join(root, name), nil, 0o644) != nil {
			t.Fatal(name, err)
		}
	}
	caches := Caches{Keep: []string{"./build/*/cache/"}}
	for name, want := range map[string]bool{"rust/target/": true, "moved/target/": true, "a/__pycache__/": true, ".next/cache/": true, "build/x/cache/": true,
		"java/target/": false, ".next/": false, "dist/": false, "a.pyc": false, "tsconfig.tsbuildinfo": false, "build/": false} {
		if got := caches.Has(root, name); got != want {
			t.Errorf("Has(%q) = %t", name, got)
		}
	}
}
