package agent

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

var opencodeCLI = cli{
	name: "opencode", install: "npm install -g opencode-ai", newDriver: newOpencode,
	traits: Traits{Cost: true}, validate: validateOpencode, payer: opencodePayer,
}

// opencode drives opencode. It has no terminal event: its last step, or an
// error that no step follows, stands for one.
type opencode struct {
	attempt
	lines jsonLines

	started    bool // It has printed an event.
	lastText   string
	stopReason string // the latest step's, once it has ended
	failure    *opencodeError
	totals     Usage
	cost       float64
}

type opencodeEvent struct {
	Type  string
	Error opencodeError
	Part  opencodePart
}

type opencodePart struct {
	Text, Tool, Reason string
	State              struct {
		Error string
		Input struct{ Command, FilePath, Pattern, Path, URL, Name string }
	}
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

func newOpencode(a attempt) driver {
	d := &opencode{attempt: a}
	d.lines.handle = d.read
	return d
}

func validateOpencode(o Options) error {
	if o.Model != "" && !strings.Contains(o.Model, "/") {
		return fmt.Errorf("opencode needs --model PROVIDER/MODEL, not %q: see `opencode models`", o.Model)
	}
	_, err := opencodeUserConfig()
	return cmp.Or(err, refuseConfinement("opencode", o), refuseOwnFlags("opencode", o.Args, map[string]string{
		"--agent": usePermissions, "--auto": usePermissions, "--format": dropIt, "--dir": dropIt, "--attach": dropIt,
	}))
}

func opencodePayer(string) string {
	const login = "the account that opencode has for the model's provider (see `opencode auth list`)"
	var keys []string
	for _, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"} {
		if os.Getenv(name) != "" {
			keys = append(keys, name)
		}
	}
	if len(keys) == 0 {
		return login
	}
	return login + ", or the API key in " + strings.Join(keys, " or ")
}

func (d *opencode) spec() proc.Spec {
	// It trusts $PWD over its working folder, and --dir over both. A title saves a call to the model.
	args := []string{"opencode", "run", "--format", "json", "--agent", opencodeAgent, "--title", "ralph-fanout", "--dir", cmp.Or(d.Dir, ".")}
	if d.Model != "" {
		args = append(args, "-m", d.Model)
	}
	if d.Permissions == All && !d.ReadOnly {
		args = append(args, "--auto") // What is denied stays so.
	}
	env := []string{opencodeConfigVar + "=" + d.config(), "OPENCODE_DISABLE_AUTOUPDATE=1"}
	if name := "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS"; os.Getenv(name) == "" {
		env = append(env, fmt.Sprintf("%s=%d", name, cmp.Or(d.CommandTimeout, usualCommandTimeout).Milliseconds()))
	}
	return proc.Spec{Args: append(args, d.Args...), Env: env, Stdin: d.Prompt, Stdout: io.MultiWriter(d.Raw, &d.lines)}
}

func (d *opencode) read(line []byte) {
	var e opencodeEvent
	if !d.decodeEvent(line, &e) {
		return
	}
	d.started = true
	switch e.Type {
	case "step_start":
		d.stopReason, d.failure = "", nil
		d.reopened()
		d.turn()
	case "text":
		d.lastText = e.Part.Text
		d.logText(e.Part.Text)
	case "tool_use": // It comes once the tool has finished.
		d.toolEnded(e.Part)
	case "step_finish":
		d.stepEnded(e.Part)
	case "error":
		d.logTrouble(e.Error.message())
		d.failure = cmp.Or(d.failure, &e.Error) // Any that follow are vaguer.
		if e.Error.Name != opencodeOverflow {   // It may compact its context and go on.
			d.concluded()
		}
	}
}

func (d *opencode) toolEnded(part opencodePart) {
	in, problem := part.State.Input, part.State.Error
	action, flag := d.describe(part.Tool, cmp.Or(in.FilePath, in.Pattern, in.Path, in.URL, in.Name)), d.levelFlag()
	if part.Tool == "bash" {
		action, flag = d.describe("Bash", in.Command), d.commandFlag(in.Command)
		if flag != "" && strings.Contains(problem, `"permission":"external_directory"`) {
			flag = d.levelFlag() // Its paths were the trouble.
		}
	}
	d.act(action)
	if strings.HasPrefix(problem, "The user rejected permission") || strings.HasPrefix(problem, "The user has specified a rule") {
		d.deny(Denial{Action: action, Flag: flag})
		problem = "denied" // The rest lists every rule.
	}
	d.logTrouble(problem)
}

func (d *opencode) stepEnded(step opencodePart) {
	if d.stopReason = step.Reason; step.Reason == "stop" {
		d.concluded()
	}
	d.totals.InputTokens += step.Tokens.Input + step.Tokens.Cache.Read + step.Tokens.Cache.Write
	d.totals.CachedTokens += step.Tokens.Cache.Read
	d.totals.OutputTokens += step.Tokens.Output + step.Tokens.Reasoning
	if d.cost += step.Cost; d.cost > 0 { // It says 0 for a model whose price it does not know.
		d.totals.CostUSD = &d.cost
	}
	d.used(d.totals)
}
