//go:build workloads

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// A language is a project in testdata/languages with the units a, b and c. The
// agent adds a comment to each, and changes b so that only the gate can tell.
type language struct {
	name, project string
	// tools must be installed.
	tools string
	// install runs in the checkout and in a fresh clone. Later commands run in its shell.
	install, gate string
	units         string
	// reinstall is run by the agent of c, and must leave the user's environment alone.
	reinstall string
	// detected says that the run is to find the gate itself.
	detected bool
}

const (
	pipInstall = `python3 -m venv --system-site-packages --without-pip "$env"; . "$env/bin/activate"
		export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0; python3 -m pip install -q -e .`
	unittest    = "python3 -m unittest discover -s tests"
	pythonUnits = "src/shop/[abc].py"
)

// backend is a command that replaces the project's build backend with the one that a tool has built in.
func backend(requires, module string) string {
	return fmt.Sprintf(`perl -ni -e 's/= \[\]/= ["%s"]/; s/"backend"/"%s"/; print unless /backend-path/' pyproject.toml; `, requires, module)
}

var languages = []language{
	{name: "venv", project: "python", tools: "python3", install: "env=$PWD/.venv; " + pipInstall, gate: unittest, units: pythonUnits},
	{name: "venv outside", project: "python", tools: "python3", install: "env=$PWD.env; " + pipInstall, gate: unittest, reinstall: "python3 -m pip install -q -e .", units: pythonUnits},
	{name: "uv", project: "python", tools: "python3 uv", install: backend("uv_build", "uv_build") + "export UV_OFFLINE=1; uv sync -q", gate: "uv run --frozen " + unittest, units: pythonUnits},
	{name: "Poetry", project: "python", tools: "python3 poetry", install: backend("poetry-core", "poetry.core.masonry.api") + "poetry install -q", gate: "poetry run " + unittest, reinstall: "poetry install -q", units: pythonUnits},
	{name: "Rust", project: "rust", tools: "cargo rustc cc as ld", install: "export CARGO_TARGET_DIR=$PWD.target CARGO_NET_OFFLINE=true", gate: "cargo test -q", units: "src/[abc].rs"},
	{name: "Go", project: "go", tools: "go", install: "export CGO_ENABLED=0 GOFLAGS=-trimpath", gate: "go test ./...", units: "[abc].go", detected: true},
	{name: "TypeScript", project: "typescript", tools: "node npm tsc", units: "packages/lib/src/[abc].ts", gate: "npm test", detected: true,
		install: "export npm_config_offline=true npm_config_update_notifier=false; npm install --no-audit --no-fund; npm run build"},
}

func TestWorkloadLanguages(t *testing.T) {
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			w := &workload{t: t, dir: t.TempDir()}
			w.isolate(strings.Fields(l.tools)...)
			archive, err := txtar.ParseFile(filepath.Join("..", "..", "testdata", "languages", l.project+".txtar"))
			if err == nil {
				err = txtar.Write(archive, w.dir)
			}
			if err != nil {
				t.Fatal(err)
			}
			w.env = append(w.env, "GATE="+l.gate, "UNITS="+l.units,
				"AGENT=[ {stem} != c ] || "+cmp.Or(l.reinstall, "true")+` || exit; case {file} in *.py) echo '# done' ;; *) echo '// done' ;; esac >>{file}; [ {stem} != b ] || perl -pi -e s/2/7/ {file}`)
			flags := ` --gate "$GATE"`
			if l.detected {
				flags = ""
			}
			out := w.run(0, "sh", "-ec", "cd repo; git init -q\n"+l.install+`
				sh -c "$GATE"; git add -A; git commit -qm start
				ralph-fanout migrate "$UNITS" --branch work -j 2 --attempts 1 --canary 0 --agent-cmd "$AGENT"`+flags+` 2>&1 || echo "exit $?"`)
			if !strings.HasSuffix(out, "exit 1") || strings.Contains(strings.ToLower(out), "warning") || strings.Contains(out, "packages changed") {
				t.Errorf("want exit 1 and no warning:\n%s", out)
			}
			w.dir = filepath.Join(w.dir, "repo")
			var status view.Status
			if err := json.Unmarshal([]byte(w.run(0, "ralph-fanout", "status", "--json")), &status); err != nil {
				t.Fatal(err)
			}
			var states []state.UnitState
			for _, u := range status.Units {
				if states = append(states, u.State); u.State == state.Failed && !strings.Contains(u.Reason, "gate") {
					t.Errorf("%s failed, but at no gate: %s", u.ID, u.Reason)
				}
			}
			if got := fmt.Sprint(states); got != "[landed failed landed]" {
				t.Fatalf("a, b and c are %s:\n%s", got, out)
			}
			if changed := w.run(0, "git", "diff", "--name-only", "main", "work"); strings.Count(changed, "\n") != 1 {
				t.Errorf("the branch has changed more than a and c:\n%s", changed)
			}
			w.run(0, "sh", "-ec", "git clone -q -b work . ../clone; cd ../clone\n"+l.install+"\n"+l.gate)
		})
	}
}

