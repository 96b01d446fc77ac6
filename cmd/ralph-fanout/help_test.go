package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
)

func projectFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// commandsIn parses each call of ralph-fanout in a shell script, and returns the commands' names.
func commandsIn(t *testing.T, script string) []string {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	var commands []string
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "ralph-fanout" {
			continue
		}
		args, err := expand.Fields(&expand.Config{Env: expand.FuncEnviron(func(string) string { return "1" })}, call.Args[1:]...)
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		if parsed, err := parse(args); err != nil {
			t.Errorf("%s: %v", script, err)
		} else {
			commands = append(commands, parsed.Selected().Path())
		}
	}
	return commands
}

func TestHelpHasGroupAndExampleForEveryCommand(t *testing.T) {
	root := newParser().Model.Node
	overview := help(root, false)
	for _, command := range root.Leaves(true) {
		path := command.Path()
		if !strings.Contains(overview, "\n  "+path+"  ") {
			t.Errorf("%s is in no group; add it to commandGroups", path)
		}
		if len(examples[path]) == 0 {
			t.Errorf("%s has no example; add one to examples", path)
		}
	}
	for path, shown := range examples {
		for _, example := range shown {
			if got := commandsIn(t, example); len(got) == 0 || path != "" && !slices.Contains(got, path) {
				t.Errorf("the example %q does not run %s", example, path)
			}
		}
	}
}

func TestHelpIsCompleteAndFits(t *testing.T) {
	_ = kong.Visit(newParser().Model.Node, func(visited kong.Visitable, next kong.Next) error {
		if command, ok := visited.(*kong.Node); ok {
			page := help(command, true)
			for line := range strings.SplitSeq(page+help(command, false), "\n") {
				if len([]rune(line)) > helpWidth {
					t.Errorf("%s --help is wider than %d: %s", command.FullPath(), helpWidth, line)
				}
			}
			for _, f := range command.Flags {
				if !f.Hidden && (f.Help == "" || !strings.Contains(page, "\n  "+flagTerm(f)+"  ")) {
					t.Errorf("%s --help does not explain --%s", command.FullPath(), f.Name)
				}
				if f.Name == "agent" && f.Tag.Has("rival") && slices.ContainsFunc(agent.Names(), func(name string) bool { return !strings.Contains(f.Help, name) }) {
					t.Errorf("the help of --agent does not name all of %v", agent.Names())
				}
			}
		}
		return next(nil)
	})
}

func TestHelpIsShortAndNamesEveryGroup(t *testing.T) {
	for _, command := range newParser().Model.Leaves(true) {
		page := help(command, false)
		if n := strings.Count(page, "\n  -"); n > manyFlags {
			t.Errorf("%s --help lists %d flags; give some a group", command.Path(), n)
		}
		for _, f := range command.Flags {
			if !f.Hidden && !strings.Contains(page, "\n  "+flagTerm(f)+"  ") && (f.Group == nil || !strings.Contains(page, "\n  "+f.Group.Title+"  ")) {
				t.Errorf("%s --help has neither --%s nor its group", command.Path(), f.Name)
			}
		}
	}
	for line, want := range map[string]string{"run --help --all": "run --help", "run --all -h": "run -h", "status --all": "", "run --help": "", "logs --all -- --help": ""} {
		if rest, all := cutHelpAll(strings.Fields(line)); all != (want != "") || strings.Join(rest, " ") != cmp.Or(want, line) {
			t.Errorf("%s: got %v, %t", line, rest, all)
		}
	}
}

func TestHelpSuggests(t *testing.T) {
	for line, want := range map[string]string{
		"statsu":                       `unknown command statsu, did you mean "status"\?\n.ralph-fanout --help`,
		"prd chek":                     `did you mean "check"\?\n.ralph-fanout prd --help`,
		"migrate --canry 1":            `did you mean "--canary"\?\n.ralph-fanout migrate --help`,
		"run --permissions sandbx":     `--permissions must be .*; did you mean sandbox\?`,
		"migrate --group-by=dirs":      `did you mean dir\?`,
		"pr --forge glba":              `did you mean glab\?`,
		"completion zhs":               `did you mean zsh\?`,
		"completion powershell":        `bash.*zsh.*fish.*"powershell"\n`,
		"logs one two":                 `unexpected argument two\n`,
		"migrate --permissions":        `^--permissions needs a value\n`,
		"migrate --permissions all -j": `^--jobs needs a value\n`,
		"migrate --gate":               `^--gate needs a value\n`,
		"report --html":                `^--html needs a value\n`,
	} {
		if _, err := parse(strings.Fields(line)); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestHelpSkillNamesEveryCommandOfARun(t *testing.T) {
	skill := projectFile(t, "skills/ralph-fanout/SKILL.md")
	for _, command := range newParser().Model.Leaves(true) {
		if path := command.Path(); !slices.Contains([]string{"completion", "worker", "prd convert"}, path) && !strings.Contains(skill, "ralph-fanout "+path) {
			t.Errorf("the skill does not tell of %s", path)
		}
	}
}

func TestHelpFilesUseTheRealCommandLine(t *testing.T) {
	var flags []string
	for _, command := range newParser().Model.Leaves(true) {
		for _, f := range slices.Concat(command.AllFlags(false)...) {
			flags = append(flags, spellings(f)...)
		}
	}
	for _, path := range []string{"skills/ralph-fanout/SKILL.md", "examples/ci/migrate.yml", "examples/ci/check.yml", "docs/reference/commands.md"} {
		content := projectFile(t, path)
		for _, named := range regexp.MustCompile("`(?:(?:ralph-fanout|pr|report|status) [a-z ]*)?(--[a-z][a-z-]*)").FindAllStringSubmatch(content, -1) {
			if !slices.Contains(flags, named[1]) {
				t.Errorf("%s names %s, which no command takes", path, named[1])
			}
		}
		calls := regexp.MustCompile(`(?m)^ *(?:run: )?(ralph-fanout .*)$`).FindAllStringSubmatch(content, -1)
		if len(calls) == 0 && path != "docs/reference/commands.md" {
			t.Errorf("no command was found in %s", path)
		}
		for _, call := range calls {
			commandsIn(t, call[1])
		}
	}
}
