package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	opencodeConfigVar = "OPENCODE_CONFIG_CONTENT"
	// opencodeAgent holds our rules. An agent's own come after the user's, whereas
	// general ones would be merged into the user's, and in their order.
	opencodeAgent = "ralph-fanout"
)

// An orderedObject is a JSON object whose order matters: the last rule that matches decides.
type orderedObject []member

type member struct {
	key   string
	value any
}

// set moves a key that is already there to the end.
func (o *orderedObject) set(value any, keys ...string) {
	for _, key := range keys {
		*o = append(slices.DeleteFunc(*o, func(m member) bool { return m.key == key }), member{key, value})
	}
}

func (o orderedObject) MarshalJSON() ([]byte, error) {
	var members []string
	for _, m := range o {
		key, _ := json.Marshal(m.key) // A string always can be.
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		// opencode expands {env:NAME} and {file:PATH} before it parses.
		members = append(members, strings.ReplaceAll(string(key), "{", `\u007b`)+":"+string(value))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// opencodeUserConfig is what the user already has in the variable that we need.
func opencodeUserConfig() (map[string]json.RawMessage, error) {
	var config map[string]json.RawMessage
	if content := os.Getenv(opencodeConfigVar); content != "" {
		if err := json.Unmarshal([]byte(content), &config); err != nil {
			return nil, fmt.Errorf("read %s: %w; make it a JSON object without comments, or unset it", opencodeConfigVar, err)
		}
	}
	return config, nil
}

// withMember sets one member of a JSON object, which may be missing.
func withMember(object map[string]json.RawMessage, value any, path ...string) map[string]json.RawMessage {
	if object == nil {
		object = map[string]json.RawMessage{}
	}
	if len(path) > 1 {
		var inner map[string]json.RawMessage
		_ = json.Unmarshal(object[path[0]], &inner) // There may be none.
		value = withMember(inner, value, path[1:]...)
	}
	object[path[0]], _ = json.Marshal(value) // Ours always can be.
	return object
}

func (d *opencode) config() string {
	config, _ := opencodeUserConfig() // Validate reports a broken one.
	config = withMember(config, orderedObject{{"mode", "primary"}, {"permission", d.permissions()}}, "agent", opencodeAgent)
	// Otherwise a question that nobody can answer ends the run.
	config = withMember(config, true, "experimental", "continue_loop_on_deny")
	config = withMember(config, false, "snapshot") // We take our own.
	data, _ := json.Marshal(config)
	return string(data)
}

func (d *opencode) permissions() orderedObject {
	denied := opencodeUserDenials(d.Dir)
	// keeping ends a tool's rules with the user's denials, which ours would otherwise override.
	keeping := func(tool string, rules orderedObject) member {
		rules.set("deny", denied[tool]...)
		return member{tool, rules}
	}
	if d.ReadOnly {
		secrets := orderedObject{{"*", "allow"}, {"*.env", "deny"}, {"*.env.*", "deny"}, {"*.env.example", "allow"}}
		return orderedObject{{"*", "deny"}, keeping("read", secrets), {"glob", "allow"}, {"grep", "allow"}, {"list", "allow"}}
	}
	// A subagent would not be bound by these rules.
	rules := orderedObject{keeping("edit", orderedObject{{"*", "allow"}}), keeping("bash", d.commandRules()), {"task", "deny"}}
	if d.Permissions == All {
		return append(rules, keeping("external_directory", orderedObject{{"*", "allow"}}))
	}
	rules.set("deny", "external_directory", "webfetch", "websearch", "codesearch")
	return rules
}

// opencodeUserDenials returns, by tool, the patterns that the user's settings for the project in
// dir deny or ask about. A rule for all of a tool is their default, which --permissions replaces.
func opencodeUserDenials(dir string) map[string][]string {
	var contents []string
	global := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "opencode")
	for _, path := range []string{
		filepath.Join(global, "opencode.json"), filepath.Join(global, "opencode.jsonc"), os.Getenv("OPENCODE_CONFIG"),
		filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"),
		filepath.Join(dir, ".opencode", "opencode.json"), filepath.Join(dir, ".opencode", "opencode.jsonc"),
	} {
		content, _ := text.ReadFile(path) // Most are absent, and opencode reports a broken one itself.
		contents = append(contents, content)
	}
	denied := map[string][]string{}
	for _, content := range append(contents, os.Getenv(opencodeConfigVar)) {
		var config struct{ Permission map[string]map[string]string }
		plain, _ := hujson.Standardize([]byte(content + "\n"))
		_ = json.Unmarshal(plain, &config) // It skips a rule for all of a tool, which is a string.
		for tool, rules := range config.Permission {
			for _, pattern := range slices.Sorted(maps.Keys(rules)) {
				if pattern != "*" && rules[pattern] != "allow" {
					denied[tool] = append(denied[tool], pattern)
				}
			}
		}
	}
	return denied
}

// commandRules are matched against each simple command, with its redirections.
// "X *" matches a bare X too.
func (d *opencode) commandRules() orderedObject {
	rules := orderedObject{{"*", "allow"}}
	if d.Permissions != All {
		rules = d.editsRules()
	}
	for _, command := range forbidden {
		rules.set("deny", command+" *", "*=* "+command+" *", strings.Replace(command, " ", " -* ", 1)+" *")
	}
	for _, pattern := range d.deniedCommands() {
		rules.set("deny", pattern, "*=* "+pattern)
	}
	return rules
}

func (d *opencode) editsRules() orderedObject {
	prefixes, exact := d.permitted()
	// opencode checks the paths of these against external_directory.
	prefixes = append(prefixes, fileCommands...)
	// An environment variable has the same limit as an argument. A wildcard
	// cannot be escaped, but ? matches a star and little else.
	room := maxRuleBytes - 3*jsonSize(d.Deny)
	rules := orderedObject{{"*", "deny"}}
	allow := func(commands []string, suffix string) {
		for _, command := range commands {
			pattern := strings.ReplaceAll(command, "*", "?") + suffix
			if size := len(pattern) + len(`"":"allow",`) + 5*strings.Count(pattern, "&") + 5*strings.Count(pattern, ">"); size <= room {
				room -= size
				rules.set("allow", pattern)
			}
		}
	}
	allow(prefixes, " *")
	// It does not check where a redirection writes.
	rules.set("deny", "*>*")
	for _, suffix := range []string{" 2>&1", " * 2>&1", " * 2>/dev/null"} {
		allow(prefixes, suffix)
	}
	rules.set("deny", "*>*>*", "git *--output*")
	allow(exact, "")
	return rules
}