const ruff = ".venv/bin/ruff check --select C4,I,RET,SIM,UP"

func TestWorkloadPython(t *testing.T) {
	for _, style := range []string{"pth", "finder"} {
		t.Run(style, func(t *testing.T) {
			if _, err := exec.LookPath("micromamba"); err != nil {
				t.Skip("micromamba is not installed")
			}
			w := newWorkload(t, "toolz.sh", style)
			w.isolate()
			w.expectOrder("src/**/*.py", "toolz.graph.json", "7 of 16")
			// Only a test that imports the worktree's recipes.py can tell that it is broken.
			status := w.migrate(1, "src/toolz/{dicttoolz,recipes,utils}.py", "--branch", "work", "-j", "2", "--attempts", "1", "--canary", "0", "--gate", ".venv/bin/pytest -q",
				"--agent-cmd", ruff+` --fix --unsafe-fixes --exit-zero {file}; echo '# done' >>{file}; [ {stem} != recipes ] || echo 'countby = partitionby' >>{file}`)
			for _, u := range status.Units {
				if broken := u.ID == "src/toolz/recipes.py"; broken != (u.State == state.Failed) || !broken && u.State != state.Landed {
					t.Errorf("%s is %s: %s", u.ID, u.State, u.Reason)
				}
			}
			if imported := w.run(0, ".venv/bin/python", "-c", "import toolz, os; print(os.path.relpath(toolz.__file__))"); imported != "src/toolz/__init__.py" {
				t.Errorf("the user's environment now imports %s", imported)
			}
			w.run(0, "sh", "-ec", `git clone -q -b work . ../clone; cd ../clone; PYTHONPATH=$PWD/src ../repo/.venv/bin/pytest -q`)
		})
	}
}

// isolate leaves the workload an empty home, and a PATH of the basic programs and tools. It skips the test without those.
func (w *workload) isolate(tools ...string) {
	w.t.Helper()
	home, bin := w.t.TempDir(), toolDir(w.t)
	w.env = os.Environ()
	cache := w.run(0, "go", "env", "GOCACHE")
	for _, name := range tools {
		program, err := exec.LookPath(name)
		if err != nil {
			w.t.Skip(name + " is not installed")
		}
		// Version managers need the real home.
		switch name {
		case "python3":
			program = w.run(0, name, "-c", "import sys; print(sys._base_executable)")
		case "cargo", "rustc":
			program = filepath.Join(w.run(0, "rustc", "--print", "sysroot"), "bin", name)
		}
		if err := os.Symlink(program, filepath.Join(bin, name)); err != nil && !os.IsExist(err) {
			w.t.Fatal(err)
		}
	}
	product := filepath.SplitList(os.Getenv("PATH"))[0]
	w.env = []string{"HOME=" + home, "PATH=" + product + ":" + bin, "GIT_CONFIG_NOSYSTEM=1", "GOCACHE=" + cache, "GOPROXY=off"}
	w.run(0, "go", "telemetry", "off") // it may write to HOME after the command has ended
	w.run(0, "sh", "-ec", "git config --global user.name test; git config --global user.email test@example.com; git config --global init.defaultBranch main")
}
