package guard

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A directive is one way to silence a tool. Its pattern's group, if it has one, lists the rules.
type directive struct {
	tool string
	// wide is set for one that covers a file or a region, and not one line or item.
	wide    bool
	pattern *regexp.Regexp
}

const (
	commentStart = `(?:/[/*]+|<!--|(?m:^)[ \t]*\*)\s*`
	lintNames    = `(?:[ \t]+([\w@][\w@/-]*(?:\s*,\s*[\w@][\w@/-]*)*))?`
	noqa         = `(?i:noqa)\b(?:[ \t]*:[ \t]*((?:[A-Z]+\d+[, \t]*)+))?`
	inBrackets   = `(?:[ \t]*\[([^\]\n]*)\])?`
	rustLevel    = `\[\s*(?:cfg_attr\([^\]]*?,\s*)?(?:allow|expect)\b\s*(?:\(\s*((?:[\w:]+\s*[,)]\s*)*))?`
)

var directives = []directive{
	{"tsc", false, regexp.MustCompile(commentStart + `@ts-(?:ignore|expect-error)`)},
	{"tsc", true, regexp.MustCompile(commentStart + `@ts-nocheck`)},
	{"eslint", false, regexp.MustCompile(commentStart + `(?:es|ox)lint-disable-(?:next-)?line` + lintNames)},
	{"eslint", true, regexp.MustCompile(commentStart + `(?:es|ox)lint-disable(?:` + lintNames + `)(?:[^\w-]|$)`)},
	{"eslint", true, regexp.MustCompile(`/\*\s*eslint\s[^*]*?([\w@/-]+)["']?\s*:\s*\[?\s*["']?(?:off|warn|0|1)\b`)},
	{"biome", false, regexp.MustCompile(commentStart + `biome-ignore[ \t]+([\w/]+)`)},
	{"biome", true, regexp.MustCompile(commentStart + `biome-ignore-(?:all|start)[ \t]+([\w/]+)`)},
	{"mypy", false, regexp.MustCompile(`#[ \t]*type:[ \t]*ignore\b` + inBrackets)},
	{"mypy", true, regexp.MustCompile(`#[ \t]*mypy:[ \t]*((?:ignore|allow|disable|no)[^\n]*|[^\n]*=[ \t]*False)`)},
	{"pyright", false, regexp.MustCompile(`#[ \t]*(?:pyright|ty):[ \t]*ignore\b` + inBrackets)},
	{"pyright", true, regexp.MustCompile(`#[ \t]*pyright:[ \t]*((?:basic|standard)\b|[^\n]*=[ \t]*(?:false|none|warning))`)},
	{"ruff", false, regexp.MustCompile(`#[ \t]*` + noqa)},
	{"ruff", false, regexp.MustCompile(`#[ \t]*(?:ruff:[ \t]*ignore|isort:[ \t]*skip)\b` + inBrackets)},
	{"ruff", true, regexp.MustCompile(`#[ \t]*(?:ruff|flake8)[ \t]*:[ \t]*` + noqa)},
	{"ruff", true, regexp.MustCompile(`#[ \t]*(?:ruff:[ \t]*(?:disable|file-ignore)|(?:ruff:[ \t]*)?isort:[ \t]*(?:skip_file|off))\b` + inBrackets)},
	{"pylint", false, regexp.MustCompile(`#[ \t]*pylint:[ \t]*(?:skip-file|disable(?:-next)?[ \t]*=[ \t]*([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*))`)},
	{"golangci-lint", false, regexp.MustCompile(`//[ \t]*nolint\b(?::([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*))?`)},
	{"staticcheck", false, regexp.MustCompile(`//lint:ignore[ \t]+(\S+)`)},
	{"staticcheck", true, regexp.MustCompile(`//lint:file-ignore[ \t]+(\S+)`)},
	{"rustc", false, regexp.MustCompile(`#` + rustLevel)},
	{"rustc", true, regexp.MustCompile(`#!` + rustLevel)},
}

// A silence is what a suppression hides: one rule of a tool, or with no rule all of them.
// One that is wide belongs to its file, and the others may move with their code.
type silence struct{ tool, file, rule string }

// A suppression is a directive in a file.
type suppression struct {
	silences []silence
	// source is its whole line, and shown how a message names it.
	source, shown string
}

