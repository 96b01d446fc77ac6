//go:build fleet

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

const fleetPatience = 2 * time.Minute

func fleetMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(fleetPatience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A daemon is a process that a test started, and that ends with it.
type daemon struct {
	t    *testing.T
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

func startDaemon(t *testing.T, dir string, env []string, args ...string) *daemon {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "log")
	fleetMust(t, err)
	defer log.Close()
	d := &daemon{t: t, cmd: exec.Command(args[0], args[1:]...), log: log.Name(), done: make(chan struct{})}
	d.cmd.Dir, d.cmd.Env, d.cmd.Stdout, d.cmd.Stderr = dir, env, log, log
	fleetMust(t, d.cmd.Start())
	go func() { _ = d.cmd.Wait(); close(d.done) }()
	t.Cleanup(func() {
		if d.kill(); t.Failed() {
			t.Logf("%.200s\n%.6000s", strings.Join(args, " "), d.output())
		}
	})
	return d
}

func (d *daemon) signal(s syscall.Signal) { _ = d.cmd.Process.Signal(s) }

func (d *daemon) kill() { d.signal(syscall.SIGKILL); <-d.done }

func (d *daemon) output() string {
	content, _ := os.ReadFile(d.log)
	return string(content)
}

func (d *daemon) says(phrase string) {
	d.t.Helper()
	eventually(d.t, fmt.Sprintf("the words %q", phrase), func() bool { return strings.Contains(d.output(), phrase) })
}

// exits waits for the process to end with code, having printed each phrase.
func (d *daemon) exits(code int, phrases ...string) string {
	d.t.Helper()
	select {
	case <-d.done:
	case <-time.After(fleetPatience):
		d.t.Fatalf("%q has not ended", d.cmd.Args[:2])
	}
	out := d.output()
	if d.cmd.ProcessState.ExitCode() != code || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(out, p) }) {
		d.t.Fatalf("%q: %s, want exit %d and %q", d.cmd.Args[:2], d.cmd.ProcessState, code, phrases)
	}
	return out
}

