package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// Without halt_on_error, a race goes unnoticed in a command whose exit code is not 0.
const raceOptions = "GORACE=atexit_sleep_ms=0 halt_on_error=1"

func TestMain(m *testing.M) {
	testscript.Main(suite{m}, map[string]func(){"ralph-fanout": main})
}

// afterTests ends what several tests have shared.
var afterTests = func() {}

type suite struct{ *testing.M }

func (s suite) Run() int {
	defer func() { afterTests() }()
	return s.M.Run()
}

// TestScripts runs testdata/script. Its README describes what a script can use.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(t, "script"))
}

func scriptParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	root, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	tools := toolDir(t)
	return testscript.Params{
		Dir:                 filepath.Join(root, "testdata", dir),
		RequireExplicitExec: true,
		Condition:           condition,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "repo": repo, "units": units, "lines": lines, "forge": forgeCommand},
		Setup: func(env *testscript.Env) error {
			home, own := filepath.Join(env.WorkDir, ".home"), filepath.Join(env.WorkDir, "bin")
			env.Values["forge"] = &scriptForge{skip: env.T().Skip}
			product := filepath.SplitList(env.Getenv("PATH"))[0]
			env.Setenv("PATH", strings.Join([]string{own, product, filepath.Join(root, "testdata", "bin"), tools}, string(os.PathListSeparator)))
			env.Vars = append(env.Vars, "HOME="+home, "GIT_CONFIG_NOSYSTEM=1", raceOptions,
				"ROOT="+root, "SHARED="+filepath.Join(root, "..", "shared"))
			return errors.Join(os.MkdirAll(home, 0o755), os.MkdirAll(own, 0o755),
				os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"), 0o644))
		},
	}
}

// condition knows [configured-hooks], which holds if git runs hooks that its configuration defines.
func condition(name string) (bool, error) {
	if name != "configured-hooks" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	settings, err := exec.Command("git", "help", "--config").Output()
	return strings.Contains(string(settings), "hook.<friendly-name>.event"), err
}

// toolDir links the programs that scripts may use, so that no agent CLI on the
// developer's PATH can ever be found.
func toolDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range strings.Fields(`awk basename bash cat chmod cksum cmp cp cut date dd diff dirname env find git git-lfs gpg gpgconf grep gzip head kill ln ls
		make mkdir mkfifo mktemp mv node nohup npm npx od perl printf ps pwd readlink rm rmdir sed seq setsid sh sleep sort ssh-keygen tail tar tee test touch tr
		true false uname uniq wc xargs yes`) {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

// exits CODE COMMAND... runs a command that must exit with CODE.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// repo [N] commits the current folder as a new repository, with N files src/f01.txt and so on.
func repo(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) > 0 {
		n, err := strconv.Atoi(args[0])
		ts.Check(err)
		ts.Check(os.MkdirAll(ts.MkAbs("src"), 0o755))
		for i := 1; i <= n; i++ {
			ts.Check(os.WriteFile(ts.MkAbs(fmt.Sprintf("src/f%02d.txt", i)), fmt.Appendf(nil, "old %d\n", i), 0o644))
		}
	}
	ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -q --allow-empty -m start"))
}

// units [FLAG...] prints `status --json` as "run STATE [REASON]" and a line "ID STATE ATTEMPTS" per unit.
func units(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("ralph-fanout", append([]string{"status", "--json"}, args...)...))
	var status view.Status
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	head := "run " + string(status.State)
	if status.PauseReason != nil {
		head += " " + string(*status.PauseReason)
	}
	fmt.Fprintln(ts.Stdout(), head)
	for _, u := range status.Units {
		fmt.Fprintln(ts.Stdout(), u.ID, u.State, u.Attempts)
	}
}

// lines FILE MIN [MAX] checks a file's number of lines. One that is absent has none.
func lines(ts *testscript.TestScript, _ bool, args []string) {
	content, err := os.ReadFile(ts.MkAbs(args[0]))
	if args[0] == "stdout" {
		content = []byte(ts.ReadFile("stdout"))
	} else if !errors.Is(err, os.ErrNotExist) {
		ts.Check(err)
	}
	least, err := strconv.Atoi(args[1])
	ts.Check(err)
	most, err := strconv.Atoi(args[len(args)-1])
	ts.Check(err)
	if n := strings.Count(string(content), "\n"); n < least || n > most {
		ts.Fatalf("%s has %d lines, want %d to %d:\n%s", args[0], n, least, most, content)
	}
}
