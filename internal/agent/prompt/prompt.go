// Package prompt writes what an agent is told for one attempt.
package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// maxLearningBytes bounds the learnings; the newest are kept.
const maxLearningBytes = 4 << 10

// Parts are what a prompt is made from. Placeholders are already filled in.
type Parts struct {
	Task  string
	Unit  string
	Files []string
	// Story, Loop or Step is set for a unit that is not files to migrate.
	Story *Story
	Loop  *Loop
	Step  bool
	// Hint is what the user added when they retried the unit.
	Hint string
	// Folder is where the project is, if not at the root.
	Folder string
	// Red are the gates that failed on the branch before any work.
	Red []worker.Failure
	// Gates are commands; Protect and Allow are globs.
	Gates, Protect, Allow []string
	// Patterns are the lasting learnings at the top of progress.txt.
	Patterns, Learnings []string
	// Examples is a diff of units that have landed.
	Examples string

	Attempt, Attempts int
	// Failure is the last attempt's, and Merged says that it showed only on the merged result.
	Failure *worker.Failure
	Merged  bool
	// AfterCodemod says that the edits and the failure are a codemod's.
	AfterCodemod bool
}

type writer struct{ strings.Builder }

func (w *writer) section(title, body string) {
	if body = strings.TrimSpace(body); body != "" {
		fmt.Fprintf(w, "\n## %s\n\n%s\n", title, body)
	}
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + item + "\n")
	}
	return list.String()
}

// Build returns the prompt. It begins with our own words, because agent CLIs
// take a leading slash for a command.
func Build(p Parts) string {
	var w writer
	if p.Loop != nil {
		w.WriteString("You are one iteration of a loop that works on a task until it is complete, in a git worktree of its own. Each iteration starts with no memory of the last.\n")
	} else {
		w.WriteString("You are making one small part of a larger change, in a git worktree of your own. Other agents are making the other parts.\n")
	}
	switch {
	case p.Story != nil:
		p.Story.write(&w, p.Unit, p.Task)
	case p.Loop != nil || p.Step:
		w.section("Task", p.Task)
	default:
		w.section("Task", p.Task)
		w.section("Your unit", p.unit())
	}
	w.section("Guidance from the user", p.Hint)
	if len(p.Gates) > 0 {
		w.section("Gates", "Your work is kept only if each of these commands passes. Check that they do before you finish.\n\n"+text.Fenced("sh", strings.Join(p.Gates, "\n")))
	}
	for _, f := range p.Red {
		w.section("A gate that is red already", "Before any of this run's work, "+f.Reason+". It must pass for your work to be kept.\n\n"+text.Fenced("", finding.Brief(f.Output, 30, 2000)))
	}
	w.section("Rules", bullets(p.rules()))
	w.section("Codebase patterns", bullets(first(p.Patterns)))
	w.section("Learnings so far", bullets(newest(p.Learnings)))
	if p.Examples != "" {
		w.section("Worked examples", "These units have landed. Follow their style.\n\n"+text.Fenced("diff", p.Examples))
	}
	w.section("The previous attempt", p.previous())
	return w.String()
}

// Claim returns what a verifier is to hold the work to.
func Claim(p Parts) string {
	if p.Hint != "" {
		return p.task() + "\n\nGuidance from the user:\n\n" + p.Hint
	}
	return p.task()
}

func (p Parts) task() string {
	switch {
	case p.Story != nil:
		return p.Story.Text
	case p.Loop != nil || p.Step:
		return p.Task
	}
	return p.Task + "\n\n" + p.unit()
}

func (p Parts) unit() string {
	var names []string
	for _, file := range p.Files {
		names = append(names, text.Name(file))
	}
	return fmt.Sprintf("Unit: %s\n\nApply the task to these files, and change others only where they must follow:\n\n%s", text.Name(p.Unit), bullets(names))
}

func (p Parts) rules() []string {
	rules := []string{
		"Stay in the current folder. Do not commit, switch branches, stash or push: your edits are committed for you.",
		"Do not delete, skip or weaken tests, and do not change the gates or their configuration.",
	}
	if p.Folder != "" {
		rules = append(rules, fmt.Sprintf("The project is in %s below the current folder, and the task may name paths from there.", text.Name(p.Folder+"/")))
	}
	switch {
	case p.Step:
		rules[1] = "Do not delete, skip or weaken tests. You may change scripts and configuration as the task needs."
	case p.Story != nil:
		rules = append(rules, storyRules...)
	case p.Loop != nil:
		rules = append(rules, p.Loop.rules()...)
	}
	if protect := slices.DeleteFunc(slices.Clone(p.Protect), func(glob string) bool { return strings.HasPrefix(glob, "!") }); len(protect) > 0 {
		rules = append(rules, "Do not change paths that match: "+strings.Join(protect, ", "))
	}
	if len(p.Allow) > 0 {
		rules = append(rules, "Change only paths that match: "+strings.Join(p.Allow, ", "))
	}
	return append(rules,
		"If you learn something that would help with the other units, put it in your answer on a line that begins with `LEARNED:`.",
		"If you cannot do the task, end your answer with a line that begins with `FAIL` and says why. Nobody is there to answer questions.")
}

// previous leaves it to the worker to say which edits are in the worktree.
func (p Parts) previous() string {
	var s string
	if p.Failure != nil {
		p.Failure = withoutAdvice(*p.Failure)
		s = fmt.Sprintf("This is attempt %d of %d. The last one failed: %s\n\n", p.Attempt, p.Attempts, p.Failure.Reason)
		if p.AfterCodemod {
			s = "A codemod has tried this unit first, and fell short: " + p.Failure.Reason + "\n\n"
		}
		if p.Loop != nil {
			s = fmt.Sprintf("This is iteration %d of %d. After the last one, %s.\n\n", p.Attempt, p.Attempts, p.Failure.Reason)
		}
		if p.Merged {
			s += "It had passed in its own worktree, and failed in a clean one once merged with the work of others, which you now have too. " +
				"Files that git ignores are no part of your change.\n\n"
		}
		if p.Failure.Output != "" {
			s += text.Fenced("", p.Failure.Output) + "\n"
		}
		if len(p.Failure.Denied) > 0 {
			s += "These were not permitted, so find another way:\n\n" + bullets(p.Failure.Denied) + "\n"
		}
	}
	return s
}

// withoutAdvice cuts off the end of a reason that tells the user how to allow what was denied.
func withoutAdvice(f worker.Failure) *worker.Failure {
	if len(f.Denied) > 0 {
		f.Reason, _, _ = strings.Cut(f.Reason, "; denied "+text.Head(f.Denied[0], 120))
	}
	return &f
}

// first returns the start of patterns that fits the bound.
func first(patterns []string) []string {
	size := 0
	for i, pattern := range patterns {
		if size += len(pattern); size > 2*maxLearningBytes {
			return patterns[:i]
		}
	}
	return patterns
}

// newest returns the end of learnings that fits the bound, each once.
func newest(learnings []string) []string {
	var kept []string
	size := 0
	for _, learning := range slices.Backward(learnings) {
		if slices.Contains(kept, learning) {
			continue
		}
		if size += len(learning); size > maxLearningBytes {
			break
		}
		kept = append(kept, learning)
	}
	slices.Reverse(kept)
	return kept
}
