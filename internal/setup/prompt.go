package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// A Prompt is the task or the guidance that the user wrote, and where it came from.
type Prompt struct {
	Text, From string
	// Literal says that it was not written for us, so its braces are no placeholders.
	Literal bool
}

func (s *Setup) readPrompt() error {
	r, set := &s.Prompt, s.Settings
	paths := source.PromptPaths(s.Repo.Root, set.Config, s.Spec)
	switch {
	case len(set.Prompt) > source.MaxPromptBytes:
		return source.PromptTooLarge("(" + set.Origin("prompt") + ")")
	case s.Iterates && len(s.Plan.Units) > 0:
		r.Text, r.From, paths = s.Plan.Units[0].Task, s.Plan.Units[0].ID, nil
	case set.Prompt != "":
		r.Text, r.From, paths = set.Prompt, set.Origin("prompt"), nil
	case set.PromptFile != "":
		paths = []string{set.PromptFile}
	case s.OwnTasks:
		paths, r.Literal = s.guidancePaths(), true
	}
	for _, path := range paths {
		task, err := source.ReadPrompt(path)
		if errors.Is(err, fs.ErrNotExist) && set.PromptFile == "" {
			continue
		} else if err != nil {
			return err
		}
		r.Text, r.From = task, strings.TrimPrefix(path, s.Repo.Root+"/")
		break
	}
	if r.From == "" && s.Spec.ErrorsFrom != "" {
		r.Text, r.From = burndownTask, "built in"
	}
	switch {
	case strings.Contains(r.Text, prompt.Blank) && set.AgentCmd == "":
		return missing(fmt.Errorf("the prompt (%s) is still the outline that `init` wrote; describe the change in place of its TODO line", r.From))
	case strings.TrimSpace(r.Text) != "" || set.AgentCmd != "" || s.OwnTasks:
		return nil
	case r.From != "":
		return missing(fmt.Errorf("the prompt (%s) is empty; describe the change to make", r.From))
	}
	return missing(errors.New("no prompt: describe the change in PROMPT.md, or pass it with -p or --prompt-file"))
}

// guidancePaths are the prompts that ralph.sh keeps beside a PRD, one for each
// agent. At the root, CLAUDE.md is the project's own and claude reads it anyway.
func (s *Setup) guidancePaths() []string {
	dir := filepath.Dir(s.Spec.Path)
	paths := []string{filepath.Join(s.Repo.Root, dir, "prompt.md"), filepath.Join(s.Repo.Root, dir, "CLAUDE.md")}
	if s.Agents.Worker.Name == "claude" && dir != "." {
		slices.Reverse(paths)
	}
	// Where the file system ignores case, a migration's PROMPT.md would answer to prompt.md.
	entries, _ := os.ReadDir(filepath.Join(s.Repo.Root, dir)) // the PRD was just read from it
	return slices.DeleteFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == filepath.Base(path) })
	})
}

// Task is what a unit's agent is asked, before its placeholders are filled in.
func (s *Setup) Task(u *planner.Unit) (task string, literal bool) {
	if s.Source.Kind(*u) == state.Files || s.Source.Kind(*u) == state.Story {
		return s.Prompt.Text, s.Prompt.Literal
	}
	return u.Task, true
}
