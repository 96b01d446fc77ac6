package agent

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// The priorities of our rules. The user's own share their tier, and so come
// between geminiGates and geminiReadOnly.
const (
	geminiFiles = iota
	geminiEscapes
	geminiPrefixes
	geminiWrites
	geminiGates
	geminiReadOnly = 998
	geminiHighest  = 999
)

var (
	geminiReadTools = []string{"read_file", "read_many_files", "list_directory", "glob", "grep_search"}
	geminiGuarded   = map[string]bool{geminiShell: true, "write_file": true, "replace": true, "web_fetch": true, "google_web_search": true}
)

// gemini has no tool that moves or removes a file, and does not check a
// command's paths. These allow plain paths, and deny those that leave the folder.
const (
	geminiFileCommand = `(mkdir|touch|cp|mv|rm) [\w@+\[\]()./' -]+("| &&)`
	geminiFileEscape  = `(mkdir|touch|cp|mv|rm)(| [^&"]*)( '*/| '*-[^ ]*/|\.['\[]*\.)`
)

// A geminiRule's CommandRegex is matched against JSON, from just inside the
// command's opening quote. gemini drops a rule that repeats a group.
type geminiRule struct {
	Tool         string   `toml:"toolName"`
	Prefixes     []string `toml:"commandPrefix,omitempty"`
	CommandRegex string   `toml:"commandRegex,omitempty"`
	Redirection  bool     `toml:"allowRedirection,omitempty"`
	Decision     string   `toml:"decision"`
	Priority     int      `toml:"priority"`
}

func (d *gemini) policy() []byte {
	data, _ := toml.Marshal(struct { // It holds only strings and numbers.
		Rules []geminiRule `toml:"rule"`
	}{d.rules()})
	return data
}

func (d *gemini) rules() []geminiRule {
	var rules []geminiRule
	tools := func(decision string, priority int, names ...string) {
		for _, name := range names {
			rules = append(rules, geminiRule{Tool: name, Decision: decision, Priority: priority})
		}
	}
	command := func(decision string, priority int, pattern string) {
		rules = append(rules, geminiRule{
			Tool: geminiShell, CommandRegex: pattern, Redirection: priority == geminiGates, Decision: decision, Priority: priority,
		})
	}
	if d.ReadOnly {
		tools("allow", geminiHighest, geminiReadTools...)
		tools("deny", geminiReadOnly, "*")
		return rules
	}
	for _, denied := range forbidden {
		command("deny", geminiHighest, `(|\w+=[^\x00]* )`+strings.Replace(denied, " ", ` +(|-[^\x00]* )`, 1)+`[ "]`)
	}
	for _, pattern := range d.deniedCommands() {
		command("deny", geminiHighest, `(|\w+=[^\x00]* )`+patternRegex(strings.TrimSuffix(geminiQuoted(pattern), `"`), `[^\x00]*`)+`"`)
	}
	if d.Permissions == All {
		return rules
	}
	tools("allow", geminiPrefixes, "activate_skill", "mcp_*")
	tools("deny", geminiPrefixes, "web_fetch", "google_web_search")
	command("allow", geminiFiles, geminiFileCommand)
	command("deny", geminiEscapes, geminiFileEscape)
	// 2>&1 is the only redirection left, since nothing checks where the others write.
	command("deny", geminiWrites, `[^\x00]*>([^&]|&[^12])|git [^\x00]*--output`)
	prefixes, exact := d.permitted()
	for _, line := range exact {
		command("allow", geminiGates, regexp.QuoteMeta(geminiQuoted(line)))
	}
	return append(rules, geminiRule{Tool: geminiShell, Prefixes: prefixes, Redirection: true, Decision: "allow", Priority: geminiPrefixes})
}

// geminiQuoted is a command as JSON, without the opening quote.
func geminiQuoted(command string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(command) // A string always can be.
	return strings.TrimSpace(quoted.String())[1:]
}

// geminiUserPolicies are those that gemini would load if --policy did not replace them.
func geminiUserPolicies() []string {
	dir := geminiHome()
	var settings struct{ PolicyPaths []string }
	_ = readCommentedSettings(filepath.Join(dir, "settings.json"), &settings) // gemini reports a broken file itself.
	return slices.Concat(settings.PolicyPaths, []string{filepath.Join(dir, "policies")})
}
