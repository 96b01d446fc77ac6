package agent

import (
	"regexp"
	"slices"
	"strings"
)

// forbidden are denied at every level. All worktrees share one stash.
var forbidden = []string{"git push", "git stash"}

// harmless commands need no permission from any CLI, so are never why a line was denied.
var harmless = strings.Fields("cat cd cut echo false grep head ls printf pwd sort tail test tr true uniq wc")

// withSubcommands are programs whose name alone would allow far too much.
var withSubcommands = strings.Fields("bun bunx bundle cargo deno docker dotnet gh git go gradle kubectl make mvn npm npx pip pip3 pnpm poetry uv uvx yarn")

var (
	subcommand = regexp.MustCompile(`^[a-z@][\w@/:.-]*$`)
	assignment = regexp.MustCompile(`^\w+=`)
)

// commandFlag returns our flags that would let the model run a command line
// that it was denied, or "" if none should.
func (a attempt) commandFlag(command string) string {
	var flags []string
	for _, part := range shellParts(command) {
		words := strings.Fields(part.text)
		if isForbidden(words) || a.userDenies(words) {
			return ""
		}
		if len(words) == 0 || slices.Contains(harmless, words[0]) || a.allows(part.text) {
			continue
		}
		flag := "--allow-command '" + strings.ReplaceAll(oneLine(commandPrefix(words)), "'", `'\''`) + "'"
		if !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	if len(flags) == 0 || a.ReadOnly || a.Permissions == All {
		return a.levelFlag() // The line's form or its paths were the trouble.
	}
	return strings.Join(flags, " ")
}

// levelFlag is the flag for what no list of commands or hosts can allow.
func (a attempt) levelFlag() string {
	if a.ReadOnly || a.Permissions == All {
		return ""
	}
	return "--permissions all"
}

func (a attempt) allows(command string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(command+" ", prefix+" ") }
	return slices.ContainsFunc(a.Prefixes, starts) || slices.ContainsFunc(a.Allow, func(gate string) bool {
		return slices.ContainsFunc(shellParts(gate), func(p shellPart) bool { return starts(p.text) })
	})
}

// deniedCommands returns the user's deny rules for commands, as patterns in
// which * is any text. As for claude, "X *" matches a bare X too.
func (o Options) deniedCommands() (patterns []string) {
	for _, rule := range o.Deny {
		if rule == "Bash" {
			patterns = append(patterns, "*")
		} else if pattern, ok := strings.CutPrefix(rule, "Bash("); ok {
			pattern = unescapeClaudeRule(strings.TrimSuffix(pattern, ")"))
			if start, ok := strings.CutSuffix(pattern, ":*"); ok {
				pattern = start + " *"
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

var unescapeClaudeRule = strings.NewReplacer(`\\`, `\`, `\(`, `(`, `\)`, `)`).Replace

// patternRegex translates one of deniedCommands. anyText is the expression for its wildcard.
func patternRegex(pattern, anyText string) string {
	start, extensible := strings.CutSuffix(pattern, " *")
	expression := strings.ReplaceAll(regexp.QuoteMeta(start), `\*`, anyText)
	if extensible {
		expression += "(| " + anyText + ")"
	}
	return expression
}

func (a attempt) userDenies(words []string) bool {
	command := strings.Join(words[programIndex(words):], " ")
	return slices.ContainsFunc(a.deniedCommands(), func(pattern string) bool {
		matched, _ := regexp.MatchString("^"+patternRegex(pattern, ".*")+"$", command) // Its text is quoted.
		return matched
	})
}

// isForbidden sees through assignments and git's own options.
func isForbidden(words []string) bool {
	words = words[programIndex(words):]
	for i := 1; i < len(words); i++ {
		if words[i] == "-C" || words[i] == "-c" {
			i++
		} else if !strings.HasPrefix(words[i], "-") {
			return slices.Contains(forbidden, words[0]+" "+words[i])
		}
	}
	return false
}

// commandPrefix keeps leading assignments, which a rule must match too.
func commandPrefix(words []string) string {
	end := min(programIndex(words)+1, len(words))
	if end < len(words) && slices.Contains(withSubcommands, words[end-1]) && subcommand.MatchString(words[end]) {
		end++
	}
	return strings.Join(words[:end], " ")
}

func programIndex(words []string) int {
	i := 0
	for i < len(words) && assignment.MatchString(words[i]) {
		i++
	}
	return i
}
