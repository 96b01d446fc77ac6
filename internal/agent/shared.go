package agent

import (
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
	return shared, "Your instructions begin above, in the system's message, and go on here.\n" + a.Prompt[len(shared):]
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
// claude's system prompt, and its input. A message comes after the worktree's path, too late for the cache.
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
