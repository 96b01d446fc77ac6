package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/creack/pty"
)

// A playground is a repository with a HOME of its own, and a PATH without agents.
type playground struct {
	dir, home string
	env       []string
}

func newPlayground(t *testing.T, files ...string) playground {
	t.Helper()
	p := playground{dir: t.TempDir(), home: t.TempDir()}
	product := filepath.SplitList(os.Getenv("PATH"))[0]
	p.env = []string{"PATH=" + product + ":" + toolDir(t), "HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1", raceOptions, "TERM=dumb", "LANG=C.UTF-8"}
	tree := fstest.MapFS{}
	for _, name := range files {
		tree[name] = &fstest.MapFile{Data: []byte("old\n")}
	}
	if err := os.CopyFS(p.dir, tree); err != nil {
		t.Fatal(err)
	}
	p.sh(t, "git init -q && git config user.name test && git config user.email test@example.com && git add -A && git commit -q -m start")
	return p
}

func (p playground) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p playground) sh(t *testing.T, script string) string {
	t.Helper()
	out, err := p.command(t.Context(), "sh", "-c", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// TestCompletion presses Tab in real shells, and reads the arguments that the line then has.
func TestCompletion(t *testing.T) {
	t.Parallel()
	const odd = "src/odd $(touch evaluated) `x` [id] *!&;\\ it's \"é\".txt"
	p := newPlayground(t, "TASK.md", "first.txt", "src/plain.txt", "src/a:b=c.txt", "src/two words.txt", "src/escape\x1b[2J.txt", odd)
	p.sh(t, `ralph-fanout migrate first.txt --branch older --no-gates --agent-cmd 'echo new > {file}' &&
		ralph-fanout migrate 'src/*' --branch newer --no-gates --agent-cmd false --done-when true && git branch other`)
	cases := []struct{ typed, want string }{
		{"migr\t", "migrate"},
		{"prd con\t", "prd|convert"},
		{"migrate --canar\t", "migrate|--canary"},
		{"status --worktr\t", "status|--worktr"},
		{"run --permissions sa\t", "run|--permissions|sandbox"},
		{"run --permissions=sa\t", "run|--permissions=sandbox"},
		{"run --tool gem\t", "run|--tool|gemini"},
		{"init --recipe js-t\t", "init|--recipe|js-to-ts"},
		{"completion fi\t", "completion|fish"},
		{"loop -j 2 TA\t", "loop|-j|2|TASK.md"},
		{"loop --prompt-file=TA\t", "loop|--prompt-file=TASK.md"},
		{"status --branch o\t", "status|--branch|older"},
		{"status --conf\t", "status|--config"},
		{"-C src stat\t", "-C|src|status"},
		{"-C .. logs fir\t", "-C|..|logs|fir"},
		{"logs --branch older \t", "logs|--branch|older|first.txt"},
		{"logs --branch=older \t", "logs|--branch=older|first.txt"},
		{"retry src/plain.txt --fresh src/p\t", "retry|src/plain.txt|--fresh|src/plain.txt"},
		{"diff src/a:b=\t", "diff|src/a:b=c.txt"},
		{"diff src/two\\ w\t", "diff|src/two words.txt"},
		{"diff src/esc\t", "diff|src/esc"},
		{"diff src/od\t", "diff|" + odd},
		{"diff 'src/od\t", "diff|" + odd},
		{"diff \"src/od\t", "diff|" + odd},
	}
	const record = `ralph-fanout() { printf '%s|' "$@" >> "$OUT"; echo >> "$OUT"; }`
	for shell, setup := range map[string][]string{
		"bash": {"--norc", `eval "$(ralph-fanout completion bash)"`, record},
		"zsh":  {"-f", `autoload -Uz compinit; compinit -u -D; eval "$(ralph-fanout completion zsh)"`, record},
		"fish": {"--no-config", `set fish_autosuggestion_enabled 0; ralph-fanout completion fish | source`, `function ralph-fanout; printf '%s|' $argv >> $OUT; echo >> $OUT; end`},
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			keys := strings.Join(setup[1:], "\n") + "\n"
			for _, c := range cases {
				keys += "ralph-fanout " + c.typed + "\n"
			}
			ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
			defer cancel()
			out := filepath.Join(t.TempDir(), "out")
			cmd := p.command(ctx, "/usr/bin/env", "OUT="+out, must(exec.LookPath(shell)), setup[0], "-i")
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
			if err != nil {
				t.Fatal(err)
			}
			defer terminal.Close()
			go func() { _, _ = io.WriteString(terminal, keys+"exit\n") }()
			screen, _ := io.ReadAll(terminal) // Linux ends it with EIO
			if err := cmd.Wait(); err != nil {
				t.Fatalf("%v\n%s", err, screen)
			}
			lines := strings.Split(string(must(os.ReadFile(out))), "|\n")
			if len(lines) != len(cases)+1 {
				t.Fatalf("%d of %d lines ran: %q\n%s", len(lines)-1, len(cases), lines, screen)
			}
			for i, c := range cases {
				if lines[i] != c.want {
					t.Errorf("%q became %q, want %q", c.typed, lines[i], c.want)
				}
			}
			if _, err := os.Stat(filepath.Join(p.dir, "evaluated")); err == nil {
				t.Error("a unit's id was run as a command")
			}
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCompletionIsQuietWithoutARun(t *testing.T) {
	t.Parallel()
	p := newPlayground(t, "a.txt")
	got := p.sh(t, `ralph-fanout __complete fish logs '' && cd "$HOME" && ralph-fanout __complete fish status --branch ''`)
	if got != "words\nwords\n" {
		t.Errorf("got %q", got)
	}
}
