package check

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

type files = map[string]string

// A fixture is a script in one of the pool's worktrees. Its commands have $OUT, a folder outside.
type fixture struct {
	*Script
	t    *testing.T
	repo *gittest.Repo
	slot *worktree.Slot
	out  string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, s Spec) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, out: t.TempDir()}
	f.repo = gittest.New(t, files{"src/a.js": "a\n", "b": "b\n", "c": "c\n", "prd.json": "{}\n", ".gitignore": "*.log\n"})
	pool, err := worktree.Open(t.Context(), worktree.Options{Repo: f.repo.Dir, Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(pool.Close)
	f.slot, err = pool.Acquire(t.Context(), worktree.Work)
	must(t, err)
	s.Worktree, s.Base, s.Unit, s.Drop = f.slot.Dir(), f.repo.Head(), gate.Unit{ID: "u", Files: []string{"src/a.js"}}, []string{"prd.json"}
	must(t, f.slot.Checkout(t.Context(), s.Base))
	must(t, f.slot.Begin(t.Context(), worktree.Owner{Ref: "refs/ralph-fanout/u", Base: s.Base, Drop: s.Drop}))
	f.Script, err = Install(t.Name(), s)
	must(t, err)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) command(script string) *exec.Cmd {
	cmd := proc.Command(f.t.Context(), "/bin/sh", "-c", script)
	cmd.Dir = f.slot.Dir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.out, "OUT=" + f.out, "RALPH_SLOT=7", "MY_TOKEN=dummy-0123456789"}
	return cmd
}

// sh runs script, which must exit with code and print each of wants.
func (f *fixture) sh(script string, code int, wants ...string) string {
	f.t.Helper()
	cmd := f.command(script)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || slices.ContainsFunc(wants, func(want string) bool { return !bytes.Contains(out, []byte(want)) }) {
		f.t.Fatalf("%s: %v, want %d and %q:\n%s", script, cmd.ProcessState, code, wants, out)
	}
	return string(out)
}

func (f *fixture) hook(message string, code int, wants ...string) {
	f.t.Helper()
	f.sh(`printf %s '{"last_assistant_message": "`+message+`"}' | { `+f.Hook()+`; } >/dev/null`, code, wants...)
}

func (f *fixture) ran(times int) {
	f.t.Helper()
	if runs, _ := os.ReadFile(filepath.Join(f.out, "runs")); len(runs) != times {
		f.t.Fatalf("the gates ran %d times, want %d", len(runs), times)
	}
}

func (f *fixture) snapshot() string {
	f.t.Helper()
	f.Close()
	snapshot, err := f.slot.Snapshot(f.t.Context())
	must(f.t, err)
	return f.repo.Git("rev-parse", snapshot.Commit+"^{tree}")
}

// gates are the script's, for a unit whose file is now called file.
func (f *fixture) gates(file string) []gate.Gate {
	f.t.Helper()
	gates, err := gate.Unit{ID: "u", Files: []string{file}}.Gates(f.setup.Gates, nil, nil)
	must(f.t, err)
	return append(gates, f.setup.Inherited...)
}

func (f *fixture) await(done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("gave up waiting")
		}
	}
}

func TestPassesOnTheSnapshotsTree(t *testing.T) {
	f := install(t, Spec{
		Fix: []string{"echo fixed > {file}"},
		Gates: []string{
			`echo >> $OUT/runs; echo "saw {file} $RALPH_FILE $RALPH_SLOT $(cat {file}) $MY_TOKEN"`,
			"mkdir -p cov/x; echo > cov/x/y; echo > hidden; echo hidden > .gitignore; echo gate > b; rm new; mkdir new; echo > new/x",
		},
		Inherited: []gate.Gate{{Command: "echo {id} $WHO", Env: []string{"WHO=other"}}},
	})
	f.sh(`mv src/a.js src/a.ts; rm c; echo > new; echo > kept.log; echo > prd.json; mkdir node_modules; echo > node_modules/m
		git init -q app; echo > app/main; git init -q app/in; echo > app/in/x; ln -s b link; : > .bashrc`, 0)
	listing := func() (names []string) {
		must(t, filepath.WalkDir(filepath.Join(f.repo.Dir, ".git"), func(name string, _ fs.DirEntry, err error) error {
			names = append(names, name)
			return err
		}))
		return names
	}
	before := listing()
	f.sh("cd src; "+f.Command(), 0, "saw src/a.ts src/a.ts 7 fixed [masked]", "{id} other", "formatters changed src/a.ts", "now undone", "All gates pass")
	if !slices.Equal(before, listing()) {
		t.Error("the check wrote to the repository")
	}
	f.sh("rm .bashrc && test ! -e cov && test ! -e hidden && test -f new && test -f kept.log && grep -x b b", 0)
	f.sh(f.Command(), 0, "Nothing has changed")
	f.hook("done", 0)
	f.ran(1)
	tree, gates := f.snapshot(), f.gates("src/a.ts")
	if output, ok := f.Passed(tree, gates); !ok || !strings.Contains(output, "saw src/a.ts") {
		t.Errorf("Passed() = %q, %t", output, ok)
	}
	if _, ok := f.Passed(tree, append(gates, gate.Gate{Command: "true"})); ok {
		t.Error("a gate that never ran counts as passed")
	}
	if _, err := os.Stat(filepath.Dir(Path(t.Name()))); err == nil {
		t.Error("Close left the folder")
	}
}

