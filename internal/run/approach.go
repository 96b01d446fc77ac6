package run

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/deps/lockfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/checklist"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const (
	maxPromptBytes = 1 << 20
	// maxCommandBytes is just under what Linux takes as one argument.
	maxCommandBytes = 120 << 10
)

// An approach is the task, agent and gates in force, with where each came from.
type approach struct {
	task  string
	agent worker.Agent
	// verifier is the agent that --verify-agent names, or the one to use for a command's work.
	verifier string
	gates    []string
	// newProject says that the gates are those of the first story's result: gates, or still to be found.
	newProject bool
	// literal says that the task was not written for us, so its braces are no placeholders.
	literal bool

	taskFrom, agentFrom, gatesFrom string
}

func hash(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:6])
}

func (s *Session) approachHashes() state.Approach {
	set, gates := s.Settings, s.approach.gates
	if s.approach.newProject {
		gates = nil // finding them changes nothing that the user chose
	}
	if set.Hooks {
		gates = append(slices.Clone(gates), "--hooks", set.Message) // commit-msg is a gate on the subject
	}
	return state.Approach{
		Task:  hash(strings.TrimSpace(checklist.Set(s.approach.task, nil))),
		Agent: hash(s.approach.agent.Name, s.approach.agent.Command, set.Model, set.AgentArg, set.Codemod, set.Permissions, set.AllowCommand, set.AllowDomain),
		Gates: hash(gates, set.MergeGate, set.DoneWhen, set.Fix, set.Protect, set.Allow, set.Regenerate, set.Union, fmt.Sprint(set.Verify, set.NoVerify)),
	}
}

// readApproach takes everything from the user's checkout, which no agent can edit.
func (s *Session) readApproach(ctx context.Context) error {
	if err := s.checkRules(); err != nil {
		return err
	}
	if err := s.chooseAgent(); err != nil && s.options.Mode != byHand {
		return err
	}
	for _, read := range []func() error{s.readTask, func() error { return s.findGates(ctx) }} {
		if err := read(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) checkRules() error {
	if err := gate.CheckGlobs(slices.Concat(s.Settings.Protect, s.Settings.Allow, s.Settings.Copy, s.Settings.Keep)); err != nil {
		return err
	}
	return lockfile.Rules{Regenerate: s.Settings.Regenerate, Union: s.Settings.Union}.Check()
}

func (s *Session) readTask() error {
	r, set := &s.approach, s.Settings
	paths := s.promptPaths()
	switch {
	case len(set.Prompt) > maxPromptBytes:
		return promptTooLarge("(" + set.Origin("prompt") + ")")
	case s.spec.Command == Loop:
		r.task, r.taskFrom, paths = s.plan.Units[0].Task, s.plan.Units[0].ID, nil
	case set.Prompt != "":
		r.task, r.taskFrom, paths = set.Prompt, set.Origin("prompt"), nil
	case set.PromptFile != "":
		paths = []string{set.PromptFile}
	case s.spec.Command == Stories:
		paths, r.literal = s.guidancePaths(), true
	}
	for _, path := range paths {
		task, err := readPrompt(path)
		if errors.Is(err, fs.ErrNotExist) && set.PromptFile == "" {
			continue
		} else if err != nil {
			return err
		}
		r.task, r.taskFrom = task, s.relative(path)
		break
	}
	switch {
	case strings.Contains(r.task, prompt.Blank) && set.AgentCmd == "":
		return s.missing(fmt.Errorf("the prompt (%s) is still the outline that `init` wrote; describe the change in place of its TODO line", r.taskFrom))
	case strings.TrimSpace(r.task) != "" || set.AgentCmd != "" || s.spec.Command == Stories:
		return nil
	case r.taskFrom != "":
		return s.missing(fmt.Errorf("the prompt (%s) is empty; describe the change to make", r.taskFrom))
	}
	return s.missing(errors.New("no prompt: describe the change in PROMPT.md, or pass it with -p or --prompt-file"))
}

func (s *Session) promptPaths() []string {
	root := s.repo.Root
	return []string{filepath.Join(root, s.spec.Dir, "PROMPT.md"), filepath.Join(root, "PROMPT.md"), filepath.Join(root, ".claude", "PROMPT.md"),
		filepath.Join(root, s.spec.Project, "PROMPT.md"), filepath.Join(root, s.spec.Project, ".claude", "PROMPT.md")}
}

// guidancePaths are the prompts that ralph.sh keeps beside a PRD, one for each
// agent. At the root, CLAUDE.md is the project's own and claude reads it anyway.
func (s *Session) guidancePaths() []string {
	dir := filepath.Dir(s.spec.Path)
	paths := []string{filepath.Join(s.repo.Root, dir, "prompt.md"), filepath.Join(s.repo.Root, dir, "CLAUDE.md")}
	if s.approach.agent.Name == "claude" && dir != "." {
		slices.Reverse(paths)
	}
	// Where the file system ignores case, a migration's PROMPT.md would answer to prompt.md.
	entries, _ := os.ReadDir(filepath.Join(s.repo.Root, dir)) // the PRD was just read from it
	return slices.DeleteFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == filepath.Base(path) })
	})
}

func readPrompt(path string) (string, error) {
	task, err := text.ReadFileUpTo(path, maxPromptBytes)
	if errors.Is(err, text.ErrTooLarge) {
		return "", promptTooLarge(text.Name(path))
	} else if err != nil {
		return "", fmt.Errorf("cannot read the prompt: %w; check the path", err)
	}
	return task, nil
}

func promptTooLarge(name string) error {
	return fmt.Errorf("the prompt %s is over 1 MB; shorten it, and point the agent to files in the repository", name)
}

// relative shortens a path in the checkout.
func (s *Session) relative(path string) string {
	return strings.TrimPrefix(path, s.repo.Root+string(filepath.Separator))
}
