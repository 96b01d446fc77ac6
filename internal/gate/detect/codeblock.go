package detect

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
)

var (
	continuation = regexp.MustCompile(`[ \t]*\\\n[ \t]+|[ \t]+\\\n`)
	openOperator = regexp.MustCompile(`(&&|\|)\n\s*`)
)

// fromCodeBlock splits a shell script or transcript into commands. Each gate
// runs in a shell of its own, so a line that only prepares the shell
// (cd, export) is put in front of those after it.
func fromCodeBlock(block string) []string {
	lines := strings.Split(block, "\n")
	transcript := slices.ContainsFunc(lines, hasPrompt)

	var commands []string
	var prefix string
	for len(lines) > 0 {
		if transcript && !hasPrompt(lines[0]) {
			lines = lines[1:]
			continue
		}
		command, n := firstCommand(lines, transcript)
		lines = lines[n:]
		switch {
		case command == "" || standIn.MatchString(command):
		case isOnly(command, "set"):
		case isOnly(command, "cd", "pushd", "popd", "export", "source", ".", "unset", ""):
			prefix += command + " && "
		case prefix != "" && strings.Contains(command, ";"):
			commands = append(commands, prefix+"("+command+")")
		default:
			commands = append(commands, prefix+command)
		}
	}
	return commands
}

func hasPrompt(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "$ ")
}

// firstCommand returns the command that starts on the first line, without
// comments, and how many lines it takes up.
func firstCommand(lines []string, transcript bool) (command string, n int) {
	first := strings.TrimPrefix(strings.TrimSpace(lines[0]), "$ ")
	if standIn.MatchString(first) {
		return first, 1
	}
	for i, line := range lines {
		switch {
		case i == 0:
			command = first
		case transcript:
			command += "\n" + strings.TrimPrefix(line, "> ")
		default:
			command += "\n" + line
		}
		file, err := shell.Parse(command)
		if err != nil || hasOpenHereDocument(file) {
			// The next line may close a quote, a loop or a here-document.
			continue
		}
		if bare := withoutComments(command, file); !strings.HasSuffix(bare, `\`) {
			return openOperator.ReplaceAllString(continuation.ReplaceAllString(bare, " "), "$1 "), i + 1
		}
	}
	// A gate that fails with the shell's own message beats one dropped in silence.
	return first, 1
}

func hasOpenHereDocument(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if r, ok := node.(*syntax.Redirect); ok && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc) && !r.ClosePos.IsValid() {
			return true
		}
	}
	return false
}

func withoutComments(source string, file *syntax.File) string {
	var starts []int
	for node := range syntax.Preorder(file) {
		if comment, ok := node.(*syntax.Comment); ok {
			starts = append(starts, int(comment.Pos().Offset()))
		}
	}
	slices.Sort(starts)
	for _, start := range slices.Backward(starts) {
		_, rest, _ := strings.Cut(source[start:], "\n")
		source = strings.TrimRight(source[:start], " \t") + "\n" + rest
	}
	return strings.TrimSpace(source)
}

// isOnly reports whether command is a single call of one of the programs, where
// "" stands for a bare assignment.
func isOnly(command string, programs ...string) bool {
	file, err := shell.Parse(command)
	if err != nil || len(file.Stmts) != 1 {
		return false
	}
	switch cmd := file.Stmts[0].Cmd.(type) {
	case *syntax.DeclClause:
		return slices.Contains(programs, cmd.Variant.Value)
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			return slices.Contains(programs, "")
		}
		return cmd.Args[0].Lit() != "" && slices.Contains(programs, cmd.Args[0].Lit())
	}
	return false
}
