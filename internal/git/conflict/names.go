package conflict

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// redefines reports whether joined defines a top-level name more often than either side does.
// Many languages let the later definition win in silence, so no gate need notice.
func redefines(file, joined, ours, theirs string) bool {
	a, b := definitions(file, ours), definitions(file, theirs)
	for name, n := range definitions(file, joined) {
		if n > max(a[name], b[name]) {
			return true
		}
	}
	return false
}

const identifier = `([\pL_$][\pL\pN_$]*)`

// declarations match a line that defines a name, which their groups spell. The first match counts.
// They serve all languages: a wrong match only leaves a conflict to the agent.
var declarations = []*regexp.Regexp{
	regexp.MustCompile(`^func \((?:\w+ )?\*?(\w+)[^)]*\) (\w+)`),        // a Go method
	regexp.MustCompile(`^(?:[\w:<>\[\],]+[ *&]+)+([\w:]+)\([^;]*[){]$`), // a function of C or Java
	regexp.MustCompile(`^(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async|unsafe|extern|open|data|sealed|local|const|mut)\s+)*` +
		`(?:defp?|class|func|function|fn|fun|sub|type|interface|enum|struct|trait|union|const|static|let|var|val|module|defmodule|mod|namespace|object|record|message|service|model|export|#define)` +
		`[\s*]+(?:self\.|mut )?` + identifier + `\s*(?:[^\pL\s]|$|(?:struct|interface|extends|implements|do)\b)`),
	regexp.MustCompile(`^(?:type|var|const|#define) ` + identifier),
	regexp.MustCompile(`(?i)^create\s+(?:or\s+replace\s+|unique\s+)?(?:table|view|index|function|type|trigger)\s+(?:if\s+not\s+exists\s+)?([^\s(]+)`),
	regexp.MustCompile(`^["']?([\pL_$/@][\pL\pN_$./@{}-]*)["']?\s*(?:[:?]?=(?:[^=]|$)|:(?:[^:]|$))`), // a variable, a key or a target
	regexp.MustCompile(`^` + identifier + `\(\)\s*\{`),                                               // a shell function
}

var (
	imports = regexp.MustCompile(`(?m)^(?:from \S+ import|import(?: type)?) +(\([^)]*\)|(?:\w+, *)?\{[^}]*\}|.*)`)
	// imported finds what one item of an import's list is called: the last word before any source.
	imported = regexp.MustCompile(`([\pL_$][\pL\pN_$.]*)[\s;]*(?:\sfrom\s.*|\s["].*)?$`)
	comment  = regexp.MustCompile(`(?m)\s(?:#|//).*$`)
	table    = regexp.MustCompile(`^\[\[?[^\[\]]+\]\]?$`)

	prose = []string{".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc"}
	// repeatable words look like names, and may come any number of times.
	repeatable = []string{"_", "init", "try", "else", "except", "finally", "default", "if", "for", "while", "switch"}
)

// definitions counts the top-level names of a file.
func definitions(file, content string) map[string]int {
	extension := strings.ToLower(path.Ext(file))
	if slices.Contains(prose, extension) {
		return nil
	}
	content = strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\r", "")
	names, within := map[string]int{}, ""
	for line := range strings.Lines(content) {
		switch line = strings.TrimRight(line, " \t\n"); {
		case line == "" || line[0] == ' ' || line[0] == '\t':
		case table.MatchString(line) && slices.Contains([]string{".toml", ".ini", ".cfg"}, extension):
			if within = line; !strings.HasPrefix(line, "[[") {
				names[line]++
			}
		case !strings.HasPrefix(within, "[["): // each item of a list of tables has the same keys
			if name := declared(line); name != "" && (!slices.Contains(repeatable, name) || name == "init" && extension != ".go") {
				names[within+name]++
			}
		}
	}
	for _, list := range imports.FindAllStringSubmatch(content, -1) {
		for item := range strings.FieldsFuncSeq(comment.ReplaceAllString(list[1], ""), func(r rune) bool { return strings.ContainsRune(",(){}\n", r) }) {
			if name := imported.FindStringSubmatch(item); name != nil && name[1] != "_" {
				names[name[1]]++
			}
		}
	}
	return names
}

func declared(line string) string {
	for _, declaration := range declarations {
		if groups := declaration.FindStringSubmatch(line); groups != nil {
			return strings.Join(groups[1:], ".")
		}
	}
	return ""
}
