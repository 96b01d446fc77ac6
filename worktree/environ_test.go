package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
)

// A user has a checkout, an empty home, and only the system's programs and the named ones.
type user struct {
	*gittest.Repo
	t           *testing.T
	home, setup string
}

func newUser(t *testing.T, files map[string]string, programs ...string) *user {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	path := "/usr/bin:/bin"
	for _, name := range append(programs, "git") {
		program, err := exec.LookPath(name)
		if err != nil {
			t.Skip(name + " is not installed")
		}
		if _, err := os.Stat("/usr/bin/" + name); err != nil || name == "git" && filepath.Dir(program) != "/usr/bin" {
			path = filepath.Dir(program) + ":" + path
		}
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "TMPDIR" {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", path)
	return &user{Repo: gittest.New(t, files), t: t, home: home}
}

// sh runs a script in the checkout.
func (u *user) sh(script string) string {
	u.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = u.Dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// slot checks HEAD out in a new pool, whose folder has a space in its name.
func (u *user) slot() *Slot {
	u.t.Helper()
	pool, err := Open(u.t.Context(), Options{Repo: u.Dir, Dir: filepath.Join(u.home, "my trees"), Setup: u.setup})
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(pool.Close)
	slot, err := pool.Acquire(u.t.Context(), Work)
	if err == nil {
		err = slot.Checkout(u.t.Context(), u.Head())
	}
	if err != nil {
		u.t.Fatal(err)
	}
	return slot
}

// want runs a script as an agent would, and compares its output, in which WORKTREE and CHECKOUT stand for those folders.
func (u *user) want(s *Slot, script, want string) {
	u.t.Helper()
	fence, err := s.Fence(u.t.Context())
	if err != nil {
		u.t.Fatal(err)
	}
	var out strings.Builder
	exit, err := s.Run(u.t.Context(), Command{Args: []string{"sh", "-ec", script}, Env: fence, Stdout: &out})
	got := strings.NewReplacer(s.Dir(), "WORKTREE", u.Dir, "CHECKOUT").Replace(strings.TrimSpace(out.String()))
	if err != nil || exit.Code != 0 || got != want {
		u.t.Errorf("%s: exit %d, %v\n got %s\nwant %s", script, exit.Code, err, got, want)
	}
}

var pythonProject = map[string]string{
	"src/shop/__init__.py": "def where(): print(__file__)\n", "lib/till.py": "def where(): print(__file__)\n",
	"pyproject.toml": "[project]\nname = 'shop'\n",
}

// install fills $site and $bin as installers do: shop by a path, till by an import hook,
// near from beside the checkout, a plain package, and a command that runs $python.
const install = `mkdir -p "$site" "$bin" "$PWD two"
echo "$PWD/src" >"$site/__editable__.shop-1.pth"
mkdir "$site/shop-1.dist-info"; echo "{\"url\": \"file://$PWD\"}" >"$site/shop-1.dist-info/direct_url.json"
printf '%s,,\r\n' "$site/__editable__.shop-1.pth" "$bin/where" >"$site/shop-1.dist-info/RECORD"
echo "$PWD two" >"$site/near.pth"; touch "$PWD two/near.py" "$site/plain.py"
echo 'import __editable___till_finder' >"$site/__editable__.till-1.pth"
cat >"$site/__editable___till_finder.py" <<E
import importlib.util, sys
class Finder:
    def find_spec(name, *rest):
        if name == 'till': return importlib.util.spec_from_file_location(name, '$PWD/lib/till.py')
sys.meta_path.append(Finder)
E
printf '#!%s\nimport shop, till, near, plain\nshop.where(); till.where()\n' "$python" >"$bin/where"; chmod +x "$bin/where"
"$bin/where"
`

const (
	inVenv   = `python3 -m venv --without-pip "$env"; python=$env/bin/python bin=$env/bin site=$(echo "$env"/lib/*/site-packages)` + "\n"
	imported = "WORKTREE/src/shop/__init__.py\nWORKTREE/lib/till.py"
	// pollute writes where an installer would.
	pollute = `python3 -c 'import sysconfig; open(sysconfig.get_path("purelib") + "/extra.py", "w")'; python3 -c 'import extra'`
)

func TestPythonImportsTheWorktree(t *testing.T) {
	for _, c := range []struct {
		name, env, before, command string
		active                     bool
	}{
		{name: "inside", env: "$PWD/tools/py", command: "PATH=$PWD/tools/py/bin:$PATH; where"},
		{name: "inside and active", env: "$PWD/.direnv/python-3", active: true, command: "where"},
		{name: "activated by the command", env: "$PWD/env", command: ". env/bin/activate; where"},
		{name: "linked", env: "$HOME/env", before: `ln -s "$HOME/env" .venv`, command: ". .venv/bin/activate; where"},
		{name: "outside", env: "$HOME/env", active: true, command: `where >/dev/null; . "$VIRTUAL_ENV/bin/activate"; where`},
		{name: "user site", active: true, command: "where"},
	} {
		t.Run(c.name, func(t *testing.T) {
			u := newUser(t, pythonProject, "python3")
			prefix := u.sh(`python3 -m site --user-base`)
			if c.env == "" {
				u.sh(`python=$(python3 -c 'import sys; print(sys.executable)') bin=` + prefix + `/bin site=$(python3 -m site --user-site)` + "\n" + install)
			} else {
				prefix = u.sh("echo " + c.env)
				u.sh("env=" + c.env + "\n" + inVenv + install + c.before)
			}
			if c.active {
				t.Setenv("PATH", prefix+"/bin:"+os.Getenv("PATH"))
			}
			if c.active && c.env != "" {
				t.Setenv("VIRTUAL_ENV", prefix)
			}
			s := u.slot()
			u.want(s, c.command, imported)
			if c.active {
				u.want(s, `python3 -c 'import shop, till, near; shop.where(); till.where()'; `+pollute, imported)
			}
			// An installer begins by deleting the files that the package's record names.
			u.want(s, c.command+` >/dev/null; python3 -c 'import importlib.metadata as m; [f.locate().unlink() for f in m.files("shop")]'
				python3 -c 'import shop' 2>/dev/null || echo gone`, "gone")
			if changed := s.pool.ChangedEnvironments(); len(changed) > 0 {
				t.Errorf("the user's environment has changed: %q", changed)
			}
		})
	}
}

func TestOverlayKeepsOnlyWhatSetupInstalled(t *testing.T) {
	u := newUser(t, pythonProject, "python3")
	site := u.sh("env=$HOME/env\n" + inVenv + `echo "$site"`)
	t.Setenv("PATH", u.home+"/env/bin:"+os.Getenv("PATH"))
	u.setup = strings.ReplaceAll(pollute, "extra", "needed")
	s := u.slot()
	u.want(s, pollute, "")
	if err := s.Checkout(t.Context(), u.Head()); err != nil {
		t.Fatal(err)
	}
	u.want(s, "python3 -c 'import needed'; python3 -c 'import extra' 2>/dev/null || echo gone", "gone")

	// A command that names the user's environment cannot be kept from it.
	u.want(s, `PATH=$HOME/env/bin; `+pollute, "")
	if changed := s.pool.ChangedEnvironments(); !slices.Equal(changed, []string{site + "/extra.py"}) {
		t.Errorf("changed: %q, want extra.py in %s", changed, site)
	}
}

func TestVariablesPointIntoTheWorktree(t *testing.T) {
	u := newUser(t, map[string]string{"src/a.js": "a", "old/b.js": "b", "bin/tool": "c", ".codex/config.toml": "d"})
	u.Write(map[string]string{"data/big": "untracked"})
	u.sh(`ln -s "$PWD" "$HOME/alias"`)
	t.Setenv("NODE_PATH", u.Dir+"/src:"+u.Dir+"2/src:"+u.home+"/alias/old")
	t.Setenv("NODE_OPTIONS", "--require "+u.Dir+"/src/a.js --title=/x"+u.Dir)
	t.Setenv("DATA", u.Dir+"/data")
	t.Setenv("CODEX_HOME", u.Dir+"/.codex")
	t.Setenv("PATH", u.Dir+"/bin:"+u.Dir+"/out:"+os.Getenv("PATH"))
	s := u.slot()
	u.want(s, "rm -r old", "")
	u.want(s, `echo "$NODE_PATH"`, "WORKTREE/src:CHECKOUT2/src:WORKTREE/old")
	u.want(s, `echo "$NODE_OPTIONS"`, "--require WORKTREE/src/a.js --title=/xCHECKOUT")
	u.want(s, `echo "$DATA $CODEX_HOME"`, "CHECKOUT/data CHECKOUT/.codex")
	u.want(s, `echo "$PATH" | cut -d: -f2-4`, "WORKTREE/bin:WORKTREE/out:CHECKOUT/out")
}

func TestCargoBuildsInTheWorktree(t *testing.T) {
	const config = "[build]\ntarget-dir = "
	for _, c := range []struct{ name, variable, tracked, global, want string }{
		{name: "no setting"},
		{name: "variable", variable: "/shared", want: "WORKTREE/target"},
		{name: "relative variable", variable: "out"},
		{name: "the project's own", tracked: config + "'out'"},
		{name: "above the project", tracked: config + "'../out'", want: "WORKTREE/target"},
		{name: "the user's", global: config + "'out'", want: "WORKTREE/target"},
	} {
		t.Run(c.name, func(t *testing.T) {
			u := newUser(t, map[string]string{"Cargo.toml": "[workspace]", ".cargo/config.toml": c.tracked})
			t.Setenv("CARGO_BUILD_TARGET_DIR", c.variable)
			u.sh(`mkdir "$HOME/.cargo"; echo "` + c.global + `" >"$HOME/.cargo/config.toml"`)
			u.want(u.slot(), `echo "$CARGO_TARGET_DIR"`, c.want)
		})
	}
}

func TestInstalledFoldersAreCopied(t *testing.T) {
	u := newUser(t, map[string]string{"php/composer.json": "{}", "ruby/Gemfile": "#", "ruby/vendor/own.rb": "#", "go/main.go": "//"})
	u.Write(map[string]string{"php/vendor/composer/installed.json": "{}", "ruby/vendor/bundle/ruby/3/gem": "x", "ruby/.bundle/config": "x",
		"go/vendor/notes": "x", ".tox/py3/pyvenv.cfg": "x"})
	u.want(u.slot(), "git ls-files --others", "php/vendor/composer/installed.json\nruby/.bundle/config\nruby/vendor/bundle/ruby/3/gem")
}

func TestFoldersBesideTheRepository(t *testing.T) {
	u := newUser(t, nil)
	u.sh(`mkdir -p "$HOME/code/team"; mv "$PWD" "$HOME/code/team/app"; cd "$HOME/code/team"
		mkdir -p gomod crate/sub deeper "my lib" ../far linked secret hooks app/web
		echo 'path = "../../deeper"' >crate/sub/Cargo.toml
		for d in gomod deeper "my lib" ../far linked; do echo "$d" >"$d/name"; done; ln -s ../linked app/link`)
	u.Dir = u.home + "/code/team/app"
	u.Commit(map[string]string{"go.mod": "replace a => ../gomod\r\nreplace b => ../../far\nreplace c => ../app/web\nreplace d => ../hooks\n",
		"Cargo.toml": `a = { path = "../crate/sub" }`, "web/package.json": `{"dependencies": {"a": "file:../../my lib", "b": "file:../../absent"}}`})
	s := u.slot()
	u.want(s, `cat ../gomod/name ../deeper/name "../my lib/name" ../../far/name link/name; ls -d ../secret ../app ../absent 2>/dev/null || true`,
		"gomod\ndeeper\nmy lib\n../far\nlinked")
	s.close()
	s.pool.all = nil
	if _, err := s.pool.Remove(); err != nil {
		t.Fatal(err)
	}
	if left := u.sh(`find "$HOME/my trees" ../hooks -mindepth 1; cat ../gomod/name ../../far/name`); left != "gomod\n../far" {
		t.Errorf("after Remove:\n%s", left)
	}
}

func TestGitCrypt(t *testing.T) {
	u := newUser(t, nil, "git-crypt")
	u.sh("git-crypt init")
	base := u.Commit(map[string]string{".gitattributes": "private filter=git-crypt\n", "private": "hello\n"})
	s := u.slot()
	if err := s.Begin(t.Context(), Owner{Ref: "refs/ralph-fanout/test", Base: base}); err != nil {
		t.Fatal(err)
	}
	u.want(s, "cat private; echo again >private; git status --short", "hello\n M private")
	if _, err := s.Snapshot(t.Context()); err != nil {
		t.Fatal(err)
	}
	if stored := u.Git("cat-file", "blob", "refs/ralph-fanout/test:private"); !strings.HasPrefix(stored, "\x00GITCRYPT") {
		t.Errorf("stored in the clear: %q", stored)
	}
	if plain := u.Git("cat-file", "--filters", "refs/ralph-fanout/test:private"); plain != "again" {
		t.Errorf("stored %q", plain)
	}
}
