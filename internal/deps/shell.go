package deps

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A part is a piece of a shell command that can run by itself.
type part struct {
	command string
	mayFail bool
}

// shellState are the builtins by which one command has a say in the next.
var shellState = []string{".", "alias", "builtin", "cd", "command", "eval", "exec", "exit", "export", "popd", "pushd", "read", "readonly",
	"return", "set", "source", "trap", "ulimit", "umask", "unset", "wait"}

func parse(command string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(command), "")
}

// split cuts a command at its topmost && and semicolons, so that `createdb && npm run build`
// can build again without the rest. If the parts would not do what the whole does, there is one.
func split(command string) []part {
	file, err := parse(command)
	if command == "" {
		return nil
	} else if err != nil {
		return []part{{command: command}}
	}
	var parts []part
	prefix := ""
	for i, statement := range file.Stmts {
		chain, last := []*syntax.Stmt{statement}, i == len(file.Stmts)-1
		for last && !chain[0].Negated && !chain[0].Background {
			and, ok := chain[0].Cmd.(*syntax.BinaryCmd)
			if !ok || and.Op != syntax.AndStmt {
				break
			}
			chain = slices.Concat([]*syntax.Stmt{and.X, and.Y}, chain[1:])
		}
		for _, link := range chain {
			source := strings.TrimSuffix(command[link.Pos().Offset():link.End().Offset()], ";")
			switch {
			case last && repeatable.MatchString(source):
				prefix += source + " && "
			case sharesState(link):
				return []part{{command: command}}
			default:
				parts = append(parts, part{command: prefix + source, mayFail: !last})
			}
		}
	}
	if len(parts) < 2 {
		return []part{{command: command}}
	}
	return parts
}

// repeatable matches a cd or an export that can stand before each of the later parts.
var repeatable = regexp.MustCompile(`^(cd|export) [\w./=:$@"' -]+$`)

func sharesState(statement *syntax.Stmt) (shares bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		case *syntax.FuncDecl, *syntax.ForClause:
			shares = true
		case *syntax.Stmt:
			shares = shares || n.Background
		case *syntax.Redirect:
			shares = shares || n.Hdoc != nil
		case *syntax.ParamExp:
			shares = shares || n.Exp != nil || n.Param != nil && strings.ContainsAny(n.Param.Value, "?!$")
		case *syntax.CallExpr:
			shares = shares || len(n.Args) == 0 || slices.Contains(shellState, n.Args[0].Lit())
		}
		return true
	})
	return shares
}

var (
	// nodeInstall runs the project's own install scripts too.
	nodeInstall = regexp.MustCompile(`^(corepack )?((npm|pnpm|bun) (ci|i|install|clean-install)|yarn( install)?)( -\S+)*$`)
	// otherInstall reads manifests only. Of a local Python project, only an editable install does.
	otherInstall = regexp.MustCompile(`^((npm|pnpm|yarn|bun) (i|install|add)( [@\w-][^ ]*)*|corepack .*|` +
		`(python[\d.]* -m |uv )?pip[\d.]* install( -e \S+| --editable \S+| (-r|-c|--python) \S+| [\w-][^/ ]*)*|(python[\d.]* -m |uv )(venv|virtualenv).*|virtualenv .*|` +
		`(uv|pdm|pipenv) sync.*|(poetry|pdm|pipenv|bundle|composer|pod) (install|config).*|bundle|go mod download.*|cargo fetch.*|mix deps\.get.*|(dart|flutter) pub get.*)$`)
	// bystanders read no file's content.
	bystanders = []string{":", "[", "cd", "chmod", "date", "echo", "exit", "export", "ln", "mkdir", "printf", "pwd", "rm", "set", "sleep", "test", "touch", "true"}
)

// installsOnly reports whether a command is known to read no tracked file but manifests, in
// the shell scripts that it runs too, and whether it runs the project's own install scripts.
func (p Project) installsOnly(command string) (only, runsScripts bool) {
	only = true
	var look func(script string, depth int)
	look = func(script string, depth int) {
		file, err := parse(script)
		if err != nil || depth > 3 {
			only = false
			return
		}
		syntax.Walk(file, func(node syntax.Node) bool {
			if redirect, ok := node.(*syntax.Redirect); ok && redirect.Op == syntax.RdrIn && redirect.Word.Lit() != "/dev/null" {
				only = false
			}
			call, ok := node.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 {
				return true
			}
			var words []string
			for _, word := range call.Args {
				words = append(words, strings.Trim(script[word.Pos().Offset():word.End().Offset()], `"'`))
			}
			program := words[0]
			words[0] = path.Base(program)
			line := strings.Join(words, " ")
			if len(words) > 1 && slices.Contains([]string{"sh", "bash", ".", "source"}, words[0]) {
				program = words[1]
			}
			switch {
			case nodeInstall.MatchString(line):
				runsScripts = runsScripts || !strings.Contains(line, "--ignore-scripts")
			case otherInstall.MatchString(line) && !strings.Contains(line, "--no-editable"),
				slices.Contains(bystanders, words[0]), path.Base(program) == "activate":
			default:
				if inner, err := p.Read(program); err == nil && !path.IsAbs(program) {
					look(string(inner), depth+1)
				} else {
					only = false
				}
			}
			return true
		})
	}
	look(command, 0)
	return only, only && runsScripts
}
