// Package shell tells, without running anything, which programs a shell command
// starts, and which commands its package scripts and Makefiles lead to.
package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Parse accepts Bash, which is what sh is on some systems.
func Parse(command string) (*syntax.File, error) {
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
}

// Parses reports whether command is valid shell.
func Parses(command string) bool {
	_, err := Parse(command)
	return err == nil
}

// Unknown stands for a word or folder that only running the command would
// tell. No path in a repository holds a NUL.
const Unknown = "\x00"

// maxValueBytes is the longest value that a variable is followed with. Assignments can double one.
const maxValueBytes = 4096

// A Call is one program that a shell command starts.
type Call struct {
	Dir  string   // from the repository's root
	Args []string // never empty
}

// Calls returns every call in a command that starts in dir, past wrappers
// such as env and npx. A command that does not parse has none.
func Calls(command, dir string) []Call { return CallsWith(command, dir, nil) }

// CallsWith is Calls for a known environment, with which it also follows a change to an absolute folder.
func CallsWith(command, dir string, environ []string) []Call {
	file, err := Parse(command)
	if err != nil {
		return nil
	}
	var calls []Call
	// Any other variable that the command does not set is unknown.
	variables := map[string]string{}
	for _, variable := range append(slices.Clip(environ), "PWD=.") {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	var visit func(syntax.Node) bool
	subshell := func(stmts ...*syntax.Stmt) {
		outer := dir
		for _, stmt := range stmts {
			syntax.Walk(stmt, visit)
		}
		dir = outer
	}
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			subshell(node.Stmts...)
			return false
		case *syntax.CmdSubst:
			subshell(node.Stmts...)
			return false
		case *syntax.CallExpr:
			args := unwrap(literals(variables, node.Args...))
			for _, a := range node.Assigns {
				if len(node.Args) == 0 && a.Value != nil {
					if variables[a.Name.Value] = strings.Join(literals(variables, a.Value), " "); len(variables[a.Name.Value]) > maxValueBytes {
						delete(variables, a.Name.Value)
					}
				}
			}
			if len(args) > 1 && (args[0] == "cd" || args[0] == "pushd") {
				if to := args[len(args)-1]; environ != nil {
					dir = Locate(dir, to)
				} else {
					dir = Join(dir, to)
				}
			} else if len(args) > 0 {
				calls = append(calls, Call{dir, args})
			}
		}
		return true
	}
	syntax.Walk(file, visit)
	return calls
}

// Join is the path of name in dir, or Unknown if either is, or if name is absolute.
func Join(dir, name string) string {
	if dir == Unknown || name == Unknown || path.IsAbs(name) {
		return Unknown
	}
	return path.Join(dir, name)
}

// Locate is Join for a name that may be absolute.
func Locate(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return Join(dir, name)
}

func literals(variables map[string]string, words ...*syntax.Word) []string {
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string { return variables[name] }), NoUnset: true}
	var args []string
	for _, word := range words {
		fields := []string{Unknown}
		if !startsProcess(word) && !sequence.MatchString(word.Lit()) {
			if expanded, err := expand.Fields(config, word); err == nil {
				fields = expanded
			}
		}
		args = append(args, fields...)
	}
	return args
}

// A sequence may stand for millions of words.
var sequence = regexp.MustCompile(`\{\d+\.\.\d+`)

func startsProcess(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}

// wrappers run the command that follows them. Each is listed with its options
// that take a value.
var wrappers = map[string][]string{
	"env": {"-u"}, "cross-env": nil, "exec": nil, "command": nil, "time": nil, "nohup": nil,
	"nice": {"-n"}, "timeout": {"-k", "-s"}, "xargs": {"-n", "-P", "-I"}, "xvfb-run": nil,
	"corepack": nil, "npx": {"-p", "--package"}, "bunx": nil, "npm exec": nil, "pnpm exec": nil, "yarn exec": nil,
	"uv run":     {"--with", "--python", "-p", "--group", "--extra", "--package"},
	"poetry run": nil, "pipenv run": nil, "pdm run": nil, "bundle exec": nil,
}

// What a wrapper takes before the command: an assignment or a duration.
var wrapperOperand = regexp.MustCompile(`^(\w+=|[\d.]+[smhd]?$)`)

func unwrap(args []string) []string {
	for n := 1; n <= min(2, len(args)); n++ {
		valued, ok := wrappers[path.Base(strings.Join(args[:n], " "))]
		if !ok {
			continue
		}
		rest := skipOptions(args[n:], valued)
		for len(rest) > 0 && wrapperOperand.MatchString(rest[0]) {
			rest = rest[1:]
		}
		// uv takes a Python script in place of a command.
		if args[0] == "uv" && len(rest) > 0 && path.Ext(rest[0]) == ".py" {
			return append([]string{"python"}, rest...)
		}
		return unwrap(rest)
	}
	return args
}

// skipOptions returns args from the first operand on.
func skipOptions(args, valued []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if slices.Contains(valued, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}
