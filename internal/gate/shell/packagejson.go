package shell

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Package is a package.json.
type Package struct {
	Name    string  `json:"name"`
	Scripts Scripts `json:"scripts"`
}

// Scripts are a package's commands, by name.
type Scripts map[string]string

// UnmarshalJSON passes over values that are not strings, as npm does: people
// keep comments there, as in "//": ["..."].
func (s *Scripts) UnmarshalJSON(data []byte) error {
	var all map[string]any
	err := json.Unmarshal(data, &all)
	*s = Scripts{}
	for name, value := range all {
		if command, ok := value.(string); ok {
			(*s)[name] = command
		}
	}
	return err
}

// ParsePackage reads a package.json.
func ParsePackage(data []byte) (Package, error) {
	var pkg Package
	err := json.Unmarshal([]byte(text.Decode(data)), &pkg)
	return pkg, err
}

// A ScriptCall is a request to run package.json scripts.
type ScriptCall struct {
	Dir   string
	Names []string // or patterns, such as lint:*
	// The workspaces to run them in, by name or folder; "*" is all of them.
	// With none, they run in the package that holds Dir.
	Workspaces []string
}

// PackageScripts returns the scripts that c asks a package manager or task
// runner for.
func (c Call) PackageScripts() []ScriptCall {
	program, args := path.Base(c.Args[0]), c.Args[1:]
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		return []ScriptCall{managerScripts(program, c.Dir, args)}
	case "node":
		if i := slices.Index(args, "--run"); i >= 0 && i+1 < len(args) {
			return []ScriptCall{{Dir: c.Dir, Names: args[i+1 : i+2]}}
		}
	case "npm-run-all", "run-s", "run-p":
		return []ScriptCall{{Dir: c.Dir, Names: firstWords(args)}}
	case "turbo", "lerna":
		return []ScriptCall{{Dir: c.Dir, Names: firstWords(args), Workspaces: []string{"*"}}}
	case "concurrently":
		var scripts []ScriptCall
		for _, arg := range args {
			if manager, name, ok := strings.Cut(arg, ":"); ok && !strings.Contains(manager, " ") {
				arg = manager + " run " + name
			}
			for _, inner := range Calls(arg, c.Dir) {
				scripts = append(scripts, inner.PackageScripts()...)
			}
		}
		return scripts
	}
	return nil
}

func firstWords(args []string) []string {
	var words []string
	for _, arg := range args {
		word, _, _ := strings.Cut(arg, " ")
		words = append(words, word)
	}
	return words
}

func managerScripts(manager, dir string, args []string) ScriptCall {
	s := ScriptCall{Dir: dir}
	var operands []string
	for i := 0; i < len(args); i++ {
		option, value, attached := strings.Cut(args[i], "=")
		takeValue := func() string {
			if !attached && i+1 < len(args) {
				i++
				return args[i]
			}
			return value
		}
		switch {
		case manager != "npm" && namesScript(operands):
			// Only npm reads options of its own after the script's name.
			i = len(args)
		case !strings.HasPrefix(option, "-"):
			operands = append(operands, args[i])
		case slices.Contains([]string{"--prefix", "-C", "--dir", "--cwd"}, option):
			s.Dir = Join(dir, takeValue())
		case slices.Contains([]string{"--workspace", "--filter", "-F"}, option), option == "-w" && manager == "npm":
			s.Workspaces = append(s.Workspaces, takeValue())
		case slices.Contains([]string{"--workspaces", "-ws", "--ws", "--recursive", "-r"}, option):
			s.Workspaces = append(s.Workspaces, "*")
		case option == "--loglevel", option == "--reporter":
			takeValue()
		}
	}

	if len(operands) > 2 && operands[0] == "workspace" {
		s.Workspaces, operands = operands[1:2], operands[2:]
	} else if len(operands) > 2 && operands[0] == "workspaces" {
		s.Workspaces, operands = []string{"*"}, operands[2:]
	}
	switch {
	case len(operands) == 0:
	case operands[0] == "run" || operands[0] == "run-script":
		s.Names = operands[1:min(2, len(operands))]
	case manager == "bun" && (operands[0] == "test" || operands[0] == "build"):
		// These are bun's own commands.
	case operands[0] == "t" && manager != "yarn":
		s.Names = []string{"test"}
	case manager != "npm" || operands[0] == "test" || operands[0] == "start":
		s.Names = operands[:1]
	}
	return s
}

// namesScript reports whether operands have got as far as a script's name.
func namesScript(operands []string) bool {
	if len(operands) > 0 && (operands[0] == "workspace" || operands[0] == "workspaces") {
		operands = operands[min(2, len(operands)):]
	}
	return len(operands) > 1 || len(operands) == 1 && operands[0] != "run" && operands[0] != "run-script"
}

// Selects reports whether s runs in the workspace called name, at dir.
func (s ScriptCall) Selects(name, dir string) bool {
	return slices.ContainsFunc(s.Workspaces, func(w string) bool {
		// A pattern, or pnpm's "and its dependents", could be any of them.
		return strings.ContainsAny(w, "*![{"+Unknown) || strings.Contains(w, "...") ||
			w == name || w == path.Base(name) || strings.HasPrefix(dir+"/", Join(s.Dir, w)+"/")
	})
}

// Matching returns the names of the scripts that s runs, sorted.
func (s ScriptCall) Matching(scripts Scripts) []string {
	var names []string
	for name := range scripts {
		if slices.ContainsFunc(s.Names, func(pattern string) bool {
			ok, _ := path.Match(pattern, name)
			return ok || pattern == name
		}) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
