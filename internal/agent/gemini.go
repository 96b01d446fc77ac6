package agent

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var geminiCLI = cli{
	name: "gemini", install: "npm install -g @google/gemini-cli", newDriver: newGemini,
	validate: validateGemini, payer: geminiPayer,
}

const geminiShell = "run_shell_command"

// gemini drives Gemini CLI.
type gemini struct {
	attempt
	lines jsonLines

	started  bool                   // It has printed an event.
	midTurn  bool                   // The model has spoken since the last tool's result.
	calls    map[string]geminiEvent // uses of tools that have no result yet, by id
	message  []byte                 // the chunks since the last use of a tool
	lastText string
	result   *geminiEvent
}

type geminiEvent struct {
	Type, Status           string
	Role, Content, Message string
	Session                string `json:"session_id"`
	Tool                   string `json:"tool_name"`
	ToolID                 string `json:"tool_id"`
	Parameters             struct {
		Command, Pattern, Query, Name string
		File                          string `json:"file_path"`
		Dir                           string `json:"dir_path"`
	}
	Error struct{ Type, Message string }
	Stats struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"` // cached ones included
		Cached int64
		Output int64 `json:"output_tokens"`
	}
}

func newGemini(a attempt) driver {
	d := &gemini{attempt: a, calls: map[string]geminiEvent{}}
	d.lines.handle = d.read
	return d
}

func validateGemini(o Options) error {
	// Its sandbox is a container, which has neither the project's tools nor the check script.
	return cmp.Or(refuseConfinement("gemini", o), refuseOwnFlags("gemini", o.Args, map[string]string{
		"--approval-mode": usePermissions, "-y": usePermissions, "--yolo": usePermissions,
		"-o": dropIt, "--output-format": dropIt, "-w": dropIt, "--worktree": dropIt,
	}))
}

const geminiVertex = "vertex-ai"

// geminiLogin returns the kind of login that gemini uses in the project at root, and what chose it. Its settings beat the environment.
func geminiLogin(root string) (kind, source string) {
	for _, path := range []string{filepath.Join(root, ".gemini", "settings.json"), filepath.Join(geminiHome(), "settings.json")} {
		var settings struct {
			Security struct{ Auth struct{ SelectedType string } }
		}
		_ = readSettings(path, &settings) // gemini reports a broken file itself.
		if kind := settings.Security.Auth.SelectedType; kind != "" {
			return kind, "chosen in " + text.Name(path)
		}
	}
	switch {
	case os.Getenv("GOOGLE_GENAI_USE_GCA") == "true":
		return "oauth-personal", "GOOGLE_GENAI_USE_GCA"
	case os.Getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return geminiVertex, "GOOGLE_GENAI_USE_VERTEXAI"
	case os.Getenv("GEMINI_API_KEY") != "":
		return "gemini-api-key", "GEMINI_API_KEY"
	}
	return "", ""
}

func geminiPayer(root string) string {
	switch kind, source := geminiLogin(root); kind {
	case "oauth-personal":
		return "your Google account (" + source + ")"
	case geminiVertex:
		return "your Google Vertex AI account (" + source + ")"
	case "gemini-api-key":
		return "your Gemini API key (" + source + ")"
	}
	return "the account that gemini is logged in to"
}

func (d *gemini) spec() proc.Spec {
	mode := "auto_edit"
	if d.ReadOnly {
		mode = "default"
	} else if d.Permissions == All {
		mode = "yolo"
	}
	args := []string{"gemini", "--output-format", "stream-json", "--skip-trust", "--approval-mode", mode}
	for _, path := range append(geminiUserPolicies(), d.scratchFile("policy.toml", d.policy())) {
		args = append(args, "--policy", path)
	}
	if d.Model != "" {
		args = append(args, "-m", d.Model)
	}
	return proc.Spec{Args: append(args, d.Args...), Stdin: noSlashCommand(d.Prompt), Stdout: io.MultiWriter(d.Raw, &d.lines)}
}

func (d *gemini) read(line []byte) {
	var e geminiEvent
	if !d.decodeEvent(line, &e) {
		return
	}
	d.started = true
	switch e.Type {
	case "init":
		d.followSession(e.Session)
	case "message":
		if e.Role == "assistant" { // The other is our own prompt.
			d.onMessage()
			if d.message = append(d.message, e.Content...); len(d.message) > 2*maxAnswer {
				d.message = d.message[len(d.message)-maxAnswer:]
			}
		}
	case "tool_use":
		d.onMessage()
		d.endMessage()
		d.calls[e.ToolID] = e
		d.act(d.action(e))
	case "tool_result":
		d.midTurn = false
		d.toolEnded(e)
		d.session.read()
	case "error":
		d.logTrouble(e.Message)
	case "result":
		d.result = &e
		d.concluded()
		// Thinking is paid for as output, but shows only in the total.
		d.settle(Usage{InputTokens: e.Stats.Input, CachedTokens: e.Stats.Cached, OutputTokens: max(e.Stats.Output, e.Stats.Total-e.Stats.Input)})
	}
}

func (d *gemini) onMessage() {
	if !d.midTurn {
		d.midTurn = true
		d.turn()
	}
}

func (d *gemini) endMessage() {
	if len(d.message) > 0 {
		d.lastText, d.message = string(d.message), nil
		d.logText(d.lastText)
	}
}

func (d *gemini) action(call geminiEvent) string {
	p := call.Parameters
	if call.Tool == geminiShell {
		return d.describe("Bash", p.Command)
	}
	return d.describe(call.Tool, cmp.Or(p.File, p.Pattern, p.Query, p.Name, p.Dir))
}

func (d *gemini) toolEnded(e geminiEvent) {
	call, ok := d.calls[e.ToolID]
	delete(d.calls, e.ToolID)
	d.logTrouble(e.Error.Message)
	// A tool that is denied outright is not registered, but neither is one that the model made up.
	withheld := e.Error.Type == "tool_not_registered" && geminiGuarded[call.Tool]
	outside := strings.HasPrefix(e.Error.Message, "Path not in workspace")
	switch {
	case !ok:
	case outside: // No approval mode lifts this.
		d.deny(Denial{Action: d.action(call)})
	case e.Error.Type != "policy_violation" && !withheld:
	case call.Tool == geminiShell:
		d.deny(Denial{Action: d.action(call), Flag: d.commandFlag(call.Parameters.Command)})
	default:
		d.deny(Denial{Action: d.action(call), Flag: d.levelFlag()})
	}
}
