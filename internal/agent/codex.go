package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var codexCLI = cli{
	name: "codex", install: "npm install -g @openai/codex", newDriver: newCodex,
	traits: Traits{Shares: true}, validate: validateCodex, payer: codexPayer, login: codexLogin,
}

// codex drives OpenAI's Codex. It takes no list of commands: any may run, and
// its sandbox bounds what they can do.
type codex struct {
	attempt
	lines jsonLines

	started    bool // It has printed an event.
	ranCommand bool // Its sandbox is known to work.
	reconnects int  // since the model last answered
	lastText   string
	end        *codexEvent
}

func newCodex(a attempt) driver {
	d := &codex{attempt: a}
	d.lines.handle = d.read
	return d
}

func validateCodex(o Options) error {
	switch {
	case o.Permissions == Auto && !o.ReadOnly:
		return errors.New("codex cannot honour --permissions auto: use edits, sandbox or all, or --agent claude")
	case len(o.Domains) > 0 && !o.ReadOnly:
		return errors.New("codex cannot honour --allow-domain: its sandbox has all of the network (--permissions edits) or none (--permissions sandbox)")
	case o.MaxTurns > 0:
		return errors.New("codex cannot honour --max-turns, since it does not report its turns: drop it and use --timeout")
	}
	return refuseOwnFlags("codex", o.Args, map[string]string{
		"-s": usePermissions, "--sandbox": usePermissions, "--approve-for-me": usePermissions,
		"--yolo": usePermissions, "--dangerously-bypass-approvals-and-sandbox": usePermissions,
		"-C": dropIt, "--cd": dropIt, "--worktree": dropIt, "--cloud": dropIt,
	})
}

func codexPayer(string) string {
	const login = "the account that codex is logged in to (see `codex login status`)"
	var config struct {
		Provider  string `toml:"model_provider"`
		Providers map[string]struct {
			Key string `toml:"env_key"`
		} `toml:"model_providers"`
	}
	path := filepath.Join(codexHome(), "config.toml")
	content, _ := text.ReadFile(path) // It may be absent, and codex reports a broken one itself.
	_ = toml.Unmarshal([]byte(content), &config)
	provider := "the provider " + text.Name(config.Provider) + ", set in " + text.Name(path)
	switch key := config.Providers[config.Provider].Key; {
	case key != "":
		return "the API key in " + text.Name(key) + ", for " + provider
	case config.Provider != "" && config.Provider != "openai":
		return "your account with " + provider
	case os.Getenv("CODEX_API_KEY") != "":
		return "the API key in CODEX_API_KEY, which beats any subscription; unset it to use one"
	case os.Getenv("OPENAI_API_KEY") != "":
		return login + "; to pay with the key in OPENAI_API_KEY, put it in CODEX_API_KEY"
	}
	return login
}

func (d *codex) spec() proc.Spec {
	// Not --ephemeral, since we read its session file. Without that flag, memories would call the model in the background.
	args := append([]string{"codex", "exec", "--json", "-c", `approval_policy="never"`, "-c", "features.memories=false"}, d.sandboxArgs()...)
	if d.Model != "" {
		args = append(args, "-m", d.Model)
	}
	rest, input := d.sharePrompt()
	return proc.Spec{
		Args: append(append(args, rest...), "--", "-"), Env: []string{codexNoPush()},
		Stdin: input, Stdout: io.MultiWriter(d.Raw, &d.lines),
	}
}

// sandboxArgs leave the repository's git folder read-only, which rules out git stash.
func (d *codex) sandboxArgs() []string {
	switch {
	case d.ReadOnly:
		return []string{"--sandbox", "read-only"} // It has no way to read but the shell.
	case d.Permissions == All:
		return []string{"--sandbox", "danger-full-access"}
	}
	args := []string{
		"--sandbox", "workspace-write",
		// One switch covers both package managers and tests that listen on loopback.
		"-c", fmt.Sprint("sandbox_workspace_write.network_access=", d.Permissions == Edits),
		// The check script keeps its results in the temp folder.
		"-c", "sandbox_workspace_write.exclude_slash_tmp=false",
		"-c", "sandbox_workspace_write.exclude_tmpdir_env_var=false",
	}
	for _, dir := range append(slices.DeleteFunc(buildCaches(), isNoFolder), d.Writable...) {
		args = append(args, "--add-dir", dir)
	}
	return args
}

// codexNoPush sends a push to another machine to a transport that does not
// exist. codex reads rules for commands only from folders that are the user's.
// Local paths are left to the sandbox, since a project's tests may push to them.
func codexNoPush() string {
	var settings []string
	for _, start := range []string{"https://", "http://", "ssh://", "git://", "git@"} {
		settings = append(settings, "'url.push-is-denied://.pushInsteadOf="+start+"'")
	}
	return "GIT_CONFIG_PARAMETERS=" + strings.Join(settings, " ")
}
