package agent

import (
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxListBytes bounds each list of commands in a prompt.
const maxListBytes = 4 << 10

// CommandsSection returns the part of a prompt that says which commands the model may run, or "" if it
// may run any. It leaves out o.Allow, and so is the same for every unit.
func CommandsSection(o Options) string {
	// codex takes no rules for commands, and we do not know a command's.
	if !IsCLI(o.Name) || o.Name == codexCLI.name || o.ReadOnly {
		return ""
	}
	var body string
	if o.Permissions == "" || o.Permissions == Edits {
		o.Allow = nil
		prefixes, exact := attempt{Options: o}.permitted()
		if o.Name == claudeCLI.name {
			prefixes = slices.DeleteFunc(prefixes, func(p string) bool { return slices.Contains(gitMoves, p) && !slices.Contains(o.Prefixes, p) })
		}
		form := "Run them one at a time, with no pipe or redirection.\n\n"
		if o.Name != ampCLI.name {
			prefixes, form = append(prefixes, fileCommands...), ""
		}
		body = "Besides the gates, you may run commands that start with these, on files in the current folder: " + commandList(prefixes) + ".\n\n" + form
		if len(exact) > 0 {
			body += "You may also run exactly these: " + commandList(exact) + ".\n\n"
		}
		body += "Expect any other command to be denied, and a line that has one as a part. Nobody can approve it, so do not try it again in other words. " +
			"Read and edit files with your own tools.\n\n"
	}
	if denied := o.deniedCommands(); len(denied) > 0 {
		body += "Commands that match these are always denied: " + commandList(denied) + ".\n\n"
	}
	if body == "" {
		return ""
	}
	return "\n## Commands\n\n" + strings.TrimSuffix(body, "\n")
}

func commandList(commands []string) string {
	var list []string
	size := 0
	for _, command := range appendNew(nil, commands...) {
		if size += len(command); size > maxListBytes {
			return strings.Join(append(list, "and more"), ", ")
		}
		list = append(list, "`"+text.Line(command)+"`")
	}
	return strings.Join(list, ", ")
}
