package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
)

var (
	// The shell goes on after these, so the exit code may be any.
	notStarted = regexp.MustCompile(`(?m)^\S+: (line )?\d+: .*: ((command )?not found|Permission denied)$|^\S*(sh|env|xargs): .*: (command )?not found$|^(Segmentation fault|Killed|Aborted)\b`)
	// These programs answer no with 1, and exit higher in trouble.
	misused = regexp.MustCompile(`(?m)^(\S*/)?(sh|bash|[ef]?grep|rg|[gm]?awk|sed|jq): .*`)
	// This is how Python, Go and Node die of an uncaught error.
	uncaught = regexp.MustCompile(`\A(Traceback \(most recent call last\)|panic: )|\nNode\.js v\S+\s*\z`)
)

// Unrunnable says why the way that a command ended is no answer to its question, or returns "" if it is one.
// A gate needs no such care, since either way its work does not land.
func Unrunnable(command string, code int, stdout, stderr string) string {
	switch crash := finding.Crash(stdout + stderr); {
	case crash != "":
		return crash
	case code == 126 || code == 127 || notStarted.MatchString(stderr):
		return "a program in it could not be run"
	case code >= 128:
		return fmt.Sprintf("it exited %d, which is a crash or a fatal error", code)
	case code != 0 && uncaught.MatchString(stderr) && !strings.Contains(stderr, "AssertionError"):
		return "it crashed"
	case code > 1 && slices.ContainsFunc(misused.FindAllString(stderr, -1), func(line string) bool { return !isWarning(line) && !strings.Contains(line, "No such file") }):
		return fmt.Sprintf("it exited %d with an error of its own", code)
	case code == 0 && slices.ContainsFunc(strings.Split(stderr, "\n"), func(line string) bool { return strings.TrimSpace(line) != "" && !isWarning(line) }) && negates(command):
		return "it printed an error, and its `!` may have made that a pass (if the message is harmless, add 2>/dev/null)"
	}
	return ""
}

func isWarning(line string) bool { return strings.Contains(strings.ToLower(line), "warn") }

func negates(command string) bool {
	file, err := shell.Parse(command)
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if statement, ok := node.(*syntax.Stmt); ok && statement.Negated {
			return true
		}
	}
	return false
}
