//go:build agents

package main

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
)

func TestRealClaudeMigratesWithTheHeadlineCommand(t *testing.T) {
	p := newProject(t, "claude", "Alert Badge Button Card Dialog", func(c call) mockmodel.Step {
		return c.steps(
			mockmodel.Step{Tool: "Read", Input: map[string]string{"file_path": c.file}},
			mockmodel.Write(c.file, "function "+c.name+" {}\n"),
			mockmodel.Bash(c.check),
		)
	})
	p.sh(0, `exec ralph-fanout migrate 'src/components/*.tsx' --canary 3 -j 8`)
	if status := p.migrated(1); status.CostUSD == nil || *status.CostUSD <= 0 {
		t.Errorf("the cost is unknown: %+v", status)
	}
	// By the check and by the merger; the hook and the worker take the check's word.
	p.prints(`grep -c . "$HOME/checked"`, "10")
}

func TestRealClaudeIsDeniedACommandUntilItIsAllowed(t *testing.T) {
	var attempts atomic.Int32
	p := newProject(t, "claude", "Alert", func(c call) mockmodel.Step {
		if strings.Contains(string(c.Body), "--allow-command") || !strings.Contains(string(c.Body), "you may run commands that start with") {
			t.Errorf("the prompt has the user's advice, or lacks the commands: %s", c.Prompt)
		}
		convert := mockmodel.Bash("./convert " + c.file)
		if c.Turn == 0 {
			attempts.Add(1)
		}
		// The fourth attempt is the retry's.
		if keyword := map[int32]string{1: "begun", 2: "further", 4: "class"}[attempts.Load()]; keyword != "" {
			return c.steps(c.edit(keyword), convert)
		}
		return c.steps(convert)
	})
	p.migrate(1, "--attempts 5", "--allow-command './convert'")
	p.units("failed 3") // denied each time, and the third made no edit
	p.sh(0, "exec ralph-fanout retry --allow-command './convert'")
	p.migrated(1)
}

func TestRealClaudeIsSentBackByTheStopHook(t *testing.T) {
	model := func(c call) mockmodel.Step {
		if c.Turn == 2 && !c.heard(c.file+" is no function") {
			t.Errorf("the hook said %q", c.History)
		}
		return c.steps(c.edit("const"), mockmodel.Say("Done."), c.edit("function"), mockmodel.Bash(c.check))
	}
	t.Run("on", func(t *testing.T) {
		p := newProject(t, "claude", "Alert", model)
		p.migrate(0, "--attempts 1")
		p.migrated(1)
		// The failure is run again in case it is a flake; the pass is not, until it is merged.
		p.prints(`cat "$HOME/checked"`, "const Alert {}\nconst Alert {}\nfunction Alert {}\nfunction Alert {}")
	})
	t.Run("off", func(t *testing.T) {
		p := newProject(t, "claude", "Alert", model)
		p.migrate(1, "--attempts 1 --no-stop-hook")
		p.units("failed 1")
	})
}

func TestRealClaudeKeepsToTheBudget(t *testing.T) {
	var frugal atomic.Bool
	p := newProject(t, "claude", "Alert Badge", func(c call) mockmodel.Step {
		if frugal.Load() {
			return c.steps(c.edit("function"))
		}
		return mockmodel.Bash("git status")
	})
	p.migrate(3, "-j 1 --budget 0.02", "--budget")
	p.paused("budget")
	before, calls := *p.units("pending 0").CostUSD, float64(p.server.Requests())
	each := before / calls
	if before < 0.02 || before > 0.02+each*1.001 {
		t.Errorf("%v calls cost $%v, want at most one beyond the budget", calls, before)
	}

	frugal.Store(true)
	p.sh(0, "exec ralph-fanout resume --budget 1")
	if cost, want := *p.migrated(1).CostUSD, each*float64(p.server.Requests()); cost < want*0.999 || cost > want*1.001 {
		t.Errorf("the run cost $%v, want $%v", cost, want)
	}
}

func TestRealClaudeVerifies(t *testing.T) {
	const objection = "notes.txt is beyond the task"
	var verdicts atomic.Int32
	p := newProject(t, "claude", "Alert", func(c call) mockmodel.Step {
		switch {
		case !strings.Contains(c.Prompt, "You are the verifier") && strings.Contains(c.Prompt, objection):
			return c.steps(mockmodel.Bash("rm notes.txt"))
		case !strings.Contains(c.Prompt, "You are the verifier"):
			return c.steps(c.edit("function"), mockmodel.Write("notes.txt", "stray\n"))
		}
		verdicts.Add(1)
		if !strings.Contains(c.Model, "sonnet") || slices.ContainsFunc(c.Tools, func(tool string) bool { return tool == "Bash" || tool == "Write" || tool == "Edit" }) {
			t.Errorf("the verifier is %s with %q", c.Model, c.Tools)
		}
		if strings.Contains(c.Prompt, "+stray") {
			return mockmodel.Say(objection + "\nVERDICT: FAIL")
		}
		return mockmodel.Say("VERDICT: PASS")
	})
	p.migrate(0, "--verify --verify-model sonnet")
	p.migrated(2)
	if verdicts.Load() != 2 {
		t.Errorf("%d verdicts, want 2", verdicts.Load())
	}
}

func TestRealClaudeChecksInItsSandbox(t *testing.T) {
	p := newProject(t, "claude", "Alert", func(c call) mockmodel.Step {
		return c.checkedSteps(t, mockmodel.Bash("./convert "+c.file+`; touch "$HOME/outside"`))
	})
	if out, err := p.command(t.Context(), "bwrap --ro-bind / / --unshare-net --unshare-pid --proc /proc true").CombinedOutput(); err != nil {
		p.migrate(2, "--permissions sandbox", "--permissions edits")
		t.Skipf("no sandbox can start here: %v: %s", err, out)
	}
	p.migrate(0, "--permissions sandbox"+p.withPython())
	p.migrated(1)
	p.sh(1, `test -e "$HOME/outside"`)
	// Outside the sandbox only the merger ran it.
	p.prints(`cat "$HOME/checked"`, "function Alert {}")
}
