package finding

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A step is a part of the output that one command printed in one folder.
type step struct {
	// dir is that folder and name its package, if the output says.
	dir, name string
	// outer is the step of the make that started this one.
	outer *step
	// failed says that it has a finding that is more than a warning.
	failed bool
	// logs is how many findings there were when the step began, or its logs were last dropped.
	logs int
}

var (
	scriptBanner = regexp.MustCompile(`^> (\S+)@\S* \S+(?: (\S.*))?$`)
	scriptFailed = regexp.MustCompile(`^npm (?:error|ERR!) +(?:at )?location:? (.+)`)
	makeFolder   = regexp.MustCompile("^g?make(?:\\[\\d+\\])?: (Entering|Leaving) directory [`'](.+)'$")
	// These make warnings fail ESLint and Pyright, which say so only when there is no error.
	strictFlag = regexp.MustCompile(`--max-warnings[ =]0\b|pyright.* --warnings\b`)
	turboTasks = regexp.MustCompile(`^ Tasks: +(\d+) successful, (\d+) total`)
)

// banner reads what npm, pnpm and make print around the commands that they run.
func (s *scanner) banner() bool {
	line := s.line()
	switch {
	case strings.HasPrefix(line, "> "):
		s.strict = s.strict || strictFlag.MatchString(line)
		if m := scriptBanner.FindStringSubmatch(line); m != nil {
			s.enter(step{name: m[1], dir: m[2]})
			return true
		}
	case strings.HasPrefix(line, "npm "):
		if m := scriptFailed.FindStringSubmatch(line); m != nil {
			if s.step.dir == "" {
				s.step.dir = m[1]
			}
			return s.stepFailed()
		}
	case line == "Failed" && s.step.dir != "":
		return s.stepFailed()
	case strings.HasPrefix(line, "make"), strings.HasPrefix(line, "gmake"):
		switch m := makeFolder.FindStringSubmatch(line); {
		case m == nil:
			return false
		case m[1] == "Entering":
			s.enter(step{dir: m[2], outer: s.step})
		case s.step.outer != nil:
			s.enter(step{dir: s.step.outer.dir, outer: s.step.outer.outer})
		default:
			s.enter(step{})
		}
		return true
	case strings.HasPrefix(line, " Tasks: "):
		// Turborepo lists the tasks that failed three lines below. Any others were never run.
		if m := turboTasks.FindStringSubmatch(line); m != nil {
			_, failed, _ := strings.Cut(strings.Join(s.lines[s.at:min(s.at+5, len(s.lines))], "\n"), "Failed: ")
			if number(m[1])+strings.Count(failed, "#") < number(m[2]) {
				s.stop("turbo stopped at the first task that failed; add --continue")
			}
			return true
		}
	}
	return false
}

// stepFailed keeps one package's findings from hiding that another's script failed without any.
func (s *scanner) stepFailed() bool {
	if !s.step.failed {
		s.stop("the script in " + s.step.dir + " failed, and names no error in a file and no failed test")
	}
	return true
}

func (s *scanner) enter(next step) {
	s.settle()
	next.logs = len(s.found)
	s.step, s.seen, s.js, s.py = &next, map[string]bool{}, jsState{}, pytestState{}
}

// dropLogs takes the step's bare lines to be what its tests printed.
func (s *scanner) dropLogs() {
	for _, f := range s.found[s.step.logs:] {
		f.repeat = f.repeat || f.bare && f.Rule == "" && f.Test == ""
	}
	s.step.logs = len(s.found)
}

var (
	pnpmStart  = regexp.MustCompile(`^(\S+) (\S+)\$ `)
	turboStart = regexp.MustCompile(`^((\S+):[^\s:]+): cache (?:miss|hit|bypass)`)
)

// unmix sorts the lines of commands that ran side by side, under `pnpm -r`, turbo or
// `go test -json`, into one run of lines for each, as it would have printed them alone.
func unmix(output string) string {
	if !strings.Contains(output, "Scope: ") && !strings.Contains(output, ": cache ") && !strings.Contains(output, `"Action":"`) {
		return output
	}
	var parts []*strings.Builder
	byPrefix := map[string]*strings.Builder{}
	start := func(prefix, banner string) {
		byPrefix[prefix] = &strings.Builder{}
		byPrefix[prefix].WriteString(banner)
		parts = append(parts, byPrefix[prefix])
	}
	for line := range strings.Lines(output) {
		prefix, rest, _ := strings.Cut(line, ": ")
		var event struct{ Action, Package, ImportPath, Output string }
		if strings.HasPrefix(line, `{"`) && json.Unmarshal([]byte(line), &event) == nil && event.Action != "" {
			if prefix, rest = "go "+event.Package+event.ImportPath, event.Output; byPrefix[prefix] == nil {
				start(prefix, "")
			}
		} else if m := pnpmStart.FindStringSubmatch(line); m != nil {
			start(m[1]+" "+m[2], "> "+m[1]+"@ "+m[2]+" "+m[1]+"\n> "+line[len(m[0]):])
			continue
		} else if m := turboStart.FindStringSubmatch(line); m != nil {
			name, _, _ := strings.Cut(m[2], ":")
			start(m[1], "> "+name+"@ task\n")
			continue
		}
		if byPrefix[prefix] == nil || prefix == "" {
			if prefix, rest = "", line; len(parts) == 0 || byPrefix[""] != parts[len(parts)-1] {
				start("", "")
			}
		}
		byPrefix[prefix].WriteString(rest)
	}
	var all strings.Builder
	for _, part := range parts {
		all.WriteString(part.String())
	}
	return all.String()
}
