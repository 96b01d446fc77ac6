package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A failure ends the benchmark: no figure counts once a run has gone wrong.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// A lab is a scratch folder, and the settings of one benchmark.
type lab struct {
	binary, peerDir, shared, temporal string
	runs                              int

	ctx        context.Context
	dir        string
	supervisor *proc.Supervisor
	// templates are repositories to copy, by their number of files.
	templates map[int]string
}

func (l *lab) open(ctx context.Context) {
	var err error
	for _, path := range []*string{&l.binary, &l.peerDir, &l.shared, &l.temporal} {
		if *path != "" {
			*path, err = filepath.Abs(*path)
			must(err)
		}
	}
	l.dir, err = os.MkdirTemp("", "ralph-fanout-bench-")
	must(err)
	l.ctx, l.supervisor, l.templates = ctx, proc.NewSupervisor(nil), map[int]string{}
}

func (l *lab) close() {
	_ = l.supervisor.Close()
	_ = git.RemoveAll(l.dir)
}

// A trial is one run's repository, with a home of its own: no worktree and no cache is there yet.
type trial struct {
	*lab
	root string
}

func (l *lab) newTrial() trial {
	// Earlier trials stay until the end: on ext4, deleting many files slows the making of new ones.
	root, err := os.MkdirTemp(l.dir, "trial-")
	must(err)
	t := trial{l, root}
	t.write("home/.gitconfig", "[user]\nname = bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n")
	must(os.MkdirAll(t.path("repo"), 0o755))
	return t
}

func (t trial) path(name string) string { return filepath.Join(t.root, name) }

func (t trial) write(name, content string) {
	must(os.MkdirAll(filepath.Dir(t.path(name)), 0o755))
	must(os.WriteFile(t.path(name), []byte(content), 0o755))
}

// fileName puts a hundred files in a folder.
func fileName(i int) string { return fmt.Sprintf("src/d%03d/f%05d.txt", i/100, i) }

// withFiles starts a trial in a packed repository of so many files of about 1 KB.
func (l *lab) withFiles(files int) trial {
	if l.templates[files] == "" {
		t := l.newTrial()
		for i := range files {
			t.write("repo/"+fileName(i), strings.Repeat(fmt.Sprintf("a line of the file number %05d\n", i), 32))
		}
		t.sh("git init -q && git add -A && git commit -qm start && git gc -q")
		l.templates[files] = filepath.Join(l.dir, "template-"+strconv.Itoa(files))
		must(os.Rename(t.path("repo"), l.templates[files]))
	}
	t := l.newTrial()
	t.sh(`git clone -q "$1" . && git remote remove origin && sync`, l.templates[files])
	return t
}

// A timing is how a script went.
type timing struct {
	took   time.Duration
	output string
	proc.Exit
}

// time runs a script in the repository, in a cleared environment, for at most limit if that is not 0.
func (t trial) time(limit time.Duration, script string, args ...string) timing {
	var out bytes.Buffer
	env := []string{"env", "-i", "HOME=" + t.path("home"), "PATH=" + t.path("bin") + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "TRIAL=" + t.root, "RALPH=" + t.binary}
	start := time.Now()
	exit, err := t.supervisor.Run(t.ctx, proc.Spec{Args: append(append(env, "sh", "-c", script, "sh"), args...), Dir: t.path("repo"), Stdout: &out, Timeout: limit})
	must(err)
	must(t.ctx.Err())
	return timing{time.Since(start), strings.TrimSpace(out.String()), exit}
}

// sh runs a script that must succeed.
func (t trial) sh(script string, args ...string) timing {
	return t.exits(0, script, args...)
}

func (t trial) exits(code int, script string, args ...string) timing {
	result := t.time(0, script, args...)
	if result.Code != code {
		must(fmt.Errorf("%s %q exited %d, not %d:\n%s", script, args, result.Code, code, text.Tail(result.output, 30, 4000)))
	}
	return result
}

// ralph times ralph-fanout with 8 workers, landing on the branch "feature".
func (t trial) ralph(code int, args ...string) time.Duration {
	return t.exits(code, `exec "$RALPH" "$@" -j 8 --branch feature`, args...).took
}

// edits counts the files on the branch that an agent has written to.
func (t trial) edits() int { return t.number("git grep -l EDITED feature -- src | wc -l") }

func (t trial) number(script string) int {
	n, err := strconv.Atoi(t.sh(script).output)
	must(err)
	return n
}

func (t trial) expectEdits(want int) {
	if got := t.edits(); got != want {
		must(fmt.Errorf("%d edits are on the branch, not %d", got, want))
	}
}

func (l *lab) hasShared() bool {
	_, err := os.Stat(l.shared)
	return err == nil
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
