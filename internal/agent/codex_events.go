package agent

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// codexReconnects is how often codex may find no network. It would try for ever.
const codexReconnects = 3

type codexEvent struct {
	Type    string
	Message string
	Item    codexItem
	Error   struct{ Message string }
	Usage   codexTokens
	Thread  string `json:"thread_id"`
}

type codexTokens struct {
	Input  int64 `json:"input_tokens"` // cached ones included
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (t codexTokens) usage() Usage {
	return Usage{InputTokens: t.Input, CachedTokens: t.Cached, OutputTokens: t.Output}
}

type codexItem struct {
	Type, Status         string
	Text, Message, Query string
	Server, Tool         string
	Command              string
	Output               string `json:"aggregated_output"`
	Changes              []struct{ Path string }
}

// codex lists no denials, so they are told from what a command that failed has printed.
// It may report nothing at all of one that its sandbox stops at once.
var (
	codexNoWrite   = regexp.MustCompile(`(?i)read-only file system|\bEROFS\b|operation not permitted`)
	codexNoNetwork = regexp.MustCompile(`(?i)(listen|connect|socket|bind)\b.*(EPERM|not permitted)|EAI_AGAIN|could not resolve host`)
)

func (d *codex) read(line []byte) {
	var e codexEvent
	if !d.decodeEvent(line, &e) {
		return
	}
	d.started = true
	switch e.Type {
	case "thread.started":
		d.followSession(e.Thread)
	case "item.started":
		d.reconnects = 0
		d.itemStarted(e.Item)
	case "item.completed":
		d.itemEnded(e.Item)
		d.session.read()
	case "error": // It is not fatal.
		d.logTrouble(e.Message)
		if strings.HasPrefix(e.Message, "Reconnecting") {
			d.reconnects++
		}
		if d.reconnects >= codexReconnects && strings.HasPrefix(e.Message, "Reconnecting... waiting for network") {
			d.stopEarly(Throttled, withDetail("codex cannot reach its API", e.Message))
		}
	case "turn.completed", "turn.failed":
		d.end = &e
		d.concluded()
		d.settle(e.Usage.usage())
	}
}

func (d *codex) itemStarted(item codexItem) {
	switch item.Type {
	case "command_execution":
		d.act(d.describe("Bash", item.script()))
	case "file_change":
		for _, change := range item.Changes {
			d.act(d.describe("Edit", change.Path))
		}
	case "mcp_tool_call":
		d.act(d.describe(item.Server, item.Tool))
	case "web_search":
		d.act(d.describe("WebSearch", item.Query))
	}
}

func (d *codex) itemEnded(item codexItem) {
	switch item.Type {
	case "error":
		d.logTrouble(item.Message)
	case "agent_message":
		d.reconnects, d.lastText = 0, item.Text
		d.logText(item.Text)
	case "command_execution":
		if item.Status != "completed" {
			d.commandFailed(item)
		}
		d.ranCommand = true
	}
}

func (d *codex) commandFailed(item codexItem) {
	d.logTrouble(item.Output)
	command := item.script()
	denial := Denial{Action: d.describe("Bash", command)}
	confined := d.ReadOnly || d.Permissions != All
	switch {
	case strings.Contains(item.Output, "remote-push-is-denied"):
	case !confined:
		return
	case !d.ranCommand && (strings.HasPrefix(item.Output, "bwrap: ") || strings.HasPrefix(item.Output, "sandbox-exec: ")):
		// Every command would fail, and codex would still report success.
		d.stopEarly(refusal("codex", item.Output, "its sandbox does not work here: allow user namespaces, or use --permissions all"))
		return
	case d.Permissions == Sandbox && !d.ReadOnly && codexNoNetwork.MatchString(item.Output):
		denial.Flag = "--permissions edits"
	case item.Status == "declined" || codexNoWrite.MatchString(item.Output):
		if d.commandFlag(command) != "" { // It is empty for what no flag should allow.
			denial.Flag = d.levelFlag()
		}
	default:
		return
	}
	d.deny(denial)
}

// script is the command without the `/bin/bash -lc` around it.
func (item codexItem) script() string {
	words, err := shell.Fields(item.Command, func(string) string { return "" })
	if err == nil && len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
		return words[2]
	}
	return item.Command
}
