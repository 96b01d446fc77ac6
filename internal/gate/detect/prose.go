package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
)

// prose is a paragraph cut at its inline code. words[i] comes before code[i],
// and the last of words ends the paragraph.
type prose struct{ words, code []string }

var (
	// These match the end of the words before a piece of code...
	negation  = regexp.MustCompile(`(?i)(\b(never|not|avoid|skip|no need to|instead of|rather than)|n['’]t)( (ever )?(run|use|call|start|running|using))?( these| this| the following)?[\s:]*$`)
	lead      = regexp.MustCompile(`(?i)(^\PL*|:|\s[-–—=]>?|→|\brun)\s*$`)
	condition = regexp.MustCompile(`(?i)(^|[.;\n]\s*)(if|unless|to (auto-?)?fix)\b[^.;\n]*$`)
	// ...these all the words between two pieces...
	conjunction = regexp.MustCompile(`(?i)^( must pass)?[\s,;+]*(and|&&|&|followed by|plus)?\s*(then|also|finally)?( run)?\s*$`)
	nextLabel   = regexp.MustCompile(`(\n\PL*|[\n;,][^\n;,():]*:\s*)$`)
	// ...and this the start of the words after one.
	remark = regexp.MustCompile(`(?i)^ *($|\n|[-–—:(#→.,;]|(must|should) (pass|succeed))`)

	plainLabel  = regexp.MustCompile(`^(\[[ xX]\] +)?([*_]*\pL[\pL\d /()-]*[*_]*:[*_]* +)?`)
	plainRemark = regexp.MustCompile(` +([-–—] |\(|# ).*$`)
	// Words that show that a line which starts like a command is a sentence.
	sentence    = regexp.MustCompile(`(?i)\s(sure|the|is|are|must|should|to|with|and|for|before|after|passes)(\s|$)|\pL[.:]$`)
	assignments = regexp.MustCompile(`^(\w+=\S*\s+)*\(?`)
	programName = regexp.MustCompile(`^[a-z][a-z0-9_+-]*$`)
	// A stand-in for the reader to fill, as in `pytest <file>`.
	standIn = regexp.MustCompile(`(^|[\s=/"'])<[\pL][\w./ -]*[\w.]>`)
)

var wellKnownPrograms = strings.Fields(`
	npm npx pnpm pnpx yarn bun bunx node deno tsc vue-tsc eslint biome prettier jest vitest mocha playwright turbo nx
	go gofmt golangci-lint staticcheck cargo make just task mise bazel cmake ctest ninja zig
	python python3 pytest mypy pyright ruff flake8 pylint black tox nox uv uvx poetry pdm hatch pre-commit
	ruby bundle rake rspec rubocop rails php composer phpunit phpstan mvn gradle sbt dotnet
	swift swiftlint xcodebuild mix dart flutter stack cabal terraform docker shellcheck sh bash cd`)

// commands picks the code that the reader is told to run, leaving out file
// names, commands to avoid, and code in a command's explanation.
func (p prose) commands() []string {
	var commands []string
	var taken, avoided bool // what became of the previous piece of code
	for i, code := range p.code {
		before, after := p.words[i], p.words[i+1]
		joined := i > 0 && conjunction.MatchString(before)
		avoided = negation.MatchString(before) || condition.MatchString(before) ||
			avoided && (joined && !strings.Contains(before, "\n") || strings.Trim(before, " ,") == "or")
		wanted := len(commands) == 0 || joined && taken || nextLabel.MatchString(before)
		standsAlone := (joined && taken || lead.MatchString(before)) &&
			(remark.MatchString(after) || conjunction.MatchString(after))

		taken = wanted && !avoided && !standIn.MatchString(code) &&
			(isKnownCommand(code) || standsAlone && couldBeCommand(code))
		if taken && !standsAlone && !strings.ContainsAny(code, " /") {
			// "We use `pnpm`" names a tool; "`pytest` must be green" runs one.
			taken = lead.MatchString(before)
		}
		if taken {
			commands = append(commands, code)
		}
	}
	return commands
}

// fromPlainText reads lines such as "Test: npm test", which have no backticks
// to say where the command is.
func fromPlainText(s string) []string {
	var commands []string
	for line := range strings.Lines(s) {
		line = plainLabel.ReplaceAllString(strings.TrimSpace(line), "")
		line = plainRemark.ReplaceAllString(strings.TrimPrefix(line, "$ "), "")
		if isKnownCommand(line) && !sentence.MatchString(line) && !standIn.MatchString(line) && shell.Parses(line) {
			commands = append(commands, line)
		}
	}
	return commands
}

func firstWord(code string) string {
	word, _, _ := strings.Cut(assignments.ReplaceAllString(code, ""), " ")
	return word
}

func isKnownCommand(code string) bool {
	word := firstWord(code)
	if !strings.Contains(word, "/") {
		return slices.Contains(wellKnownPrograms, word)
	}
	if strings.HasSuffix(word, "/") || strings.Contains(word, "*") {
		return false
	}
	switch path.Ext(word) {
	case ".sh", ".bash":
		return true
	case "":
		return strings.HasPrefix(word, "./") || strings.Contains(word, "bin/")
	}
	return false
}

// couldBeCommand is the looser test, for code that stands where a command would.
func couldBeCommand(code string) bool {
	word := firstWord(code)
	if strings.Contains(word, "/") && !strings.HasSuffix(word, "/") && !strings.Contains(word, "*") {
		script := strings.HasPrefix(word, "./") || strings.HasPrefix(word, "script") || strings.HasPrefix(word, "tools/")
		return word != code || script && (path.Ext(word) == "" || filename.IsSource(word))
	}
	return programName.MatchString(word) && shell.Parses(code)
}
