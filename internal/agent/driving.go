package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Ways out that several drivers name.
const (
	chooseModel    = "choose another with --model"
	usePermissions = "use --permissions"
	dropIt         = "drop it"
)

// gitReads only read, unless they are given --output.
var gitReads = []string{"git status", "git diff", "git log", "git show", "git ls-files", "git blame", "git rev-parse"}

var (
	gitMoves = []string{"git mv", "git rm"}
	// fileCommands are allowed where a CLI can keep them to the worktree.
	fileCommands = []string{"mkdir", "touch", "cp", "mv", "rm"}
)

// bashRule is a rule of claude's for one command, or for the start of commands.
var bashRule = regexp.MustCompile(`^Bash\(([^*\\]+?)([ :]\*)?\)$`)

// permitted returns what a model may run at the level Edits: the starts of
// commands, and commands to which nothing may be added.
func (a attempt) permitted() (prefixes, exact []string) {
	prefixes = slices.Concat(harmless, gitReads, gitMoves)
	for _, command := range a.Allow {
		exact = append(exact, command)
		for _, part := range shellParts(command) {
			if part.extensible {
				prefixes = append(prefixes, part.text)
			} else {
				exact = append(exact, part.text)
			}
		}
	}
	for _, prefix := range a.Prefixes {
		if prefix = strings.TrimSpace(prefix); prefix != "" {
			prefixes = append(prefixes, prefix)
		}
	}
	for _, rule := range a.Rules {
		if m := bashRule.FindStringSubmatch(rule); m != nil && m[2] != "" {
			prefixes = append(prefixes, m[1])
		} else if m != nil {
			exact = append(exact, m[1])
		}
	}
	return prefixes, exact
}

// refuseOwnFlags takes the flags that would undo ours, each with what to do instead.
func refuseOwnFlags(name string, args []string, own map[string]string) error {
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if instead, ok := own[flag]; ok {
			return fmt.Errorf("--agent-arg %s would undo how %s is driven: %s", flag, name, instead)
		}
	}
	return nil
}

// refuseConfinement is for a CLI that has neither an auto mode nor a sandbox that we can use.
func refuseConfinement(name string, o Options) error {
	if !o.ReadOnly && (o.Permissions == Auto || o.Permissions == Sandbox) {
		return fmt.Errorf("%s cannot honour --permissions %s: use edits or all, or another --agent", name, o.Permissions)
	}
	return nil
}

// decodeEvent logs a line that is not JSON. A field whose type does not fit is skipped.
func (a attempt) decodeEvent(line []byte, event any) bool {
	err := json.Unmarshal(line, event)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mismatch {
		fmt.Fprintln(a.Log, oneLine(string(line)))
		return false
	}
	return true
}

func (a attempt) logText(s string) { fmt.Fprintln(a.Log, text.Clean(s)) }

func (a attempt) logTrouble(s string) {
	if s != "" {
		fmt.Fprintln(a.Log, text.Indent(text.Tail(text.Clean(s), 20, maxStderr), "  ! "))
	}
}

func finished(answer string) Report {
	return Report{Ending: Finished, Answer: text.Tail(text.Clean(answer), maxAnswer, maxAnswer)}
}

// withoutResult classifies a process that ended by itself with no terminal
// event. An error at its start comes before the prompt has had any effect.
func withoutResult(name string, started bool, exit proc.Exit, stderr, remedy string) (Ending, string) {
	if !started && exit.Code > 0 && exit.Code < 128 {
		return refusal(name, withDetail(fmt.Sprintf("exited %d at its start", exit.Code), stderr), remedy)
	}
	return Failed, withDetail(fmt.Sprintf("%s exited %d without a result", name, exit.Code), text.Tail(stderr, 1, maxReason))
}

// noSlashCommand keeps a CLI from taking a prompt that begins with a path for a command of its own.
func noSlashCommand(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Your task:\n\n" + prompt
	}
	return prompt
}

// readSettings decodes a JSON file of the user's, which may be missing or empty.
func readSettings(path string, into any) error { return decodeFile(path, into, json.Unmarshal) }

// readCommentedSettings is readSettings for a CLI that takes comments and trailing commas.
func readCommentedSettings(path string, into any) error {
	return decodeFile(path, into, func(data []byte, into any) error {
		plain, err := hujson.Standardize(append(data, '\n'))
		if err != nil {
			return err
		}
		return json.Unmarshal(plain, into)
	})
}

func decodeFile(path string, into any, decode func([]byte, any) error) error {
	content, err := text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(content) == "" {
		return nil
	}
	if err == nil {
		err = decode([]byte(content), into)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w; repair or remove it", text.Name(path), err)
	}
	return nil
}