func TestHook(t *testing.T) {
	f := install(t, Spec{Gates: []string{"echo >> $OUT/runs; seq 100000; exit 2", "echo >> $OUT/runs"}, Provided: []string{"env/"}})
	f.sh("mkdir env; echo > env/x; echo > prd.json", 0)
	f.hook("nothing to do", 0)
	f.sh("echo > b", 0)
	f.hook(`Half is done.\nQUESTION: Which one?`, 0)
	f.hook(`I tried.\n**FAIL: no way**\n`, 0)
	f.ran(0)
	f.hook(`FAIL was printed.\nFixed.`, 2, "1\n2\n", "100000\nFAILED: gate `echo", "exited 2", f.Command())
	f.hook("done", 2, "exited 2")
	f.ran(2) // a new failure is rerun, and its repeat below is not
	if out := f.sh(f.Command(), 1, "exited 2"); len(out) > 15000 {
		t.Errorf("printed %d bytes", len(out))
	}
	f.hook("done", 2)
	f.hook("done", 0)
	f.ran(3)
	if _, ok := f.Passed(f.snapshot(), f.gates("src/a.js")); ok {
		t.Error("a failure counts as passed")
	}
	f.hook("the script is gone", 0)
}

func TestAFlakeSendsNoModelBack(t *testing.T) {
	queue := turn.Queue{Dir: t.TempDir()}
	must(t, turn.Create(queue.Dir))
	f := install(t, Spec{Queue: queue, Gates: []string{"echo >> $OUT/runs; mkdir out && echo > out/built", "test -d out && ! mkdir $OUT/flaked"}})
	f.sh("echo > b", 0)
	// The script's gates wait for one that runs alone.
	hook := f.command("echo {} | { " + f.Hook() + "; }")
	alone := turn.Turn{Queue: queue, Alone: true}
	_, err := alone.Around(func(context.Context, proc.Spec) (proc.Exit, error) {
		must(t, hook.Start())
		next := flock.New(filepath.Join(queue.Dir, ".gates-queue"))
		for free := true; free; _ = next.Unlock() {
			free, _ = next.TryLock()
		}
		f.ran(0)
		return proc.Exit{}, nil
	})(t.Context(), proc.Spec{})
	must(t, errors.Join(err, hook.Wait()))
	f.ran(2)
	f.Close()
	if seen, failure := f.Seen(); len(seen.Flakes) != 1 || failure != "" {
		t.Errorf("Seen() = %+v, %q", seen, failure)
	}
}

func TestAFormatterIsNoVerdictOfTheSameGate(t *testing.T) {
	const count = "echo >> $OUT/runs; echo tidy > b"
	f := install(t, Spec{Fix: []string{count}, Gates: []string{count, count}})
	f.sh("echo untidy > b; "+f.Command(), 0)
	f.ran(2)
	f.sh("echo untidy > b; "+f.Command(), 0, "formatters changed b", "All gates pass")
	f.ran(3)
}

func TestFailures(t *testing.T) {
	for want, spec := range map[string]Spec{
		"timed out after 50ms":       {Gates: []string{"sleep 600"}, Timeout: 50 * time.Millisecond},
		"formatter `false` exited 1": {Fix: []string{"false"}, Gates: []string{"true"}},
		"gate `sh found.sh` exited":  {Detect: true},
	} {
		t.Run(want, func(t *testing.T) {
			f := install(t, spec)
			f.sh("printf '## Quality Commands\\n\\n```sh\\nsh found.sh\\n```\\n' > AGENTS.md", 0)
			f.sh(f.Command(), 1, want)
		})
	}
}

func TestKilledHalfWay(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			f := install(t, Spec{Gates: []string{"echo > litter; echo gate > b; echo gate > c; echo > $OUT/started; sleep 600"}})
			f.sh("echo mine > b", 0)
			cmd := f.command("exec " + f.Command())
			must(t, cmd.Start())
			f.await(func() bool {
				started, ok := changed(filepath.Join(f.out, "started"))
				heartbeat, _ := changed(filepath.Join(f.Dir(), heartbeatFile))
				return ok && heartbeat.After(started)
			})
			if !f.Busy() {
				t.Error("not busy while a gate runs")
			}
			must(t, cmd.Process.Signal(signal))
			if cmd.Wait() == nil || f.Busy() {
				t.Errorf("%v, busy: %t", cmd.ProcessState, f.Busy())
			}
			f.sh("echo later > c; echo > later; mv src lib", 0)
			tree := f.snapshot()
			got := f.repo.Git("ls-tree", "-r", "--name-only", tree) + "\n" + f.repo.Git("show", tree+":b", tree+":c")
			if want := ".gitignore\nb\nc\nlater\nlib/a.js\nprd.json\nmine\nlater"; got != want {
				t.Errorf("snapshot:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func TestConcurrentChecksShareOneRun(t *testing.T) {
	f := install(t, Spec{Gates: []string{"echo >> $OUT/runs"}})
	f.sh(f.Command()+" & "+f.Command()+" && wait $!", 0, "Nothing has changed")
	f.ran(1)
	if _, err := Install(t.Name(), f.setup.Spec); err == nil {
		t.Error("Install took over a folder that was there")
	}
}

func TestRunUnsupervised(t *testing.T) {
	var out strings.Builder
	exit, err := runUnsupervised(t.Context(), proc.Spec{Args: proc.Shell("echo $A >&2; exit 4"), Dir: t.TempDir(), Env: []string{"A=a"}, Stdout: &out})
	if err != nil || exit != (proc.Exit{Code: 4}) || out.String() != "a\n" {
		t.Errorf("got %+v, %q, %v", exit, &out, err)
	}
}
