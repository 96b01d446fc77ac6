package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var makefileNames = []string{"GNUmakefile", "Makefile", "makefile"}

// A Makefile is as much of one as can be told without running make. Both
// branches of a conditional count.
type Makefile struct {
	rules     []*makeRule
	variables map[string]string
	// OutsideRules is every line that is neither a comment nor part of a recipe.
	OutsideRules string
	// Incomplete says that it includes a file which was not found, or makes rules with eval.
	Incomplete bool
}

type makeRule struct{ targets, needs, recipe []string }

var (
	makeAssignment = regexp.MustCompile(`^(?:(?:export|override)\s+)*([\w.-]+)\s*([:?+!]*)=\s*(.*)`)
	makeInclude    = regexp.MustCompile(`^([-s]?)include\s+(.*)`)
	makeRuleLine   = regexp.MustCompile(`^([^:=]+?)\s*::?([^;]*);?(.*)`)
	makeReference  = regexp.MustCompile(`\$\$|\$[({][\w.-]+[)}]`)
	makeShell      = regexp.MustCompile(`\$\(shell (.*)\)`)
)

// ParseMakefile reads a Makefile. read returns every content that an included file may have.
func ParseMakefile(content string, read func(included string) []string) Makefile {
	m := Makefile{variables: map[string]string{"MAKE": "make", "CURDIR": "."}}
	included := map[string]bool{}
	var outside strings.Builder
	var parse func(content string)
	parse = func(content string) {
		content = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r\n", "\n").Replace(text.Decode([]byte(content)))
		var rule *makeRule
		for line := range strings.SplitSeq(content, "\n") {
			if strings.HasPrefix(line, "\t") && rule != nil {
				rule.recipe = append(rule.recipe, line)
				continue
			}
			line, _, _ = strings.Cut(strings.TrimSpace(line), "#")
			if r := makeRuleLine.FindStringSubmatch(line); r != nil && !makeAssignment.MatchString(line) {
				outside.WriteString(r[1] + ":" + r[2] + "\n")
			} else {
				outside.WriteString(line + "\n")
			}
			if a := makeAssignment.FindStringSubmatch(line); a != nil {
				if a[2] == "+" {
					a[3] = m.variables[a[1]] + " " + a[3]
				}
				m.variables[a[1]], rule = a[3], nil
			} else if i := makeInclude.FindStringSubmatch(line); i != nil {
				for _, name := range strings.Fields(m.expand(i[2])) {
					contents := read(name)
					m.Incomplete = m.Incomplete || len(contents) == 0
					if !included[name] {
						included[name] = true
						parse(strings.Join(contents, "\n"))
					}
				}
			} else if strings.HasPrefix(line, "define ") || strings.Contains(line, "$(eval") {
				m.Incomplete, rule = true, nil
			} else if r := makeRuleLine.FindStringSubmatch(m.expand(line)); r != nil {
				rule = &makeRule{strings.Fields(r[1]), strings.Fields(r[2]), []string{r[3]}}
				m.rules = append(m.rules, rule)
			}
		}
	}
	parse(content)
	m.OutsideRules = outside.String()
	return m
}

// expand fills in the variables that the file sets, a few levels deep and up to a size.
func (m Makefile) expand(s string) string {
	room := 1 << 16
	for range 5 {
		s = makeReference.ReplaceAllStringFunc(s, func(reference string) string {
			if value, ok := m.variables[strings.Trim(reference, "$(){}")]; ok && len(value) < room {
				room -= len(value)
				return value
			}
			return reference
		})
	}
	return s
}

// Has reports whether a rule makes target.
func (m Makefile) Has(target string) bool {
	return slices.ContainsFunc(m.rules, func(r *makeRule) bool { return slices.Contains(r.targets, target) })
}

// Commands returns the shell commands that making goals may run. With no goal, that is all of them.
func (m Makefile) Commands(goals []string) (commands []string) {
	wanted, everything := map[string]bool{}, len(goals) == 0
	want := func(names []string) {
		for _, name := range names {
			wanted[name], everything = true, everything || strings.ContainsAny(name, "$"+Unknown)
		}
	}
	want(goals)
	taken := map[*makeRule]bool{}
	for more := true; more; {
		more = false
		for _, r := range m.rules {
			if taken[r] || !everything && !slices.ContainsFunc(r.targets, func(t string) bool { return wanted[t] || strings.ContainsAny(t, "%$") }) {
				continue
			}
			taken[r], more = true, true
			want(r.needs)
			for _, line := range r.recipe {
				commands = append(commands, strings.NewReplacer("$$", "$", "$(shell ", "$(", "$<", "$(:)", "$^", "$(:)", "$@", "$(:)").Replace(strings.TrimLeft(m.expand(line), "\t @+-")))
			}
		}
	}
	for _, shell := range makeShell.FindAllStringSubmatch(m.OutsideRules, -1) {
		commands = append(commands, m.expand(shell[1]))
	}
	return commands
}

// MakeArguments returns the folder that a call of make works in, the files that it may read, and its goals.
func MakeArguments(c Call) (dir string, files, goals []string) {
	dir = c.Dir
	for args := c.Args[1:]; len(args) > 0; args = args[1:] {
		option, value, _ := strings.Cut(args[0], "=")
		if len(option) > 2 && (option[:2] == "-C" || option[:2] == "-f") {
			option, value = option[:2], args[0][2:]
		}
		isDir, isFile := option == "-C" || option == "--directory", option == "-f" || option == "--file" || option == "--makefile"
		if (isDir || isFile) && value == "" && len(args) > 1 {
			args, value = args[1:], args[1]
		}
		switch {
		case isDir:
			dir = Locate(dir, value)
		case isFile:
			files = append(files, value)
		case !strings.HasPrefix(option, "-") && option == args[0] && strings.Trim(option, "0123456789") != "":
			goals = append(goals, option)
		}
	}
	if len(files) == 0 {
		files = makefileNames
	}
	return dir, files, goals
}