// suppressionsIn finds those in the content of a file.
func suppressionsIn(file, content string) (found []suppression) {
	code := withoutStrings(file, content)
	for _, d := range directives {
		line, counted := 1, 0
		for _, at := range d.pattern.FindAllStringSubmatchIndex(code, -1) {
			line, counted = line+strings.Count(content[counted:at[0]], "\n"), at[0]
			before := content[max(0, at[0]-maxContext):at[0]]
			s := suppression{source: strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:] + content[at[0]:at[1]]),
				shown: fmt.Sprintf("`%s` at %s:%d", text.Head(text.Line(content[at[0]:at[1]]), 60), file, line)}
			all := silence{tool: d.tool}
			// Above all code, mypy takes `# type: ignore` for the whole file.
			if d.wide || d.tool == "mypy" && strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]) == "" {
				all.file = file
			}
			if len(at) > 2 && at[2] >= 0 {
				for rule := range strings.FieldsFuncSeq(code[at[2]:at[3]], func(r rune) bool { return strings.ContainsRune(", \t\r\n)", r) }) {
					s.silences = append(s.silences, silence{all.tool, all.file, rule})
				}
			}
			if len(s.silences) == 0 {
				s.silences = []silence{all}
			}
			found = append(found, s)
		}
	}
	return found
}

// maxContext is how much of its line tells a suppression from others like it.
const maxContext = 200

// withoutStrings blanks the strings of a language that we know, and keeps offsets. Prose is all blank.
func withoutStrings(file, content string) string {
	var syntax *testSyntax
	switch ext := path.Ext(file); ext {
	case ".md", ".mdx", ".rst", ".adoc":
		return ""
	case ".py", ".pyi":
		syntax = pythonSyntax
	case ".go":
		syntax = goSyntax
	case ".rs":
		syntax = rustSyntax
	default:
		if !filename.IsJavaScript(file) || ext == ".vue" || ext == ".svelte" {
			return content
		}
		syntax = scriptSyntax
	}
	return syntax.opaque.ReplaceAllStringFunc(content, func(token string) string {
		if token[0] == '/' || token[0] == '#' {
			return token
		}
		return strings.Repeat(" ", len(token))
	})
}

// addedSuppressions returns those of now that hide more than those of before did. One
// that has only moved, or that names its rules in place of one that named none, does not.
func addedSuppressions(before, now []suppression) []suppression {
	spare, lines := map[silence]int{}, map[string]int{}
	for _, s := range before {
		lines[s.source]++
		for _, hidden := range s.silences {
			spare[hidden]++
		}
	}
	// Unchanged lines go first, so that what is left over is what the agent wrote.
	var same, other []suppression
	for _, s := range now {
		if lines[s.source]--; lines[s.source] >= 0 {
			same = append(same, s)
		} else {
			other = append(other, s)
		}
	}
	take := func(hidden silence) bool {
		spare[hidden]--
		return spare[hidden] >= 0
	}
	unmatched := slices.DeleteFunc(slices.Concat(same, other), func(s suppression) bool {
		return len(slices.DeleteFunc(slices.Clone(s.silences), take)) == 0
	})
	return slices.DeleteFunc(unmatched, func(s suppression) bool { return take(silence{tool: s.silences[0].tool, file: s.silences[0].file}) })
}

func (in inspection) suppressions(ctx context.Context) (string, error) {
	if !in.Burndown {
		return "", nil
	}
	renamed := filename.Renames(in.changes)
	var before, now []suppression
	for _, c := range in.changes {
		if c.OID == c.OldOID || in.lifted(c) {
			continue
		}
		old, err := in.read(ctx, c.OldMode, c.OldOID)
		if err != nil {
			return "", err
		}
		content, err := in.read(ctx, c.Mode, c.OID)
		if err != nil {
			return "", err
		}
		before = append(before, suppressionsIn(cmp.Or(renamed[c.OldPath], c.Path), text.Decode(old))...)
		now = append(now, suppressionsIn(c.Path, text.Decode(content))...)
	}
	var places []string
	for _, s := range addedSuppressions(before, now) {
		places = append(places, s.shown)
	}
	if len(places) == 0 {
		return "", nil
	}
	return fmt.Sprintf("added the suppression %s: remove it and fix the code instead", text.List(places)), nil
}
