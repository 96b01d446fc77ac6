package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ampRejection lets the model carry on, where a rejection without a message ends its run.
const ampRejection = "ralph-fanout does not permit this"

// ampArguments are those that neither start another command nor redirect.
const ampArguments = "( [^;&|<>$`\\n]*)?( 2>&1)?"

// ampLineBreak matches text of several lines, in which ^ and $ would match at each.
const ampLineBreak = "/[\\n\\r\u2028\u2029]/"

var (
	ampReadTools = []string{"Read", "Grep", "Glob", "glob", "finder"}
	// ampWorkTools are the others that Edits allows, whatever their arguments. A subagent has the same rules.
	ampWorkTools = []string{"Task", "oracle", "skill", "get_diagnostics", "view_media", "todo_read", "todo_write",
		"shell_command_status", "shell_command_kill", "mcp__*", "read_mcp_resource"}
	ampFileTools = []string{"edit_file", "create_file", "delete_file"}
	// ampShells are the tools that run commands, each with its argument.
	ampShells = map[string]string{"Bash": "cmd", "shell_command": "command", "async_shell_command": "command"}
)

// An ampRule is an entry of amp.permissions. The first that matches decides.
type ampRule struct {
	Tool    string              `json:"tool"`
	Matches map[string][]string `json:"matches,omitempty"`
	Action  string              `json:"action"`
	Message string              `json:"message,omitempty"`
}

// ampUserSettings are needed because our file replaces the user's, which names their MCP servers.
func ampUserSettings() (map[string]json.RawMessage, error) {
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	return readAmpSettings(cmp.Or(os.Getenv("AMP_SETTINGS_FILE"), filepath.Join(config, "amp", "settings.json")))
}

// readAmpSettings reads path, or else its twin that ends in .jsonc.
func readAmpSettings(path string) (settings map[string]json.RawMessage, err error) {
	if err = readCommentedSettings(path, &settings); err == nil && settings == nil {
		err = readCommentedSettings(path+"c", &settings)
	}
	return settings, err
}

func (d *amp) settings() []byte {
	settings, _ := ampUserSettings() // Validate reports a broken file.
	// The project's denials must come before our allow rules too. amp could not use broken ones.
	project, _ := readAmpSettings(filepath.Join(d.Dir, ".amp", "settings.json"))
	var own []json.RawMessage
	for _, file := range []map[string]json.RawMessage{project, settings} {
		var rules []json.RawMessage
		_ = json.Unmarshal(file["amp.permissions"], &rules) // There may be none.
		own = append(own, rules...)
	}
	settings = withMember(settings, d.rules(own), "amp.permissions")
	settings["amp.dangerouslyAllowAll"] = json.RawMessage("false") // It would lift our rejections.
	settings["amp.updates.mode"] = json.RawMessage(`"disabled"`)
	data, _ := json.Marshal(settings) // Each value is valid JSON.
	return data
}

// rules puts the user's own denials among ours, and leaves nothing to be
// asked, since nobody would answer.
func (d *amp) rules(own []json.RawMessage) []json.RawMessage {
	var rules []json.RawMessage
	add := func(action, tool, argument string, patterns ...string) {
		rule := ampRule{Tool: tool, Action: action}
		if argument != "" {
			rule.Matches = map[string][]string{argument: patterns}
		}
		if action == "reject" {
			rule.Message = ampRejection
		}
		data, _ := json.Marshal(rule)
		rules = append(rules, data)
	}
	commands := func(action string, patterns ...string) {
		for _, tool := range slices.Sorted(maps.Keys(ampShells)) {
			add(action, tool, ampShells[tool], patterns...)
		}
	}
	commands("reject", d.deniedPatterns()...)
	rules = append(rules, d.ownDenials(own)...)
	if d.Permissions == All && !d.ReadOnly {
		add("allow", "*", "")
		return rules
	}
	tools := ampReadTools
	if !d.ReadOnly {
		tools = slices.Concat(tools, ampWorkTools)
		commands("reject", ampLineBreak, `/^git .*--output/`)
		commands("allow", d.commandPatterns()...)
		for _, tool := range ampFileTools {
			add("reject", tool, "path", ampLineBreak, "*/../*")
			add("allow", tool, "path", ampExactly(d.Dir+"/", ".*"))
		}
		// A patch names each file on a line of its own.
		const header = `/^\s*\*\*\* (\w+ File|Move to):\s*`
		add("reject", "apply_patch", "patchText", header+`(.*/)?\.\./`+"/", header+`(?!`+regexp.QuoteMeta(d.Dir)+`/)[/~]/`)
		add("allow", "apply_patch", "patchText", header+"/")
	}
	for _, tool := range tools {
		add("allow", tool, "")
	}
	add("reject", "*", "")
	return rules
}

// ownDenials returns the user's rules that reject or ask, as rejections. To ask about
// every command or edit is their default, which --permissions replaces.
func (d *amp) ownDenials(own []json.RawMessage) (denials []json.RawMessage) {
	for _, data := range own {
		var rule ampRule
		var members map[string]json.RawMessage
		_, _ = json.Unmarshal(data, &rule), json.Unmarshal(data, &members) // Its matches may have any shape.
		isDefault := members["matches"] == nil && (rule.Tool == "*" || ampShells[rule.Tool] != "" || slices.Contains(ampFileTools, rule.Tool))
		if rule.Action == "reject" || rule.Action == "ask" && !isDefault {
			data, _ = json.Marshal(withMember(withMember(members, "reject", "action"), cmp.Or(rule.Message, ampRejection), "message"))
			denials = append(denials, data)
		} else if rule.Action == "delegate" && !d.ReadOnly { // Their program may reject, but may also allow a write.
			denials = append(denials, data)
		}
	}
	return denials
}

// deniedPatterns match any part of a command line.
func (d *amp) deniedPatterns() []string {
	var patterns []string
	for _, command := range forbidden {
		patterns = append(patterns, `/\b`+strings.Replace(command, " ", `\s+(-[Cc]\s+\S+\s+)*`, 1)+`\b/`)
	}
	for _, pattern := range d.deniedCommands() {
		patterns = append(patterns, `/(^|[;&|(])\s*(\w+=\S*\s+)*`+patternRegex(pattern, ".*")+`\s*($|[;&|)])/`)
	}
	return patterns
}

func (d *amp) commandPatterns() []string {
	var patterns []string
	prefixes, exact := d.permitted()
	for _, command := range exact {
		patterns = append(patterns, ampExactly(command, ""))
	}
	for _, prefix := range prefixes {
		patterns = append(patterns, ampExactly(prefix, ampArguments))
	}
	return patterns
}

// ampExactly is the pattern for the text start followed by the expression rest.
func ampExactly(start, rest string) string {
	return "/^" + regexp.QuoteMeta(start) + rest + "$/"
}
