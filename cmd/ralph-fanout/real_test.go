//go:build agents

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
)

func eachAgent(t *testing.T, agents string, test func(t *testing.T, agent string)) {
	t.Helper()
	t.Parallel()
	for agent := range strings.FieldsSeq(agents) {
		t.Run(agent, func(t *testing.T) { test(t, agent) })
	}
}

// checkedSteps takes edit between a check that must fail and two that must
// pass, the second from memory.
func (c call) checkedSteps(t *testing.T, edit mockmodel.Step) mockmodel.Step {
	t.Helper()
	want := map[int]string{1: c.file + " is no function", 3: "All gates pass.", 4: "Nothing has changed since the check passed."}[c.Turn]
	if !c.heard(want) {
		t.Errorf("by turn %d the model has not heard %q: %q", c.Turn, want, c.History)
	}
	check := mockmodel.Bash(c.check)
	return c.steps(check, edit, check, check)
}

func TestRealAgentsMigrate(t *testing.T) {
	eachAgent(t, "opencode gemini codex claude", func(t *testing.T, agent string) {
		instructions := map[string]string{"claude": "CLAUDE.md CLAUDE.local.md", "codex": "AGENTS.md", "gemini": "GEMINI.md", "opencode": "AGENTS.md"}[agent]
		p := newProject(t, agent, "Alert Badge", func(c call) mockmodel.Step {
			for name := range strings.FieldsSeq(instructions) {
				if !strings.Contains(string(c.Body), "A rule from "+name) {
					t.Errorf("at turn %d the model lacks the ignored %s", c.Turn, name)
				}
			}
			return c.checkedSteps(t, mockmodel.Bash("./convert "+c.file))
		})
		p.sh(0, `for name in `+instructions+`; do echo "A rule from $name" > $name; echo $name >> .gitignore; done; git add .gitignore; git commit -qm ignore`)
		p.migrate(0, "--allow-command ./convert")
		if status := p.migrated(1); status.InputTokens == 0 || status.OutputTokens == 0 {
			t.Errorf("no tokens were counted: %+v", status)
		}
		if p.server.Requests() != 10 {
			t.Errorf("%d calls to the model, want 10", p.server.Requests())
		}
		p.ranTheSuiteAtMostTwice()
	})
}

// install writes where pip would.
const install = `python3 -c 'import sysconfig; open(sysconfig.get_path("purelib") + "/added.py", "w")'`

// withPython makes p a Python project whose ./convert first installs a package. It returns
// the flag that keeps the worktrees out of the temp folder, which a sandbox may write to anyway.
func (p *project) withPython() string {
	p.t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "real")
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if out, err := exec.CommandContext(p.t.Context(), "/usr/bin/python3", "-m", "venv", "--without-pip", dir+"/venv").CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
	p.env = append(p.env, "VIRTUAL_ENV="+dir+"/venv")
	p.sh(0, "{ echo '#!/bin/sh -e'; cat <<'END' - convert\n\"$VIRTUAL_ENV\"/bin/"+install+"\nEND\n} > new; cat new > convert; rm new; git commit -qam python")
	p.t.Cleanup(func() {
		if added, _ := filepath.Glob(dir + "/venv/lib/*/site-packages/added.py"); len(added) > 0 {
			p.t.Errorf("the user's environment has %q", added)
		}
	})
	return " --worktree-dir " + dir + "/worktrees"
}

// Without the network, codex's sandbox also forbids sockets that the check would use.
func TestRealCodexChecksInItsSandbox(t *testing.T) {
	p := newProject(t, "codex", "Alert", func(c call) mockmodel.Step {
		return c.checkedSteps(t, mockmodel.Bash("./convert "+c.file))
	})
	p.migrate(0, "--permissions sandbox"+p.withPython())
	p.migrated(1)
	p.ranTheSuiteAtMostTwice()
}

func TestRealUsageLimitLifts(t *testing.T) {
	eachAgent(t, "codex claude", func(t *testing.T, agent string) {
		reset := sync.OnceValue(func() time.Time { return time.Now().Add(5 * time.Second).Truncate(time.Second) })
		var refused atomic.Int32
		p := newProject(t, agent, "Alert Badge", func(c call) mockmodel.Step {
			if time.Now().Before(reset()) {
				refused.Add(1)
				return mockmodel.UsageLimit(reset())
			}
			return c.steps(c.edit("function"))
		})
		if agent == "claude" {
			p.login = p.server.SubscriptionEnv()
		}
		p.migrate(0, "-j 1 --attempts 1", "Waiting until")
		p.migrated(1)
		if refused.Load() != 1 {
			t.Errorf("%d calls met the limit, want 1", refused.Load())
		}
	})
}

func TestRealBadKeyPauses(t *testing.T) {
	eachAgent(t, "codex claude", func(t *testing.T, agent string) {
		var mended atomic.Bool
		p := newProject(t, agent, "Alert Badge", func(c call) mockmodel.Step {
			if mended.Load() {
				return c.steps(c.edit("function"))
			}
			return mockmodel.BadKey()
		})
		p.migrate(3, "-j 1", "login")
		p.units("pending 0")
		// Left alone, claude asks 11 times in three minutes.
		if p.server.Requests() > 6 {
			t.Errorf("the key was tried %d times", p.server.Requests())
		}
		mended.Store(true)
		p.sh(0, "exec ralph-fanout resume")
		p.migrated(1)
	})
}

// linger starts two processes that ignore signals, one in a session of its own.
// Each names, and creates, a file in the folder $1.
const linger = `#!/bin/sh
stay='trap "" HUP INT TERM; touch "$0"; sleep 200; :'
perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$stay" "$1/detached" >/dev/null 2>&1 &
sh -c "$stay" "$1/attached"
`

func TestRealTimeoutLeavesNoProcess(t *testing.T) {
	eachAgent(t, "codex claude", func(t *testing.T, agent string) {
		marks := t.TempDir()
		p := newProject(t, agent, "Alert", func(c call) mockmodel.Step {
			return c.steps(mockmodel.Bash("./linger "+marks), mockmodel.Hang())
		})
		if err := os.WriteFile(filepath.Join(p.dir, "linger"), []byte(linger), 0o755); err != nil {
			t.Fatal(err)
		}
		p.sh(0, "git add linger; git commit -qm linger")
		// A sandbox has process ids of its own, so all are known by their arguments: the agent by its model.
		p.migrate(1, "--attempts 1 --timeout 12s --allow-command ./linger --model "+marks, "timed out")
		p.units("failed 1")
		p.prints("ls "+marks, "attached\ndetached")
		for line := range strings.Lines(p.sh(0, "ps -A -ww -o args")) {
			if strings.Contains(line, marks) {
				t.Errorf("still running: %s", line)
			}
		}
	})
}

func TestRealKilledRunLeavesNoCheckScript(t *testing.T) {
	var killed atomic.Bool
	asked := make(chan struct{})
	ask := sync.OnceFunc(func() { close(asked) })
	p := newProject(t, "claude", "Alert", func(c call) mockmodel.Step {
		if killed.Load() {
			return c.steps(c.edit("function"))
		}
		ask()
		return mockmodel.Hang()
	})
	run := p.command(t.Context(), p.migration(""))
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- run.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("the run ended without calling the model: %v", err)
	case <-asked:
	}
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-ended
	p.sh(0, `ls "$TMPDIR"/ralph-*/check`)
	killed.Store(true)
	p.migrate(0, "")
	p.migrated(1)
}
