package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// MinShared is the least text for which a cache is worth putting a prompt in two places.
	MinShared = 2 << 10
	// maxSharedArg leaves room below the 128 KiB that Linux allows one argument.
	maxSharedArg = 120 << 10
)

// splitPrompt returns as much of the shared start of the prompt as fits in room bytes
// of an argument, and the user's message that follows it. shared may be empty.
func (a attempt) splitPrompt(room int) (shared, message string) {
	shared, _, _ = strings.Cut(a.Shared[:min(len(a.Shared), max(0, room))], "\x00")
	shared = shared[:strings.LastIndexByte(shared, '\n')+1]
	if len(shared) < MinShared {
		return "", a.Prompt
	}
	return shared, "Your instructions begin above, in the system or developer message, and go on here.\n" + a.Prompt[len(shared):]
}

// cutFlag takes a flag with a value out of args, and returns its last value.
func cutFlag(args []string, flag string) (rest []string, value string) {
	for i := 0; i < len(args); i++ {
		if joined, ok := strings.CutPrefix(args[i], flag+"="); ok {
			value = joined
		} else if args[i] == flag && i+1 < len(args) {
			i++
			value = args[i]
		} else {
			rest = append(rest, args[i])
		}
	}
	return rest, value
}

// sharePrompt returns the user's arguments with the shared start of the prompt appended to
// claude's system prompt, and its input. The cache takes a message only together with the worktree's path.
func (c *claude) sharePrompt() (args []string, input string) {
	const flag = "--append-system-prompt"
	args, users := cutFlag(c.Args, flag) // claude would keep only the last.
	if users != "" {
		users += "\n\n"
	}
	shared, message := c.splitPrompt(maxSharedArg - len(users))
	// claude refuses the flag beside its -file form.
	if shared == "" || slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag) }) {
		return c.Args, noSlashCommand(c.Prompt)
	}
	return append([]string{flag, users + shared}, args...), message
}

// sharePrompt is as claude's. Developer instructions come before the sandbox's folders, which differ.
func (d *codex) sharePrompt() (args []string, input string) {
	const key = "developer_instructions"
	shared, message := d.splitPrompt(maxSharedArg)
	// Ours would replace the user's, and only codex knows which of its files and profiles holds.
	if shared == "" || strings.Contains(strings.Join(d.Args, " ")+codexSettings(d.Dir), key) {
		return d.Args, d.Prompt
	}
	// A value that is not TOML is taken as it is.
	return append([]string{"-c", key + "=" + strings.ToValidUTF8(shared, "?")}, d.Args...), message
}

// codexSettings returns the text of the files that may configure codex in dir.
func codexSettings(dir string) (all string) {
	for _, folder := range []string{codexHome(), filepath.Join(dir, ".codex"), "/etc/codex"} {
		names, _ := fs.Glob(os.DirFS(folder), "*.toml") // The pattern is valid.
		for _, name := range names {
			content, _ := os.ReadFile(filepath.Join(folder, name)) // codex could not read it either.
			all += string(content)
		}
	}
	return all
}
