package run

import (
	"context"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func (h *host) PromptParts(s *setup.Setup, u *state.Unit, request worker.Request, red []worker.Failure) (parts prompt.Parts, warning string) {
	values := placeholder.Values{ID: u.ID, Files: u.Files, Pkg: placeholder.Pkg(func(name string) bool {
		_, err := h.setup.Repo.Read(context.Background(), request.Base+":"+name)
		return err == nil
	})}
	checks := request.Checks
	// Earlier loops and the user write learnings in progress.txt. A migration shares the file with unrelated runs, and reads none of it.
	var patterns, recent []string
	if !s.SameTask {
		patterns, recent, _ = ralph.Learnings(h.progressPath()) // appending to it reports any trouble
	}
	examples, err := h.workedExamples()
	if err != nil {
		warning = "prompts carry no worked examples: " + err.Error()
	}
	parts = prompt.Parts{Unit: u.ID, Files: u.Files, Folder: s.Spec.Project, Protect: checks.Protect, Allow: checks.Allow, Patterns: patterns, Learnings: slices.Concat(recent, h.run.Learnings),
		Examples: examples, Attempt: request.Attempt, Attempts: s.Settings.Attempts}
	task, literal := s.Task(s.Unit(u.ID))
	if parts.Task = task; !literal {
		// The placeholders were checked for every unit before the run began.
		parts.Task, _ = placeholder.Prompt(task, values)
		parts.Template, parts.Cached = task, agent.TraitsOf(request.Agent.Name).Shares
	}
	if hint, err := placeholder.Prompt(u.Hint, values); err == nil {
		parts.Hint = hint
	} else {
		parts.Hint = u.Hint // a placeholder with no value for this unit stays as written
	}
	parts.Red = slices.DeleteFunc(slices.Clone(red), func(f worker.Failure) bool { return h.run.Green[f.Gate] })
	switch u.Kind {
	case state.Files:
	case state.Story:
		parts.Story = &prompt.Story{Project: s.Plan.Project, Description: s.Plan.Description, Text: s.Unit(u.ID).Task}
		for _, need := range u.Needs() {
			if need.State != state.Abandoned {
				parts.Story.Needs = append(parts.Story.Needs, prompt.Need{ID: need.ID, Title: need.Title, Summary: need.Summary, Paths: need.Paths})
			}
		}
	case state.Loop:
		parts.Task = request.Iteration.Task
		parts.Loop = &prompt.Loop{Path: u.ID, Checklist: u.Criteria > 0, Promise: s.Settings.Promise}
	case state.Before, state.After:
		parts.Step, parts.Examples = true, ""
	}
	for _, template := range slices.Concat([]string{checks.DoneWhen}, checks.Gates) {
		if command, _ := placeholder.Command(template, values); command != "" {
			parts.Gates = append(parts.Gates, command)
		}
	}
	for _, g := range checks.Inherited {
		parts.Gates = append(parts.Gates, g.Command)
	}
	parts.SameGates = slices.Equal(parts.Gates, slices.DeleteFunc(slices.Concat([]string{s.Settings.DoneWhen}, s.Gates.Commands), func(c string) bool { return c == "" }))
	// A unit that is back for a conflict must not be sent after an error that it has fixed.
	if u.Failure != nil && !u.Mended() {
		parts.Failure, parts.Merged = new(u.Failure.Plain()), u.Failure.Merged
		parts.AfterCodemod = u.Spent == 0 && u.Escalated && s.Settings.Codemod != ""
	}
	return parts, warning
}

type examples struct {
	read bool
	diff string
}

// workedExamples are the canaries' diffs, once all of them have landed.
func (h *host) workedExamples() (string, error) {
	canaries := h.setup.Settings.Canary
	if h.examples.read || !h.setup.SameTask || canaries == 0 || h.run.Canary.Landed < canaries {
		return h.examples.diff, nil
	}
	var commits []string
	for _, u := range h.run.Examples[:min(canaries, len(h.run.Examples))] {
		if u.State == state.Landed {
			commits = append(commits, u.Commit)
		}
	}
	diff, err := prompt.Examples(context.Background(), h.setup.Repo, commits)
	h.examples = examples{read: true, diff: diff}
	return diff, err
}
