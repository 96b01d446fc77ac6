package view

import (
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// Dir is the folder that -C led to, or "". Like the current folder it is the process's, and main
// sets it before all else. The user's shell is elsewhere, so the commands that we print name it.
var Dir string

// Program begins a printed command of ours.
func Program() string { return "ralph-fanout" + dirFlag() }

// Git begins a printed git command.
func Git() string { return "git" + dirFlag() }

func dirFlag() string {
	if Dir == "" {
		return ""
	}
	return " -C " + word(Dir)
}

var advisedCommand = regexp.MustCompile("`(ralph-fanout [a-z]|git (fetch|pull|push|rebase|config|init)\\b)")

// Advice completes the commands that a message from a lower package quotes, so that they act on this repository.
func Advice(message string) string {
	return advisedCommand.ReplaceAllStringFunc(message, func(start string) string {
		return strings.Replace(start, " ", dirFlag()+" ", 1)
	})
}

// Command is a ralph-fanout command on r, ready to paste into a shell.
func Command(r *state.Run, verb string, units ...string) string {
	words := []string{Program(), verb, "--branch", placeholder.Quote(r.Branch)}
	if len(units) > 0 && strings.HasPrefix(units[0], "-") {
		words = append(words, "--")
	}
	for _, id := range units {
		words = append(words, word(id))
	}
	return strings.Join(words, " ")
}

func word(s string) string {
	if name := text.Name(s); name != s {
		// Control characters cannot be shown, so they are spelled as in bash and zsh.
		return "$'" + strings.ReplaceAll(name[1:len(name)-1], "'", `\'`) + "'"
	}
	return placeholder.Quote(s)
}
