package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/agent/prompt"
	"github.com/ralph-fanout/ralph-fanout/internal/git/history"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func (h *host) PromptParts(s *setup.Setup, u *state.Unit, request worker.Request, red []worker.Failure) (parts prompt.Parts, warning string) {
	values := placeholder.Values{ID: u.ID, Files: u.CurrentFiles(), Pkg: placeholder.Pkg(func(name string) bool {
		_, err := h.setup.Repo.Read(context.Background(), request.Base+":"+name)
		return err == nil
	})}
	checks := request.Checks
	// Earlier loops and the user write learnings in progress.txt. A migration shares the file with unrelated runs, and reads none of it.
	var patterns []string
	var recent []ralph.Learning
	if !s.SameTask {
		patterns, recent, _ = h.progress.Learnings(h.progressPath()) // appending to it reports any trouble
	}
	examples, err := h.workedExamples(s, u, request)
	if err != nil {
		warning = "a prompt carries no worked examples: " + err.Error()
	}
	parts = prompt.Parts{Unit: u.ID, Files: u.CurrentFiles(), Folder: s.Spec.Project, Protect: checks.Protect, Allow: checks.Allow, Patterns: patterns, Learnings: h.learnings(recent),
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
	if u.Commenting {
		parts.Comment = &prompt.Comment{Commits: h.reviewed(u, request.Base)}
	}
	parts.Red = red
	switch u.Kind {
	case state.Files:
		if !readsPrompt(s, u, request) {
			break
		}
		if parts.Related, err = h.related(context.Background(), s, u, request.Base); err != nil {
			warning = "a prompt says nothing of its unit's imports: " + err.Error()
		}
	case state.Story:
		parts.Story = &prompt.Story{Project: s.Plan.Project, Description: s.Plan.Description, Text: s.Unit(u.ID).Task}
		parts.Story.Beside, parts.Story.Since = storiesBeside(h.run, u), storiesSince(h.run, u)
		parts.Story.Documents, warning = h.committed(s.Plan.Documents, request.Base)
		for _, need := range u.Needs() {
			if need.State != state.Abandoned {
				parts.Story.Needs = append(parts.Story.Needs, prompt.Need{ID: need.ID, Title: need.Title, Summary: need.Summary, Paths: need.Paths})
			}
		}
	case state.Loop:
		if u.Commenting {
			break
		}
		parts.Task = request.Iteration.Task
		parts.Loop = &prompt.Loop{Path: u.ID, Checklist: u.Criteria > 0, Promise: s.Settings.Promise}
	case state.Before, state.After:
		parts.Step = true
	}
	for _, template := range slices.Concat([]string{checks.DoneWhen}, checks.Gates) {
		if command, _ := placeholder.Command(template, values); command != "" {
			parts.Gates = append(parts.Gates, command)
		}
	}
	// A burn-down's own command has other rules, which the attempt tells with its findings.
	hasOwnSection := func(command string) bool { return u.Kind == state.Files && command == s.Spec.ErrorsFrom }
	for _, template := range slices.DeleteFunc(checks.RatchetCommands(), hasOwnSection) {
		if command, _ := placeholder.Command(template, values); command != "" {
			parts.Ratchets = append(parts.Ratchets, command)
		}
	}
	for _, g := range checks.Inherited {
		if g.Ratchet {
			parts.Ratchets = append(parts.Ratchets, g.Command)
		} else {
			parts.Gates = append(parts.Gates, g.Command)
		}
	}
	parts.SameGates = slices.Equal(parts.Ratchets, slices.DeleteFunc(s.Ratchets(), hasOwnSection)) && slices.Equal(parts.Gates, slices.DeleteFunc(slices.Concat([]string{s.Settings.DoneWhen}, s.Gates.Commands), func(c string) bool { return c == "" }))
	// A unit that is back for a conflict must not be sent after an error that it has fixed.
	for _, template := range checks.MergeGates {
		if command, _ := placeholder.Command(template, values); command != "" && !slices.Contains(parts.Gates, command) {
			parts.MergeGates, parts.SameGates = append(parts.MergeGates, command), parts.SameGates && command == template
		}
	}
	if u.BothFailed != nil {
		parts.BothFailed = new(u.BothFailed.Plain())
	}
	if u.Failure != nil && !u.Mended() {
		parts.Failure, parts.Merged = new(u.Failure.Plain()), u.Failure.Merged
		parts.AfterCodemod = u.Spent == 0 && u.Escalated && s.Settings.Codemod != ""
	}
	return parts, warning
}

// reviewed returns the commits in tip that hold u's work and no other's, abbreviated.
func (h *host) reviewed(u *state.Unit, tip string) (commits []string) {
	log, _ := h.setup.Repo.Log(context.Background(), h.run.Since(), tip, text.Name(u.ID)) // the prompt can do without
	for _, c := range log {
		switch marks := history.Marks(c.Message, h.run.ID); {
		case len(marks) != 1 || marks[0].Unit != u.ID:
		case marks[0].Kind == history.Revert:
			commits = nil
		default:
			commits = append(commits, c.ID[:12])
		}
	}
	return commits
}

// latest bounds how many learnings and landed units one prompt draws on, so that its cost does not grow with the run.
func latest[T any](list []T) []T { return list[max(0, len(list)-300):] }

// learnings are those of progress.txt and then the run's, oldest first.
func (h *host) learnings(logged []ralph.Learning) (all []prompt.Learning) {
	for _, l := range latest(logged) {
		all = append(all, prompt.Learning{Text: l.Text, By: cmp.Or(text.Head(l.Entry, 80), "progress.txt")})
	}
	for _, l := range latest(h.run.Learnings) {
		learning := prompt.Learning{Text: l.Text, By: text.Name(l.Unit.ID), Failed: l.Unit.History[l.Attempt].Outcome == worker.Failed}
		if l.Unit.Kind == state.Loop { // every iteration but the last counts as failed
			learning.By, learning.Failed = fmt.Sprintf("iteration %d", l.Unit.History[l.Attempt].Number), false
		}
		all = append(all, learning)
	}
	return all
}

// readsPrompt is true of a model. A command for which the user wrote a prompt may well read it too.
func readsPrompt(s *setup.Setup, u *state.Unit, request worker.Request) bool {
	return request.Agent.IsModel() || u.Role() == state.ByAgent && s.Prompt.From != ""
}

// workedExamples come from the units that have landed since the canary was armed, once it has passed.
func (h *host) workedExamples(s *setup.Setup, u *state.Unit, request worker.Request) ([]prompt.Example, error) {
	if !readsPrompt(s, u, request) || !s.SameTask || u.Commenting || u.Kind != state.Files || h.run.Canary.Landed < s.Settings.Canary {
		return nil, nil
	}
	var landed []prompt.Landed
	seen := map[*state.Unit]bool{} // one that was done again is listed twice
	for _, e := range latest(h.run.Examples) {
		if e.State != state.Landed || len(e.Files) == 0 || len(e.History) == 0 || seen[e] {
			continue
		}
		seen[e] = true
		failed := slices.ContainsFunc(e.History, func(a state.Attempt) bool { return a.Outcome == worker.Failed && a.Role != state.ByCodemod })
		landed = append(landed, prompt.Landed{Unit: e.ID, Files: e.Files, Start: e.History[0].Base, Commit: e.Commit, FirstAttempt: !failed})
	}
	h.examples.Repo = s.Repo
	return h.examples.For(context.Background(), request.Base, u.Files, landed)
}
