package shell

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An interpreter runs the script that is its first operand.
type interpreter struct {
	valued []string // options that take a value
	// With one of these options the operand is code, a module, or a file to
	// check or test: the subject of the gate, and not the gate.
	noScript []string
	isShell  bool
}

var (
	shellInterpreter = interpreter{
		valued: []string{"-o", "-eo", "-euo", "-euxo", "-O"}, noScript: []string{"-n"}, isShell: true,
	}
	nodeInterpreter = interpreter{
		valued:   []string{"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "--conditions", "--tsconfig", "--project", "-P"},
		noScript: []string{"-e", "--eval", "-p", "--print", "-c", "--check", "--test", "--run"},
	}
	interpreters = map[string]interpreter{
		"sh": shellInterpreter, "bash": shellInterpreter, "dash": shellInterpreter, "zsh": shellInterpreter, "ksh": shellInterpreter,
		"source": {}, ".": {},
		"node": nodeInterpreter, "tsx": nodeInterpreter, "ts-node": nodeInterpreter, "zx": nodeInterpreter, "bun": nodeInterpreter,
		"deno":   {valued: []string{"-c", "--config"}},
		"python": {valued: []string{"-W", "-X"}, noScript: []string{"-c", "-m"}},
		"ruby":   {valued: []string{"-I", "-r"}, noScript: []string{"-e", "-c"}},
		"perl":   {valued: []string{"-I"}, noScript: []string{"-e", "-E", "-c"}},
		"php":    {valued: []string{"-d", "-c"}, noScript: []string{"-r", "-l"}},
		"lua":    {noScript: []string{"-e"}}, "Rscript": {noScript: []string{"-e"}},
		"pwsh": {}, "elixir": {}, "tclsh": {},
	}

	versionSuffix = regexp.MustCompile(`\d[\d.]*$`)
	commandOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
)

// Interpreted returns the script file that c hands to an interpreter, or the
// command that it hands to a shell with -c.
func (c Call) Interpreted() (script, command string) {
	name := versionSuffix.ReplaceAllString(path.Base(c.Args[0]), "")
	in, ok := interpreters[name]
	if !ok {
		return "", ""
	}
	operands := skipOptions(c.Args[1:], in.valued)
	options := c.Args[1 : len(c.Args)-len(operands)]
	if len(operands) > 0 && operands[0] == "run" && (name == "deno" || name == "bun") {
		operands = skipOptions(operands[1:], in.valued)
	}
	switch {
	case len(operands) == 0, slices.ContainsFunc(options, func(o string) bool {
		return slices.Contains(in.noScript, o) || name == "python" && strings.HasPrefix(o, "-m")
	}):
		return "", ""
	case in.isShell && slices.ContainsFunc(options, commandOption.MatchString):
		return "", operands[0]
	}
	return operands[0], ""
}

// IsShell reports whether a program of that name is a shell.
func IsShell(program string) bool { return interpreters[program].isShell }

// ScriptFiles returns the files of the repository that a command names as programs or as an interpreter's script.
func ScriptFiles(command string) []string {
	var files []string
	for _, c := range Calls(command, ".") {
		files = append(files, c.Files()...)
	}
	return slices.DeleteFunc(files, func(name string) bool { return !filepath.IsLocal(name) || strings.Contains(name, Unknown) })
}

// Files returns c's program, if it is named by a path, and the script that it interprets.
func (c Call) Files() (files []string) {
	if strings.Contains(c.Args[0], "/") {
		files = append(files, Join(c.Dir, c.Args[0]))
	}
	if script, _ := c.Interpreted(); script != "" {
		files = append(files, Join(c.Dir, script))
	}
	return files
}
