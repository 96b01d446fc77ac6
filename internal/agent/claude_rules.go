package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A claudeFile holds what we use of one of claude's settings files.
type claudeFile struct {
	Permissions           struct{ Allow, Deny, Ask []string }
	DisableAllHooks       *bool
	AllowManagedHooksOnly bool
}

// claudeFiles are the settings that claude reads when it works in dir. A later one beats an earlier.
func claudeFiles(dir string) []string {
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	return []string{
		filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(os.Getenv("HOME"), ".claude")), "settings.json"),
		filepath.Join(dir, ".claude", "settings.json"),
		filepath.Join(managed, "managed-settings.json"),
	}
}

// UserRules returns the rules in the claude settings of the checkout at root. A worktree
// lacks those that are not committed, and claude ignores allow rules there, since nobody
// has told it to trust the folder. An ask rule is a denial: nobody would answer.
func UserRules(root string) (allow, deny []string, err error) {
	for _, name := range []string{"settings.json", "settings.local.json"} {
		var file claudeFile
		if err := readSettings(filepath.Join(root, ".claude", name), &file); err != nil {
			return nil, nil, err
		}
		rules := file.Permissions
		allow, deny = appendNew(allow, rules.Allow...), appendNew(deny, slices.Concat(rules.Deny, rules.Ask)...)
	}
	return allow, deny, nil
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// denyRules are ours and the user's.
func (c *claude) denyRules() []string {
	rules := slices.Clone(c.Deny)
	if c.Permissions == All {
		// Our hook would answer yes to the ask rules that claude finds by itself.
		for _, path := range claudeFiles(c.Dir) {
			var file claudeFile
			_ = readSettings(path, &file) // claude ignores a broken one too.
			rules = appendNew(rules, file.Permissions.Ask...)
		}
	}
	// A path with one leading slash starts at a settings file's project, and --settings has none.
	root := escapeClaudeRule(escapeIgnorePattern(c.Dir))
	for i, rule := range rules {
		if m := claudeProjectPath.FindStringSubmatch(rule); m != nil {
			rules[i] = m[1] + "(/" + root + m[2]
		}
	}
	return appendNew(claudeDenyRules(), rules...)
}

var (
	claudeProjectPath   = regexp.MustCompile(`^(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((/[^/].*)`)
	escapeIgnorePattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
)

// claudeDenyRules hold at every level, and against the user's own rules.
func claudeDenyRules() []string {
	var rules []string
	for _, command := range forbidden {
		rules = append(rules, claudePrefixRule(command))
		for _, option := range []string{"-C", "-c"} {
			pattern := strings.Replace(command, " ", " "+option+" * ", 1)
			rules = append(rules, "Bash("+pattern+")", "Bash("+pattern+" *)")
		}
	}
	return rules
}

func claudePrefixRule(prefix string) string {
	return "Bash(" + escapeClaudeRule(escapeClaudePattern(strings.TrimSpace(prefix))) + " *)"
}

var (
	// A rule is unescaped twice: when it is parsed, and when a pattern with a
	// wildcard is matched.
	escapeClaudeRule    = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`).Replace
	escapeClaudePattern = strings.NewReplacer(`\`, `\\`, `*`, `\*`).Replace
)

// claudeRules returns rules for each part of each command, since claude checks
// the parts one by one.
func claudeRules(commands []string) []string {
	var rules []string
	add := func(pattern string) {
		if rule := "Bash(" + escapeClaudeRule(pattern) + ")"; !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	for _, command := range commands {
		// claude will not take apart a command that it finds too intricate, and
		// then accepts only a rule for the very text.
		if strings.ContainsAny(command, "$`") {
			add(command)
		}
		for _, part := range shellParts(command) {
			if part.extensible {
				add(escapeClaudePattern(part.text) + " *")
			} else {
				add(part.text)
			}
		}
	}
	return rules
}
