package agent

import (
	"context"
	"errors"
	"os"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// oldestClaude is the first version that takes wildcards in rules for commands.
const oldestClaude = "2.1.0"

// checkClaudeVersion passes a version that it cannot read.
func checkClaudeVersion(version string) error {
	if !semver.IsValid("v"+version) || semver.Compare("v"+version, "v"+oldestClaude) >= 0 {
		return nil
	}
	return errors.New("claude " + version + " is too old for our rules, so it would deny the gates and not enforce what we deny; " +
		"run `claude update` for " + oldestClaude + " or newer")
}

// CheckVersion says why the named agent is too old. A run need not ask: claude's first event tells it.
func CheckVersion(ctx context.Context, name string) error {
	if name != claudeCLI.name {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	ask := proc.Command(ctx, name, "--version")
	ask.Dir = os.TempDir()
	out, _ := ask.Output() // A claude that cannot start fails the check of its login.
	version, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return checkClaudeVersion(version)
}

// HooksWarning says what claude loses if its settings, for the checkout at root, turn our hooks off. It is "" if they do not.
func HooksWarning(root string) string {
	var cause string
	for _, path := range claudeFiles(root) {
		var file claudeFile
		_ = readSettings(path, &file) // claude ignores a broken one too.
		switch {
		case file.AllowManagedHooksOnly && strings.HasSuffix(path, "managed-settings.json"):
			cause = "allowManagedHooksOnly in " + text.Name(path)
		case file.DisableAllHooks == nil:
		case *file.DisableAllHooks:
			cause = "disableAllHooks in " + text.Name(path)
		default:
			cause = ""
		}
	}
	if cause == "" {
		return ""
	}
	return cause + " turns off our hooks too, so claude is not sent back to a red gate, and is denied MCP tools and, under --permissions all, files such as .npmrc; " +
		"remove it to have them back"
}
