package run

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// promptParts gathers what the agent of an attempt is told.
func (l *loop) promptParts(u *state.Unit, request worker.Request) prompt.Parts {
	values := placeholder.Values{ID: u.ID, Files: u.Files, Pkg: placeholder.Pkg(func(name string) bool {
		_, err := l.repo.Read(l.ctx, request.Base+":"+name)
		return err == nil
	})}
	checks := request.Checks
	l.readLearnings()
	parts := prompt.Parts{Unit: u.ID, Files: u.Files, Folder: l.spec.Project, Protect: checks.Protect, Allow: checks.Allow, Patterns: l.patterns, Learnings: slices.Concat(l.recent, l.Run.Learnings),
		Examples: l.workedExamples(), Attempt: request.Attempt, Attempts: l.policy.Attempts, HasEdits: u.Prior != ""}
	task, literal := l.task(l.units[u.ID])
	if parts.Task = task; !literal {
		// The placeholders were checked for every unit before the run began.
		parts.Task, _ = placeholder.Prompt(task, values)
	}
	if hint, err := placeholder.Prompt(u.Hint, values); err == nil {
		parts.Hint = hint
	} else {
		parts.Hint = u.Hint // a placeholder with no value for this unit stays as written
	}
	parts.Red = slices.DeleteFunc(slices.Clone(l.red), func(f worker.Failure) bool { return l.Run.Green[f.Gate] })
	switch u.Kind {
	case state.Story:
		parts.Story = &prompt.Story{Project: l.plan.Project, Description: l.plan.Description, Text: l.units[u.ID].Task}
		for _, need := range u.Needs() {
			if need.State != state.Abandoned {
				parts.Story.Needs = append(parts.Story.Needs, prompt.Need{ID: need.ID, Title: need.Title, Summary: need.Summary, Paths: need.Paths})
			}
		}
	case state.Loop:
		parts.Task = request.Iteration.Task
		parts.Loop = &prompt.Loop{Path: u.ID, Checklist: u.Criteria > 0, Promise: l.Settings.Promise, Summary: u.Summary}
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
	if u.Failure != nil {
		parts.Failure, parts.Merged = &u.Failure.Failure, u.Failure.Merged
	}
	if u.Failure != nil && u.Spent == 0 && u.Escalated && l.policy.Codemod {
		parts.AfterCodemod = true
	}
	return parts
}

// readLearnings takes in what earlier loops, and the user, wrote in progress.txt.
// A migration shares the file with unrelated runs, and reads none of it.
func (l *loop) readLearnings() {
	if !l.policy.Alike {
		l.patterns, l.recent, _ = ralph.Learnings(l.progressPath()) // appending to it reports any trouble
	}
}

type examples struct {
	read bool
	diff string
}

// workedExamples are the canaries' diffs, once all of them have landed.
func (l *loop) workedExamples() string {
	canaries := l.Settings.Canary
	if l.examples.read || !l.policy.Alike || canaries == 0 || l.Run.Canary.Landed < canaries {
		return l.examples.diff
	}
	var commits []string
	for _, u := range l.Run.Examples[:min(canaries, len(l.Run.Examples))] {
		if u.State == state.Landed {
			commits = append(commits, u.Commit)
		}
	}
	diff, err := prompt.Examples(l.ctx, l.repo, commits)
	if err != nil {
		l.Warnings = append(l.Warnings, "prompts carry no worked examples: "+err.Error())
	}
	l.examples = examples{read: true, diff: diff}
	return diff
}
