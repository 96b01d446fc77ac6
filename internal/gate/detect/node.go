package detect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
)

// Each kind of check, quickest first, under the names that projects give it.
var nodeChecks = [][]string{
	{"typecheck", "type-check", "check-types", "check:types", "test:types", "tsc"},
	{"lint"},
	{"test", "test:ci", "test:run", "test:unit"},
}

func nodeGates(content string, in folder) ([]string, error) {
	pkg, err := shell.ParsePackage([]byte(content))
	if err != nil {
		return nil, err
	}
	manager := in.manager()
	var commands []string
	for _, names := range nodeChecks {
		if command := nodeGate(manager, pkg.Scripts, names, in.read); command != "" {
			commands = append(commands, command)
		}
	}
	return commands, nil
}

// nodeGate runs the first of the named scripts that ends by itself, or else the
// first that an option or CI can keep from watching.
func nodeGate(manager string, scripts shell.Scripts, names []string, read ReadFunc) string {
	var fallback, underCI string
	for _, name := range names {
		script := scripts[name]
		if strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified") {
			continue
		}
		command := manager + " run " + name
		// `bun test` is bun's own test runner, not the script.
		if name == "test" && manager != "bun" {
			command = manager + " test"
		}
		watching, option := watches(scripts, name, false, nil)
		if !watching && strings.HasPrefix(name, "test") && mayWatch(scripts, name, read, nil) {
			return "CI=true " + command
		} else if !watching {
			return command
		}
		if stillWatching, _ := watches(scripts, name, true, nil); underCI == "" && !stillWatching {
			underCI = "CI=true " + command
		}
		if fallback == "" && option != "" {
			if manager == "npm" {
				command += " --"
			}
			fallback = command + " " + option
		}
	}
	return cmp.Or(fallback, underCI)
}

// watches reports whether a script would wait for changes and never end, with CI
// set or not, and which option, added to the script, prevents that.
func watches(scripts shell.Scripts, name string, ci bool, callers []string) (watching bool, option string) {
	if slices.Contains(callers, name) {
		return false, ""
	}
	calls := shell.Calls(scripts[name], ".")
	for i, c := range calls {
		if watching, option := callWatches(c, ci); watching {
			// An added option reaches only the script's last command.
			if i < len(calls)-1 {
				option = ""
			}
			return true, option
		}
		for _, s := range c.PackageScripts() {
			if s.Dir != "." || len(s.Workspaces) > 0 {
				continue
			}
			for _, inner := range s.Matching(scripts) {
				if watching, _ := watches(scripts, inner, ci, append(callers, name)); watching {
					return true, ""
				}
			}
		}
	}
	return false, ""
}

var (
	// These end by themselves unless an option says otherwise.
	endByThemselves = strings.Fields(`jest mocha ava tap tape uvu jasmine vitest playwright cypress ng react-scripts craco react-app-rewired
		tsc vue-tsc tsd eslint prettier standard xo biome oxlint node tsx ts-node bun deno sh bash
		echo printf true false exit test [ : cat grep cmp diff rm rimraf mkdir cp touch sleep set export`)
	heedsCI = regexp.MustCompile(`\bCI\b[^=]|\bCI===?|\bis-?[cC][iI]\b|ci-info|(?i:--watch)|react-scripts|\bvitest\b`)
)

// mayWatch reports whether a script runs something that we cannot see to end when CI is not set.
func mayWatch(scripts shell.Scripts, name string, read ReadFunc, callers []string) bool {
	return !slices.Contains(callers, name) && slices.ContainsFunc(shell.Calls(scripts[name], "."), func(c shell.Call) bool {
		if others := c.PackageScripts(); len(others) > 0 && len(others[0].Names) > 0 {
			return slices.ContainsFunc(others, func(s shell.ScriptCall) bool {
				return s.Dir != "." || len(s.Workspaces) > 0 || slices.ContainsFunc(s.Matching(scripts), func(inner string) bool {
					return mayWatch(scripts, inner, read, append(callers, name))
				})
			})
		}
		script, _ := c.Interpreted()
		if script == "" && strings.Contains(c.Args[0], "/") {
			script = c.Args[0]
		}
		if data, err := read(shell.Join(c.Dir, script)); script != "" && err == nil {
			return heedsCI.Match(data)
		}
		return !slices.Contains(endByThemselves, path.Base(c.Args[0])) || strings.Contains(strings.Join(c.Args[1:], " "), "CI")
	})
}

// callWatches is watches for one program.
func callWatches(c shell.Call, ci bool) (watching bool, option string) {
	program := path.Base(c.Args[0])
	has := func(anyOf ...string) bool {
		return slices.ContainsFunc(c.Args[1:], func(arg string) bool { return slices.Contains(anyOf, arg) })
	}
	switch {
	case has("--watch=false", "--watchAll=false", "--no-watch"):
		return false, ""
	case program == "jest" && has("--watchAll"):
		return true, "--watchAll=false"
	case program == "jest" && has("--watch"):
		return true, "--watch=false"
	case has("--watch", "--watchAll", "--watch=true"), program == "nodemon",
		has("-w", "watch") && slices.Contains([]string{"tsc", "vue-tsc", "vitest", "mocha", "ava"}, program):
		return true, ""
	case ci && program != "ng":
		return false, ""
	case program == "vitest" && !has("run", "--run"):
		return true, "--run"
	case has("test") && slices.Contains([]string{"react-scripts", "craco", "react-app-rewired"}, program):
		return true, "--watchAll=false"
	case has("test") && program == "ng":
		return true, "--watch=false"
	}
	return false, ""
}
