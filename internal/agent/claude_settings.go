package agent

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// maxRuleBytes keeps the settings under Linux's 128 KiB for one argument. A
// gate that does not fit is only denied to the agent; we still run it.
const maxRuleBytes = 100 << 10

// claudeApprove is a hook that permits a use of a tool. Deny rules still beat it.
const claudeApprove = `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`

// claudeAnswerYes is a hook that answers what claude still asks after claudeApprove: whether
// it may write a file that configures a tool, such as .npmrc.
const claudeAnswerYes = `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`

type claudeSettings struct {
	Permissions struct {
		Allow []string `json:"allow,omitempty"`
		Deny  []string `json:"deny"`
	} `json:"permissions"`
	Hooks struct {
		PreToolUse        []claudeHooks `json:"PreToolUse,omitempty"`
		PermissionRequest []claudeHooks `json:"PermissionRequest,omitempty"`
		Stop              []claudeHooks `json:"Stop,omitempty"`
	} `json:"hooks,omitzero"`
	Sandbox *claudeSandbox `json:"sandbox,omitempty"`
}

type claudeHooks struct {
	Matcher string       `json:"matcher,omitempty"`
	Hooks   []claudeHook `json:"hooks"`
}

type claudeHook struct {
	Type    string  `json:"type"`
	Command string  `json:"command"`
	Seconds float64 `json:"timeout,omitempty"`
}

func claudeHookFor(matcher, command string, seconds float64) []claudeHooks {
	return []claudeHooks{{matcher, []claudeHook{{"command", command, seconds}}}}
}

// mode is never bypassPermissions, which claude refuses to root.
func (c *claude) mode() string {
	if c.Permissions == Auto && !c.ReadOnly {
		return "auto"
	}
	return "acceptEdits"
}

// tools leaves out those that schedule work, switch worktrees or wait for a person.
// Task starts a subagent, which has the same tools and rules.
func (c *claude) tools() string {
	if c.ReadOnly {
		return "Read,Glob,Grep"
	}
	tools := "Bash,Read,Edit,Write,Glob,Grep,Skill,Task"
	for _, tool := range []string{"NotebookEdit", "WebFetch", "WebSearch"} {
		named := slices.ContainsFunc(c.Rules, func(rule string) bool { return strings.HasPrefix(rule, tool) })
		if named || c.Permissions == Auto || c.Permissions == All {
			tools += "," + tool
		}
	}
	return tools
}

// settings returns the value of --settings. The rules go here and not in
// --allowedTools, which splits at commas.
func (c *claude) settings() string {
	var s claudeSettings
	s.Permissions.Deny = c.denyRules()
	if !c.ReadOnly {
		s.Permissions.Allow = c.allowRules()
		switch c.Permissions {
		case All:
			s.Hooks.PreToolUse = claudeHookFor("*", claudeApprove, 0)
			s.Hooks.PermissionRequest = claudeHookFor("*", claudeAnswerYes, 0)
		case Edits, Sandbox:
			// An allow rule would have to name each server.
			s.Hooks.PreToolUse = claudeHookFor("^mcp__", claudeApprove, 0)
		case Auto: // It judges each use for itself.
		}
	}
	if c.sandboxed() {
		s.Sandbox = newClaudeSandbox(c.Domains, c.Writable)
	}
	if c.StopHook != "" {
		s.Hooks.Stop = claudeHookFor("", c.StopHook, math.Ceil(c.commandTimeout().Seconds()))
	}
	data, _ := json.Marshal(s) // These types always marshal.
	return string(data)
}

// allowRules has none for reading git: claude permits that by itself, and
// unlike `git diff *` its own check refuses flags that write.
func (c *claude) allowRules() []string {
	wanted := append(claudeRules(c.Allow), "Skill")
	if c.Permissions == All {
		wanted = append(wanted, "Bash", "Read", "Edit", "Write", "WebFetch", "WebSearch")
	}
	for _, prefix := range c.Prefixes {
		wanted = append(wanted, claudePrefixRule(prefix))
	}
	var rules []string
	room := maxRuleBytes - jsonSize(c.denyRules())
	for _, rule := range append(wanted, c.Rules...) {
		if quoted, _ := json.Marshal(rule); len(quoted) < room && !slices.Contains(rules, rule) {
			room -= len(quoted) + 1
			rules = append(rules, rule)
		}
	}
	return rules
}

func jsonSize(rules []string) int {
	data, _ := json.Marshal(rules) // Strings always can be.
	return len(data)
}
