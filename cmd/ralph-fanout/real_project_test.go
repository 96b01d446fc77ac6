//go:build agents

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// realSetup commits a prompt, its gate and a component for each argument. The
// gate counts its runs, except on the garbage that proves it and in a sandbox that keeps it from HOME.
const realSetup = `
git init -q -b main
git config user.name test
git config user.email test@example.com
mkdir -p src/components
for name; do echo "class $name {}" > src/components/$name.tsx; done
cat > suite <<'END'
#!/bin/sh
grep '^[a-z]' "$1" 2>/dev/null >> "$HOME/checked"
grep -q ^function "$1" || { echo "$1 is no function"; exit 1; }
END
printf '#!/bin/sh\nsed s/class/function/ "$1" > "$1.new" && mv "$1.new" "$1"\n' > convert
chmod +x suite convert
printf 'Convert {file} to a function.\n\n## Quality Commands\n\n~~~sh\n./suite {file}\n~~~\n' > PROMPT.md
git add -A
git commit -qm start
`

var (
	realTask  = regexp.MustCompile(`Convert (src/components/(\w+)\.tsx) to a function`)
	realCheck = regexp.MustCompile(`(?m)^/\S+/ralph-\w+/check$`)
)

// A call is a request to the model, and what its prompt names.
type call struct {
	mockmodel.Request
	file, name, check string
}

func (c call) steps(steps ...mockmodel.Step) mockmodel.Step {
	return mockmodel.Steps(steps...)(c.Prompt, c.Turn)
}

func (c call) edit(keyword string) mockmodel.Step {
	return mockmodel.Bash(fmt.Sprintf("echo '%s %s {}' > %s", keyword, c.name, c.file))
}

// heard reports whether a tool or a hook has told the model this.
func (c call) heard(text string) bool {
	return strings.Contains(strings.Join(c.History, "\n"), text)
}

// A project is a repository of components, in which only one agent CLI can be
// found, and that talks to a scripted model.
type project struct {
	t               *testing.T
	agent           string
	names           []string
	dir, home, temp string
	server          *mockmodel.Server
	env, login      []string
}

func newProject(t *testing.T, agent, names string, model func(call) mockmodel.Step) *project {
	t.Helper()
	t.Parallel()
	program := filepath.Join(os.Getenv("TEST_AGENTS_BIN"), agent)
	if _, err := os.Stat(program); err != nil || !filepath.IsAbs(program) {
		t.Fatalf("set TEST_AGENTS_BIN to the full path of a node_modules/.bin that holds %s", agent)
	}
	p := &project{t: t, agent: agent, names: strings.Fields(names), dir: t.TempDir(), home: t.TempDir()}
	// t.TempDir is too long a path for the sockets of claude's sandbox.
	var err error
	if p.temp, err = os.MkdirTemp("", "real"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(p.temp) })

	p.server = mockmodel.Serve(func(r mockmodel.Request) mockmodel.Step {
		match := realTask.FindStringSubmatch(r.Prompt)
		if match == nil {
			t.Errorf("the prompt lacks the task: %s", r.Prompt)
			return mockmodel.Say("FAIL")
		}
		return model(call{r, match[1], match[2], realCheck.FindString(r.Prompt)})
	})
	t.Cleanup(p.server.Close)
	if p.login, err = p.server.Setup(agent, p.home); err != nil {
		t.Fatal(err)
	}

	tools := toolDir(t)
	for _, name := range []string{program, "bwrap", "socat"} {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(tools, filepath.Base(name))); err != nil {
				t.Fatal(err)
			}
		}
	}
	product := filepath.SplitList(os.Getenv("PATH"))[0]
	p.env = []string{"HOME=" + p.home, "TMPDIR=" + p.temp, "PATH=" + product + ":" + tools, "GIT_CONFIG_NOSYSTEM=1"}
	p.sh(0, "set -- "+names+realSetup)
	return p
}

func (p *project) command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, slices.Concat(p.env, p.login), 20*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// sh returns all that script prints. It must exit with code.
func (p *project) sh(code int, script string) string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), 150*time.Second)
	defer cancel()
	cmd := p.command(ctx, script)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		logs, _ := p.command(p.t.Context(), "ralph-fanout logs src/components/"+p.names[0]+".tsx").CombinedOutput()
		p.t.Fatalf("%s: %v, want exit %d\n%s\n%s", script, err, code, out, logs)
	}
	return string(bytes.TrimSpace(out))
}

func (p *project) migration(flags string) string {
	return "exec ralph-fanout migrate 'src/components/*.tsx' --agent " + p.agent + " " + flags
}

// migrate runs a migration that must exit with code and print each of wants.
func (p *project) migrate(code int, flags string, wants ...string) {
	p.t.Helper()
	out := p.sh(code, p.migration(flags))
	for _, want := range wants {
		if !strings.Contains(out, want) {
			p.t.Errorf("the output lacks %q:\n%s", want, out)
		}
	}
}

func (p *project) prints(script, want string) {
	p.t.Helper()
	if got := p.sh(0, script); got != want {
		p.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func (p *project) status() (status view.Status) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.sh(0, "ralph-fanout status --json")), &status); err != nil {
		p.t.Fatal(err)
	}
	return status
}

// units checks every unit's state and attempts, given as "landed 1".
func (p *project) units(want string) view.Status {
	p.t.Helper()
	status := p.status()
	if len(status.Units) != len(p.names) {
		p.t.Fatalf("%d units, want %d", len(status.Units), len(p.names))
	}
	for _, u := range status.Units {
		if got := fmt.Sprint(u.State, " ", u.Attempts); got != want {
			p.t.Errorf("%s is %s, want %s: %s", u.ID, got, want, u.Reason)
		}
	}
	return status
}

func (p *project) paused(reason string) {
	p.t.Helper()
	if status := p.status(); status.PauseReason == nil || string(*status.PauseReason) != reason {
		p.t.Errorf("want a pause for %s: %s", reason, p.sh(0, "ralph-fanout status --json"))
	}
}

// migrated checks that each unit took so many attempts, that the branch holds
// the migration and nothing else, and that nothing is left lying about.
func (p *project) migrated(attempts int) view.Status {
	p.t.Helper()
	status := p.units(fmt.Sprint("landed ", attempts))
	var files []string
	for _, name := range p.names {
		files = append(files, "src/components/"+name+".tsx")
		p.prints("git show "+status.Branch+":"+files[len(files)-1], "function "+name+" {}")
	}
	p.prints("git diff --name-only main "+status.Branch, strings.Join(files, "\n"))
	p.prints("git rev-list --count main.."+status.Branch, fmt.Sprint(len(files)))
	p.prints("git status --porcelain -- . ':!progress.txt'", "")
	p.prints(`find "$TMPDIR" -name 'ralph-*'`, "")
	return status
}

// ranTheSuiteAtMostTwice allows each unit's final tree the check's run and the merger's.
func (p *project) ranTheSuiteAtMostTwice() {
	p.t.Helper()
	checked := p.sh(0, `cat "$HOME/checked"`)
	for _, name := range p.names {
		if runs := strings.Count(checked, "function "+name); runs < 1 || runs > 2 {
			p.t.Errorf("the suite ran %d times on %s", runs, name)
		}
	}
}
