package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// claudeEvent holds the fields that we use of every type of event. amp's
// stream has the same shape.
type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`

	// assistant, user
	Message struct {
		ID      string        `json:"id"`
		Content []claudeBlock `json:"content"`
		Usage   claudeTokens  `json:"usage"`
	} `json:"message"`
	Error string `json:"error"` // also api_retry, and amp's result

	// stream_event
	Event struct {
		Usage claudeTokens `json:"usage"`
	} `json:"event"`

	PermissionMode string       `json:"permissionMode"`      // init
	Version        string       `json:"claude_code_version"` // init
	ErrorStatus    int          `json:"error_status"`        // api_retry
	ToolUseID      string       `json:"tool_use_id"`         // permission_denied
	Limits         claudeLimits `json:"rate_limit_info"`     // rate_limit_event

	// result
	IsError        bool     `json:"is_error"`
	Result         string   `json:"result"`
	Errors         []string `json:"errors"`
	TerminalReason string   `json:"terminal_reason"`
	APIError       string   `json:"api_error"`
	APIErrorStatus int      `json:"api_error_status"`
	CostUSD        *float64 `json:"total_cost_usd"`
	Models         map[string]struct {
		Input      int64 `json:"inputTokens"`
		CacheRead  int64 `json:"cacheReadInputTokens"`
		CacheWrite int64 `json:"cacheCreationInputTokens"`
		Output     int64 `json:"outputTokens"`
	} `json:"modelUsage"`
	Denials []struct {
		Tool  string      `json:"tool_name"`
		Input claudeInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t claudeTokens) addTo(u *Usage) {
	u.InputTokens += t.Input + t.CacheRead + t.CacheWrite
	u.CachedTokens += t.CacheRead
	u.OutputTokens += t.Output
}

type claudeBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`

	// tool_use
	ID    string      `json:"id"`
	Name  string      `json:"name"`
	Input claudeInput `json:"input"`

	// tool_result
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   string `json:"content"`
}

type claudeInput struct {
	Command  string `json:"command"`
	FilePath string `json:"file_path"`
	Pattern  string `json:"pattern"`
	URL      string `json:"url"`
	Skill    string `json:"skill"`
	Cmd      string `json:"cmd"`  // amp
	Path     string `json:"path"` // amp
}

func (in claudeInput) subject() string {
	return cmp.Or(in.Command, in.Cmd, in.FilePath, in.Pattern, in.Path, in.URL, in.Skill)
}

// narrateBlock logs a part of the model's message, or a tool's failure.
func (a attempt) narrateBlock(block claudeBlock) {
	switch {
	case block.Type == "text":
		a.logText(block.Text)
	case block.Type == "tool_use":
		a.act(a.describe(block.Name, block.Input.subject()))
	case block.IsError:
		a.logTrouble(block.Content)
	}
}

// read takes in one line of claude's output.
func (c *claude) read(line []byte) {
	var e claudeEvent
	decoded := c.decodeEvent(line, &e)
	if e.Type != "stream_event" { // A part of a message only shows that claude is at work; the whole follows.
		fmt.Fprintf(c.Raw, "%s\n", line)
	}
	if !decoded {
		return
	}
	c.started = true
	switch e.Type {
	case "assistant":
		c.onMessage(e)
	case "user":
		for _, block := range e.Message.Content {
			c.narrateBlock(block) // Its text is the Stop hook's.
			c.noteBlockedHosts(block)
			delete(c.calls, block.ToolUseID)
		}
	case "stream_event":
		c.countOutput(e.Event.Usage.Output)
	case "system":
		c.onSystemEvent(e)
	case "rate_limit_event":
		c.limited(e.Limits)
	case "result":
		c.ended(e)
	}
}

func (c *claude) onMessage(e claudeEvent) {
	if c.apiError = e.Error; e.Error == "" {
		c.answered, c.retries, c.unauthorized = true, 0, 0
		c.result = nil // An earlier one was not the end.
		c.reopened()
	}
	for _, block := range e.Message.Content {
		c.narrateBlock(block)
		if block.Type == "tool_use" {
			c.calls[block.ID] = block
			c.delegated = c.delegated || block.Name == "Task" || block.Name == "Agent"
		} else if block.Type == "text" && e.Error == "" {
			c.lastText = block.Text
		}
	}
	// Each block of a message repeats its usage, and the blocks of subagents come in any order.
	if !c.counted[e.Message.ID] {
		c.counted[e.Message.ID] = true
		c.lastOutput = e.Message.Usage.Output
		e.Message.Usage.addTo(&c.totals)
		c.used(c.totals)
	}
}

// countOutput takes the true output of the latest message, which comes after its blocks. They have the count at its start.
func (c *claude) countOutput(tokens int64) {
	if tokens > c.lastOutput {
		c.totals.OutputTokens += tokens - c.lastOutput
		c.lastOutput = tokens
		c.used(c.totals)
	}
}

func (c *claude) onSystemEvent(e claudeEvent) {
	switch e.Subtype {
	case "init":
		if err := checkClaudeVersion(e.Version); err != nil {
			c.stopEarly(Refused, err.Error())
		}
		// Without auto mode it would go on, and be denied every edit.
		if c.mode() == "auto" && e.PermissionMode != "" && e.PermissionMode != "auto" {
			c.stopEarly(refusal("claude", "auto mode is not available for this model or account", "use another --model or --permissions"))
		}
	case "api_retry":
		c.retried(e)
	case "model_fallback":
		c.retries = 0
	case "permission_denied": // The result lists these too, but may never come.
		if call, ok := c.calls[e.ToolUseID]; ok {
			c.denied(call.Name, call.Input)
		}
	}
}

func (c *claude) ended(e claudeEvent) {
	c.result = &e
	c.concluded()
	c.betweenCalls = e.TerminalReason == "aborted_tools" && !c.delegated
	if len(e.Models) > 0 {
		c.totals.InputTokens, c.totals.CachedTokens, c.totals.OutputTokens = 0, 0, 0
		for _, tokens := range e.Models {
			claudeTokens(tokens).addTo(&c.totals)
		}
	}
	c.totals.CostUSD = cmp.Or(e.CostUSD, c.totals.CostUSD)
	c.used(c.totals)
	for _, denial := range e.Denials {
		c.denied(denial.Tool, denial.Input)
	}
}

func (c *claude) denied(tool string, in claudeInput) {
	flag := c.levelFlag()
	if tool == "Bash" {
		flag = c.commandFlag(in.Command)
	}
	c.deny(Denial{Action: c.describe(tool, in.subject()), Flag: flag})
}

var claudeBlockedHost = regexp.MustCompile(`(?m)^deny network-outbound ([\w.-]+):\d+`)

// noteBlockedHosts reads the note that the sandbox appends to a command's
// output. No event tells of these denials.
func (c *claude) noteBlockedHosts(block claudeBlock) {
	_, note, found := strings.Cut(block.Content, "<sandbox_violations>")
	if !found || !c.sandboxed() {
		return
	}
	for _, match := range claudeBlockedHost.FindAllStringSubmatch(note, maxDenied) {
		host := oneLine(match[1])
		c.deny(Denial{Action: "Connect to " + host, Flag: "--allow-domain " + host})
	}
}