// A devServer is Temporal on loopback.
type devServer struct {
	*daemon
	address, home string
	// durable keeps its state across a restart.
	durable bool
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	fleetMust(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func newDevServer(t *testing.T, durable bool) *devServer {
	s := &devServer{address: freeAddress(t), home: t.TempDir(), durable: durable}
	s.start(t)
	return s
}

func (s *devServer) start(t *testing.T) {
	program := os.Getenv("TEST_TEMPORAL")
	if program == "" {
		t.Fatal("TEST_TEMPORAL must name Temporal's CLI; `make test-fleet` installs it")
	}
	host, port, _ := net.SplitHostPort(s.address)
	args := []string{program, "server", "start-dev", "--headless", "--log-level", "error", "--ip", host, "--port", port}
	if s.durable {
		args = append(args, "--db-filename", "temporal.db")
	}
	s.daemon = startDaemon(t, s.home, []string{"HOME=" + s.home}, args...)
	s.await(t)
}

func (s *devServer) await(t *testing.T) {
	eventually(t, "the server", func() bool {
		c, err := client.DialContext(t.Context(), client.Options{HostPort: s.address, Logger: silentLog{}})
		if err != nil {
			return false
		}
		defer c.Close()
		_, err = c.DescribeTaskQueue(t.Context(), "any", 1)
		return err == nil
	})
}

type silentLog struct{}

func (silentLog) Debug(string, ...any) {}
func (silentLog) Info(string, ...any)  {}
func (silentLog) Warn(string, ...any)  {}
func (silentLog) Error(string, ...any) {}

// A fleetLab is a repository and a bare remote. Its agents and gates share the folder $WORK with the test.
type fleetLab struct {
	t                  *testing.T
	server             *devServer
	work, repo, remote string
	env                []string
}

// heldAgent notes its start, waits for the test's word, and signs the file with its machine's name.
const heldAgent = `echo "$RALPH_UNIT $MACHINE" >> "$WORK/calls"; echo "working on $MACHINE"
until [ -e "$WORK/go" ] || [ -e "$WORK/go-$MACHINE" ] || [ ! -d "$WORK" ]; do sleep 0.2; done; echo "new $MACHINE" >> "$RALPH_FILE"`

func newFleetLab(t *testing.T, server *devServer, files int) *fleetLab {
	t.Parallel()
	work := t.TempDir()
	l := &fleetLab{t: t, server: server, work: work, repo: filepath.Join(work, "repo"), remote: filepath.Join(work, "remote.git")}
	product := filepath.SplitList(os.Getenv("PATH"))[0]
	l.env = []string{"HOME=" + work, "WORK=" + work, "TMPDIR=" + work, "PATH=" + product + ":" + toolDir(t), "GIT_CONFIG_NOSYSTEM=1"}
	l.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	fleetMust(t, os.Mkdir(l.repo, 0o755))
	l.sh(`git init -q --bare "$WORK/remote.git"`)
	for i := 1; i <= files; i++ {
		l.write(fmt.Sprintf("repo/src/f%d.txt", i), "old\n")
	}
	if files > 0 {
		l.sh("git init -q && git add -A && git commit -qm start")
	}
	return l
}

func (l *fleetLab) write(name, content string) {
	path := filepath.Join(l.work, name)
	fleetMust(l.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
}

func (l *fleetLab) sh(script string) string {
	l.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = l.repo, l.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (l *fleetLab) prints(script, want string) {
	l.t.Helper()
	if got := l.sh(script); got != want {
		l.t.Errorf("%s:\n got %.2000q\nwant %q", script, got, want)
	}
}

func (l *fleetLab) ralph(args ...string) *daemon {
	return startDaemon(l.t, l.repo, l.env, append([]string{"ralph-fanout"}, args...)...)
}

func (l *fleetLab) migrate(args ...string) *daemon {
	return l.ralph(append([]string{"migrate", "src/*", "--branch", "out", "--canary", "0", "--gate", "grep -q new {file}", "--temporal", l.server.address, "--remote", l.remote}, args...)...)
}

// worker starts one with a home of its own, whose bin is on its PATH alone.
func (l *fleetLab) worker(name string, args ...string) *daemon {
	home := filepath.Join(l.work, name)
	fleetMust(l.t, os.MkdirAll(home, 0o755))
	env := append(slices.Clone(l.env), "HOME="+home, "MACHINE="+name, "PATH="+home+"/bin:"+l.sh("echo $PATH"))
	if !slices.Contains(args, "--remote") {
		args = append(args, "--remote", "file://"+l.remote+"/") // not as the run spells it
	}
	d := startDaemon(l.t, home, env, append([]string{"ralph-fanout", "worker", "--temporal", l.server.address, "--name", name}, args...)...)
	d.says("Serving")
	return d
}

// giveModel makes the scripted claude, running script, an agent of one worker.
func (l *fleetLab) giveModel(worker, script string) {
	claude, err := os.ReadFile(filepath.Join("..", "..", "testdata", "bin", "scripted-claude"))
	fleetMust(l.t, err)
	l.write(worker+"/bin/claude", string(claude))
	l.write("model.sh", script)
}

func (l *fleetLab) calls() int {
	content, _ := os.ReadFile(filepath.Join(l.work, "calls"))
	return strings.Count(string(content), "\n")
}

func (l *fleetLab) awaitCalls(n int) {
	l.t.Helper()
	eventually(l.t, fmt.Sprint(n, " agents to start"), func() bool { return l.calls() >= n })
}

func (l *fleetLab) status() (s view.Status) {
	fleetMust(l.t, json.Unmarshal([]byte(l.sh("ralph-fanout status --json")), &s))
	return s
}

// landedOnce checks that each unit has one commit, with one edit, from its first attempt, after so many agents ran.
func (l *fleetLab) landedOnce(calls int) {
	l.t.Helper()
	units := l.status().Units
	for _, u := range units {
		if u.State != state.Landed || u.Attempts != 1 {
			l.t.Errorf("%s is %s after %d attempts", u.ID, u.State, u.Attempts)
		}
		l.prints("git show out:"+u.ID, "old\nnew "+u.Machine)
	}
	l.prints("git rev-list --count main..out", fmt.Sprint(len(units)))
	if calls > 0 && l.calls() != calls {
		l.t.Errorf("%d agents ran, want %d", l.calls(), calls)
	}
}

const remoteRefs = `git -C "$WORK/remote.git" for-each-ref --format='%(refname:lstrip=-1)'`
