package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
)

// A console is a command on a pseudo-terminal, and an emulator that shows what a person would see.
type console struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	screen vt10x.Terminal
	// drawn signals new output. raw is all of it, once closed is.
	drawn, closed chan struct{}
	raw           strings.Builder
}

// terminalRepo returns a maker of shell commands in a repository with n files. Its
// model reports an action, waits for $WORK/go, and edits. The gate rejects f2.txt.
func terminalRepo(t *testing.T, n string) func(script string) *exec.Cmd {
	work := t.TempDir()
	bin, err := filepath.Abs("../../testdata/bin")
	if err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{work, filepath.SplitList(os.Getenv("PATH"))[0], bin, toolDir(t)}, string(os.PathListSeparator))
	shell := func(script string) *exec.Cmd {
		cmd := exec.Command("/bin/sh", "-c", script)
		cmd.Dir = work
		cmd.Env = []string{"PATH=" + path, "HOME=" + work, "WORK=" + work, "TERM=xterm", "GIT_CONFIG_NOSYSTEM=1", raceOptions}
		return cmd
	}
	if out, err := shell(`set -e
		ln -s "$(command -v scripted-claude)" claude
		cat > model.sh <<-'END'
		event '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"think hard"}}]}}'
		await test -e "$WORK/go"
		echo new > "$RALPH_FILE"
		END
		echo 'case $RALPH_FILE in *f2.txt) printf "first \033[2Jproblem\nsecond problem\n"; exit 1; esac' > gate
		git config --global user.name test; git config --global user.email test@example.com
		git init -q repo; cd repo; mkdir -p some/long/folder
		for i in $(seq ` + n + `); do echo old > some/long/folder/f$i.txt; done
		git add .; git commit -qm start`).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return func(script string) *exec.Cmd { return shell("cd repo; " + script) }
}

const terminalRun = `exec ralph-fanout migrate '**/*.txt' -p task --agent claude --gate 'sh $WORK/gate {file}' --branch b --canary 0 --attempts 1 --budget 10 -j 8`

func openConsole(t *testing.T, cmd *exec.Cmd, columns, rows int) *console {
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)})
	if err != nil {
		t.Fatal(err)
	}
	c := &console{t: t, cmd: cmd, pty: file, screen: vt10x.New(vt10x.WithSize(columns, rows)), drawn: make(chan struct{}, 1), closed: make(chan struct{})}
	go func() {
		defer close(c.closed)
		for in := bufio.NewReader(io.TeeReader(file, &c.raw)); c.screen.Parse(in) == nil; {
			select {
			case c.drawn <- struct{}{}:
			default:
			}
		}
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it has ended, unless the test failed
		_ = cmd.Wait()
		file.Close()
	})
	return c
}

var trailingBlanks = regexp.MustCompile(`(?m) +$`)

func (c *console) text() string { return trailingBlanks.ReplaceAllString(c.screen.String(), "") }

// await waits until the screen matches.
func (c *console) await(pattern string) {
	c.t.Helper()
	want, patience := regexp.MustCompile("(?m)"+pattern), time.After(time.Minute)
	for !want.MatchString(c.text()) {
		select {
		case <-c.drawn:
		case <-patience:
			c.t.Fatalf("the screen never matched %s:\n%s", pattern, c.text())
		}
	}
}

// finish waits for an exit code, and checks that nothing of the frame is left.
func (c *console) finish(code int) {
	c.t.Helper()
	_ = c.cmd.Wait() // the code says it all
	<-c.closed
	if got := c.cmd.ProcessState.ExitCode(); got != code || regexp.MustCompile(`[█░]|try \d|Queue`).MatchString(c.text()) {
		c.t.Fatalf("exit code %d, want %d and no frame:\n%s", got, code, c.text())
	}
}

func TestTerminalRunAndWatch(t *testing.T) {
	t.Parallel()
	shell := terminalRepo(t, "2")
	run := openConsole(t, shell(terminalRun), 120, 60)
	const frame = `░ .*0/2 .* 2 running\n(  some/long/folder/f\d.txt  attempt 1/1  agent +\d:\d\d  .*think hard\n){2}Queue  empty\nCost   \$0.00 of \$10.00 \(0%\)\n`
	run.await(frame)
	watcher := openConsole(t, shell("NO_COLOR=1 exec ralph-fanout status --watch"), 120, 60)
	watcher.await(frame)

	if err := shell("touch $WORK/go").Run(); err != nil {
		t.Fatal(err)
	}
	for c, code := range map[*console]int{run: 1, watcher: 0} {
		c.finish(code)
		c.await(`FAILED some/long/folder/f2.txt: .*\n  │ first problem\n  │ second problem\n  └ ralph-fanout logs --branch b some/long/folder/f2.txt\n`)
		c.await(`^\[\d/2\] landed some/long/folder/f1.txt$`)
		c.await(`^Finished on b: 1 landed, 1 failed; \$0.50`)
		if coloured := regexp.MustCompile(`\x1b\[[\d;]*m`).MatchString(c.raw.String()); coloured != (c == run) {
			t.Errorf("%s: coloured is %v", c.cmd, coloured)
		}
	}
}

func TestTerminalSmallWindow(t *testing.T) {
	t.Parallel()
	run := openConsole(t, terminalRepo(t, "5")(terminalRun), 44, 7)
	run.await(`\A.*░ 0/5 .*\n(  …\S*/f\d.txt  attempt 1/1  agent +\d:\d\d\n){2}  \+3 workers: 3 agent\nQueue  empty\nCost .*\n\n\z`)

	run.screen.Resize(100, 30)
	if err := pty.Setsize(run.pty, &pty.Winsize{Cols: 100, Rows: 30}); err != nil {
		t.Fatal(err)
	}
	run.await(`\A\n.*░ 0/5 .*\n(  some/long/folder/f\d.txt .*think hard\n){5}Queue  empty\nCost .*\n+\z`)

	if _, err := run.pty.WriteString("\x03"); err != nil {
		t.Fatal(err)
	}
	run.finish(130)
	run.await(`\A\n*Interrupted on b`)
}
