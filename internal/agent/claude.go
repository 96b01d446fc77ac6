package agent

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// claudeSession names what Claude Code sets for the commands that it runs.
// When it has started us, they would tie our agents to its session. The prefix
// alone will not do: the login token shares it.
var claudeSession = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_PID",
	"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
	"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SESSION_ID",
}

const (
	claudeStarterPrefix = "CLAUDE_CODE_STARTER_"
	// claudeBlockCap is how often the Stop hook may send the model back. After
	// that a fresh attempt, with a short context, is the better buy.
	claudeBlockCap = 3
	// usualCommandTimeout replaces claude's two minutes, which many gates exceed.
	usualCommandTimeout = 10 * time.Minute
)

var claudeCLI = cli{
	name: "claude", install: "npm install -g @anthropic-ai/claude-code", newDriver: newClaude,
	traits: Traits{Cost: true, StopHook: true, Shares: true}, capsBudget: true,
	validate: validateClaude, payer: claudePayer, login: claudeLogin,
}

// claude drives Claude Code.
type claude struct {
	attempt
	lines        jsonLines
	placeholders []string // what its sandbox may leave in the worktree

	started      bool   // It has printed an event.
	answered     bool   // The model has been reached.
	retries      int    // failed requests since the model last answered
	unauthorized int    // those of them that were a 401
	apiError     string // The kind of failure that the latest message stands for, if any.
	lastText     string
	counted      map[string]bool        // the messages whose tokens are, by id
	lastOutput   int64                  // tokens counted for the latest of them
	delegated    bool                   // It has started a subagent.
	calls        map[string]claudeBlock // uses of tools that have no result yet, by id
	totals       Usage
	resetAt      time.Time    // of the limit that the subscription has reached
	result       *claudeEvent // the latest; costs in it are cumulative
}

func newClaude(a attempt) driver {
	c := &claude{attempt: a, calls: map[string]claudeBlock{}, counted: map[string]bool{}}
	c.lines.handle = c.read
	return c
}

func (c *claude) spec() proc.Spec {
	if c.sandboxed() {
		c.placeholders = absentPlaceholders(c.Dir)
	}
	unset := slices.Clone(claudeSession)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, claudeStarterPrefix) {
			unset = append(unset, name)
		}
	}
	rest, input := c.sharePrompt()
	return proc.Spec{Args: append(c.args(), rest...), Env: c.env(), Unset: unset, Stdin: input, Stdout: &c.lines}
}

// args keeps to flags that claude has long had. An unknown one is fatal, and
// asking first would cost a process.
func (c *claude) args() []string {
	args := []string{
		"claude", "-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--include-partial-messages", // Otherwise it is silent while the model writes a long file.
		"--permission-mode", c.mode(), "--tools", c.tools(), "--settings", c.settings(),
	}
	if c.ReadOnly {
		args = append(args, "--strict-mcp-config") // --tools leaves MCP servers alone.
	}
	if c.Model != "" {
		args = append(args, "--model", c.Model)
	}
	if c.MaxTurns > 0 {
		args = append(args, "--max-turns", strconv.Itoa(c.MaxTurns))
	}
	if c.BudgetUSD > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(c.BudgetUSD, 'f', -1, 64))
	}
	return args
}

func (c *claude) env() []string {
	env := []string{
		// A background task keeps the process alive after its result.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		// All worktrees would share one memory with the user's checkout.
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
	}
	unlessSet := func(name string, value int64) {
		if os.Getenv(name) == "" {
			env = append(env, fmt.Sprintf("%s=%d", name, value))
		}
	}
	unlessSet("BASH_DEFAULT_TIMEOUT_MS", c.commandTimeout().Milliseconds())
	unlessSet("BASH_MAX_TIMEOUT_MS", c.commandTimeout().Milliseconds())
	if c.StopHook != "" {
		unlessSet("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", claudeBlockCap)
	}
	return env
}

func (c *claude) commandTimeout() time.Duration {
	return cmp.Or(c.CommandTimeout, usualCommandTimeout)
}

// claudeOwnFlags maps the flags that would undo ours to what to use instead.
var claudeOwnFlags = map[string]string{
	"--settings":                     "put the settings in ~/.claude/settings.json",
	"--permission-mode":              usePermissions,
	"--dangerously-skip-permissions": "use --permissions all",
	"--max-budget-usd":               "use --unit-budget",
	"--output-format":                dropIt,
	"--input-format":                 dropIt,
}

func validateClaude(o Options) error {
	if err := refuseOwnFlags("claude", o.Args, claudeOwnFlags); err != nil {
		return err
	}
	if o.Permissions == Sandbox && !o.ReadOnly {
		return checkClaudeSandbox()
	}
	return nil
}
