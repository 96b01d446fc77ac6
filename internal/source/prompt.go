package source

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// MaxPromptBytes limits a prompt and a task.
const MaxPromptBytes = 1 << 20

// PromptPaths are where a prompt is looked for, in order. config is the file that --config names, if any.
func PromptPaths(root, config string, spec state.Source) (paths []string) {
	if config != "" && filepath.Dir(config) != root {
		paths = []string{filepath.Join(filepath.Dir(config), "PROMPT.md")}
	}
	return append(paths, filepath.Join(root, spec.Dir, "PROMPT.md"), filepath.Join(root, "PROMPT.md"), filepath.Join(root, ".claude", "PROMPT.md"),
		filepath.Join(root, spec.Project, "PROMPT.md"), filepath.Join(root, spec.Project, ".claude", "PROMPT.md"))
}

// ReadPrompt reads a prompt or a task.
func ReadPrompt(path string) (string, error) {
	task, err := text.ReadFileUpTo(path, MaxPromptBytes)
	if errors.Is(err, text.ErrTooLarge) {
		return "", PromptTooLarge(text.Name(path))
	} else if err != nil {
		return "", fmt.Errorf("cannot read the prompt: %w; check the path", err)
	}
	return task, nil
}

// PromptTooLarge is the error for one past MaxPromptBytes.
func PromptTooLarge(name string) error {
	return fmt.Errorf("the prompt %s is over 1 MB; shorten it, and point the agent to files in the repository", name)
}
